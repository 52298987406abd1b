// The threshold that an extra tree tries.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// What a feature's values span within a node.
struct ValueRange {
  double lowest = kInfinity;
  double highest = -kInfinity;
  bool has_missing = false;

  void include(double value) {
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
    has_missing |= std::isnan(value);
  }

  /// Whether a threshold can part the rows that have a value.
  [[nodiscard]] bool is_wide() const { return lowest < highest; }
  [[nodiscard]] bool varies() const { return is_wide() || (has_missing && lowest == highest); }
};

inline ValueRange range_of(std::span<const double> values) {
  ValueRange range;
  for (const double value : values) range.include(value);
  return range;
}

/// How far through a feature's range a node puts its threshold. It does not depend on which other
/// features the node tries.
inline double draw_share(std::uint64_t node_key, std::uint32_t feature) {
  Random random(~node_key);
  random.skip(feature);
  return random.uniform();
}

/// Turns a share into a threshold from `lowest` up to, but below, `highest`, which are finite.
/// `Number` is double, or lanes of it.
template <class Number>
void place_threshold(const Number& lowest, const Number& highest, Number& share) {
  Number threshold = (lowest * (1 - share)) + (highest * share);
  threshold = threshold > lowest ? threshold : lowest;
  // Adding zero turns -0 into 0: which of the two is the lowest depends on the order of looking.
  share = (threshold < highest ? threshold : lowest) + 0.0;
}

/// Uniform between the finite extremes of a wide range, with a value on either side of it.
inline double draw_threshold(std::span<const double> values, const ValueRange& range,
                             std::uint64_t node_key, std::uint32_t feature) {
  ValueRange finite = range;
  if (std::isinf(range.lowest) || std::isinf(range.highest)) {
    finite = {};
    for (const double value : values) {
      if (std::isfinite(value)) finite.include(value);
    }
    if (!finite.is_wide()) return range.lowest + 0.0;
  }
  double threshold = draw_share(node_key, feature);
  place_threshold(finite.lowest, finite.highest, threshold);
  return threshold;
}

}  // namespace hornbeam::detail
