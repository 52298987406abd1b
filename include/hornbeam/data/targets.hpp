// All that a fit is told about its rows besides their features.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/checked_span.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/no_contraction.hpp"
#include "hornbeam/detail/support/random.hpp"
#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/detail/support/safe_view.hpp"

namespace hornbeam {

/// Views of the caller's memory, row-major. A vector converts to it, and the rest is optional.
/// What is assigned from a temporary is kept, not viewed.
struct Targets {
  using Numbers = detail::SafeView<std::span<const double>>;

  // NOLINTBEGIN(*-explicit-*, *-forwarding-*)
  Targets(std::span<const double> values, std::size_t outputs = 1)
      : y(values), n_outputs(outputs) {}

  template <std::convertible_to<std::span<const double>> Range>
  Targets(Range&& values, std::size_t outputs = 1)
      : y(std::forward<Range>(values)), n_outputs(outputs) {}

  /// Numbers of any other type are copied.
  template <std::convertible_to<double> Number>
    requires(!std::same_as<Number, double>)
  Targets(const std::vector<Number>& values, std::size_t outputs = 1)
      : Targets(std::vector<double>(values.begin(), values.end()), outputs) {}
  // NOLINTEND(*-explicit-*, *-forwarding-*)

  /// Numbers, or class indices from 0.
  Numbers y;
  std::size_t n_outputs;

  /// The classes of each output; empty for regression. Counted from y if the criterion classifies.
  std::vector<std::uint32_t> n_classes;

  /// One for each row; empty for equal weights.
  Numbers weights;

  /// Any number of columns for the criterion to read: treatment, exposure, censoring.
  detail::SafeView<SideData> side_data;

  /// A label for each row. A bootstrap then draws whole groups.
  detail::SafeView<std::span<const std::uint32_t>> groups;

  [[nodiscard]] std::size_t n_rows() const { return y.size() / n_outputs; }
  [[nodiscard]] std::size_t n_side_columns() const { return side_data.size() / n_rows(); }
  [[nodiscard]] bool has_classes() const { return !n_classes.empty(); }

  /// One for each output, or for each class of each output.
  [[nodiscard]] std::size_t n_slots() const {
    if (!has_classes()) return n_outputs;
    return std::accumulate(n_classes.begin(), n_classes.end(), std::size_t{0});
  }

  /// The weights, or ones where there are none.
  [[nodiscard]] std::vector<double> weights_or_ones() const {
    if (weights.empty()) return std::vector<double>(n_rows(), 1.0);
    return {weights.begin(), weights.end()};
  }
};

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

/// The most classes of one output. Every open node holds a share for each.
inline constexpr std::uint32_t kMostClasses = 1U << 20;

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

}  // namespace hornbeam
