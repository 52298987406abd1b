// Weights that follow a row's classes. They come one for each class, output after output.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/data/target_checks.hpp"

namespace hornbeam::detail {

/// Calls `use(row, slot)` for each row's class of each output.
template <class Use>
void for_each_class(const Targets& targets, std::size_t n_row_weights, const Use& use) {
  require(targets.has_classes(), "class weights need targets with n_classes");
  check_targets(targets, n_row_weights);
  const double* y = targets.y.data();
  for (std::size_t row = 0; row < targets.n_rows(); ++row) {
    std::size_t first = 0;
    for (const std::size_t n_classes : targets.n_classes) {
      use(row, first + static_cast<std::size_t>(*y++));
      first += n_classes;
    }
  }
}

/// The class weights that give each class the same total of `row_weights`.
inline std::vector<double> balanced_class_weights(const Targets& targets,
                                                  std::span<const double> row_weights) {
  std::vector<double> weights(targets.n_slots());
  for_each_class(targets, row_weights.size(),
                 [&](std::size_t row, std::size_t slot) { weights[slot] += row_weights[row]; });
  std::span<double> rest = weights;
  for (const std::size_t n_classes : targets.n_classes) {
    const std::span<double> own = rest.first(n_classes);
    const auto n_present =
        static_cast<double>(std::ranges::count_if(own, [](double w) { return w > 0; }));
    const double mean = std::accumulate(own.begin(), own.end(), 0.0) / n_present;
    for (double& weight : own) weight = weight > 0 ? mean / weight : 0;
    rest = rest.subspan(n_classes);
  }
  return weights;
}

/// Multiplies each row's weight by that of its class in each output.
inline void apply_class_weights(const Targets& targets, std::span<const double> class_weights,
                                std::span<double> row_weights) {
  require(class_weights.size() == targets.n_slots(), "there are ", class_weights.size(),
          " class weights for ", targets.n_slots(), " classes");
  for_each_class(targets, row_weights.size(), [&](std::size_t row, std::size_t slot) {
    row_weights[row] *= class_weights[slot];
  });
}

}  // namespace hornbeam::detail
