// Fits a causal forest, and scores estimates of effects.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/causal/residuals.hpp"
#include "hornbeam/model/causal_forest.hpp"
#include "hornbeam/train/grow_generalized.hpp"

namespace hornbeam {

/// Takes out of y and the treatment what the features explain, and grows a generalized forest of
/// TreatmentEffect on what is left.
inline CausalForest grow_causal_forest(const TableView& X, const Targets& y,
                                       const Treatment& treatment,
                                       const GeneralizedOptions& options = {}) {
  const detail::Residuals residuals(X, y, treatment, options.tree,
                                    detail::n_centring_trees(options.n_trees), options.seed,
                                    detail::part_of(options.execution, 0, 0.3));
  Targets centred = y;
  centred.y = residuals.y();
  centred.side_data = residuals.side_data();
  GeneralizedOptions own = options;
  own.execution = detail::part_of(options.execution, 0.3, 1);
  GeneralizedForest grown = grow_generalized_forest(X, centred, TreatmentEffect(), own);
  const std::vector<double> effects =
      grown.predict_out_of_bag(X, detail::part_of(options.execution, 1, 1));

  using Names = detail::EffectScores;
  Description description = grown.forest().description();
  detail::add_array<double>(description, Names::kScores, residuals.scores(effects));
  detail::add_array(description, Names::kIsClipped, residuals.is_clipped());
  detail::add_array(description, Names::kPropensity, residuals.propensity());
  grown.describe(std::move(description));
  return CausalForest(grown.forest());
}

/// The R-loss of effects that were estimated without these rows; less is better. The rows are
/// centred among themselves, in the same way for any effects. `options` names the categories.
inline double r_loss(const TableView& X, const Targets& y, const Treatment& treatment,
                     std::span<const double> effects, const TreeOptions& options = {},
                     const Execution& execution = {}) {
  constexpr std::size_t kTrees = 200;
  return detail::Residuals(X, y, treatment, options, kTrees, 0, execution).loss(effects);
}

}  // namespace hornbeam
