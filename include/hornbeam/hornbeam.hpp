// Hornbeam: decision trees and forests whose split rule is yours to write.
#pragma once

// First, as it applies to what follows.
#include "hornbeam/detail/support/no_contraction.hpp"

// IWYU pragma: begin_exports
#include "hornbeam/criteria/absolute_error.hpp"
#include "hornbeam/criteria/entropy.hpp"
#include "hornbeam/criteria/gini.hpp"
#include "hornbeam/criteria/hellinger.hpp"
#include "hornbeam/criteria/huber.hpp"
#include "hornbeam/criteria/poisson.hpp"
#include "hornbeam/criteria/quantile.hpp"
#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/criteria/treatment_effect.hpp"
#include "hornbeam/criteria/tweedie.hpp"
#include "hornbeam/criteria/uplift.hpp"
#include "hornbeam/explain/concordance.hpp"
#include "hornbeam/explain/forest_weights.hpp"
#include "hornbeam/explain/impurity_importance.hpp"
#include "hornbeam/explain/partial_dependence.hpp"
#include "hornbeam/explain/permutation_importance.hpp"
#include "hornbeam/explain/shap.hpp"
#include "hornbeam/model/decision_path.hpp"
#include "hornbeam/model/quantile_forest.hpp"
#include "hornbeam/plugin.hpp"
#include "hornbeam/serve.hpp"
#include "hornbeam/train/grow.hpp"
#include "hornbeam/train/grow_causal.hpp"
#include "hornbeam/train/grow_survival.hpp"
#include "hornbeam/train/grow_table.hpp"
#include "hornbeam/train/out_of_bag.hpp"
// IWYU pragma: end_exports
