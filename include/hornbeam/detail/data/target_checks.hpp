// What targets and weights must satisfy, and what is derived from them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// Criteria square sums of weights, which past this size overflow, or below its inverse vanish.
inline constexpr double kLargestWeight = 1e140;

inline constexpr double kLargestTarget = 1e299;

inline void check_weights(std::span<const double> weights, std::size_t n_rows) {
  if (weights.empty()) return;
  require(weights.size() == n_rows, "there are ", weights.size(), " weights for ", n_rows, " rows");
  for (std::size_t row = 0; row < n_rows; ++row) {
    require(weights[row] >= 0 && std::isfinite(weights[row]),
            "weights must be finite and not negative, but row ", row, " has ", weights[row]);
  }
  const double largest = std::ranges::max(weights);
  require(largest > 0, "all weights are zero; at least one row needs a non-zero weight");
  require(largest >= 1 / kLargestWeight && largest <= kLargestWeight, "the largest weight is ",
          largest, ", but must lie between ", 1 / kLargestWeight, " and ", kLargestWeight,
          "; rescale the weights");
}

/// Refuses targets that are malformed or do not belong to a table of `n_rows`.
inline void check_targets(const Targets& targets, std::size_t n_rows) {
  const std::size_t n_outputs = targets.n_outputs;
  require(n_rows > 0 && n_rows <= kMostItems, "X has ", n_rows, " rows, but needs from 1 to ",
          kMostItems);
  require(n_outputs > 0 && targets.y.size() % n_outputs == 0 && targets.n_rows() == n_rows,
          "y has ", targets.y.size(), " values, but X has ", n_rows, " rows and there are ",
          n_outputs, " outputs");
  require(!targets.has_classes() || targets.n_classes.size() == n_outputs,
          "n_classes needs one count for each output");
  for (std::size_t i = 0; i < targets.y.size(); ++i) {
    const double y = targets.y[i];
    require(std::isfinite(y), "y must be finite, but row ", i / n_outputs, " has ", y);
    require(std::abs(y) <= kLargestTarget, "row ", i / n_outputs, " of y has ", y,
            ", which is too large to sum over a forest's trees; rescale y");
    if (!targets.has_classes()) continue;
    require(y >= 0 && y < targets.n_classes[i % n_outputs] && y == std::floor(y),
            "y must hold class indices from 0, but row ", i / n_outputs, " has ", y);
  }
  check_weights(targets.weights, n_rows);
  require(targets.side_data.size() % n_rows == 0, "side_data has ", targets.side_data.size(),
          " values, which do not divide among ", n_rows, " rows");
  require(targets.groups.empty() || targets.groups.size() == n_rows, "there are ",
          targets.groups.size(), " group labels for ", n_rows, " rows");
}

/// Tells the targets of a fit from others, and from the same in another order.
inline std::uint64_t checksum_of_y(const Targets& targets) {
  std::uint64_t checksum = 0;
  for (std::size_t i = 0; i < targets.y.size(); ++i) {
    checksum += derive_key(std::bit_cast<std::uint64_t>(targets.y[i] + 0.0), i);
  }
  return checksum;
}

/// For each output, one more than its largest class index.
inline std::vector<std::uint32_t> count_classes(const Targets& targets) {
  std::vector<std::uint32_t> n_classes(targets.n_outputs, 1);
  for (std::size_t i = 0; i < targets.y.size(); ++i) {
    const double y = targets.y[i];
    require(y >= 0 && y < kMostClasses && y == std::floor(y),
            "y must hold class indices from 0 to ", kMostClasses - 1, ", but row ",
            i / targets.n_outputs, " has ", y);
    std::uint32_t& count = n_classes[i % targets.n_outputs];
    count = std::max(count, static_cast<std::uint32_t>(y) + 1);
  }
  return n_classes;
}

}  // namespace hornbeam::detail
