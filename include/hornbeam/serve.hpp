// All that a program needs to load a model and predict. It needs no criterion and no OpenMP.
#pragma once

// IWYU pragma: begin_exports
#include "hornbeam/model/forest.hpp"
#include "hornbeam/model/model_file.hpp"
#include "hornbeam/model/survival_forest.hpp"
#include "hornbeam/model/table.hpp"
// IWYU pragma: end_exports
