// The threshold that an extra tree tries.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/splitters/tie_rule.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// What a feature's values span within a node.
struct ValueRange {
  double lowest = kInfinity;
  double highest = -kInfinity;
  bool has_missing = false;

  [[nodiscard]] bool has_two_values() const { return lowest < highest; }
  [[nodiscard]] bool varies() const {
    return has_two_values() || (has_missing && lowest == highest);
  }
};

/// The values are read in whole vectors.
template <class Isa, class T>
HORNBEAM_FLATTEN inline ValueRange range_of(std::span<const T> values) {
  using Values = Lanes<T, Isa>;
  Values lowest = Values{} + std::numeric_limits<T>::infinity();
  Values highest = -lowest;
  Values missing{};
  const auto include = [&](const Values& own) HORNBEAM_FLATTEN {
    lowest = own < lowest ? own : lowest;
    highest = own > highest ? own : highest;
    missing = own == own ? missing : 1;  // NOLINT(misc-redundant-expression)
  };
  Values own;
  std::size_t first = 0;
  for (; first + kLanesOf<T, Isa> < values.size(); first += kLanesOf<T, Isa>) {
    load_lanes(own, &values[first]);
    include(own);
  }
  load_lanes(own, &values[first]);
  Values lane;
  number_lanes(lane);
  include(lane < static_cast<T>(static_cast<int>(values.size() - first)) ? own : values[0]);
  return {smallest_lane(lowest), largest_lane(highest),
          lanes_up_to(Isa{}, Values{} + 1, missing) != 0};
}

/// Replaces a feature by how far through its range a node puts its threshold, in 31 bits. That does
/// not depend on which other features the node tries.
template <class Word>
HORNBEAM_FLATTEN inline void hash_to_share(Word& feature, std::uint64_t node_key) {
  hash_to_priority(feature, std::rotl(~node_key, 32));
  feature = ((feature ^ (feature >> 16)) * 0x735a2d97U) >> 1;
}

/// Turns such a share into a threshold from `lowest` up to, but below, `highest`, which are finite.
/// `Number` is double, or lanes of it.
template <class Number>
HORNBEAM_FLATTEN inline void place_threshold(const Number& lowest, const Number& highest,
                                             Number& share) {
  share *= 0x1p-31;
  Number threshold = (lowest * (1 - share)) + (highest * share);
  threshold = threshold > lowest ? threshold : lowest;
  // Adding zero turns -0 into 0: which of the two is the lowest depends on the order of looking.
  share = (threshold < highest ? threshold : lowest) + 0.0;
}

template <class T>
[[gnu::noinline]] ValueRange finite_range_of(std::span<const T> values) {
  ValueRange range;
  for (const double value : values) {
    if (std::isfinite(value))
      range = {std::min(range.lowest, value), std::max(range.highest, value)};
  }
  return range;
}

/// Uniform between the finite extremes of two or more values, with a value on either side of it.
template <class T>
HORNBEAM_FLATTEN inline double draw_threshold(std::span<const T> values, const ValueRange& range,
                                              std::uint64_t node_key, std::uint32_t feature) {
  const ValueRange finite =
      range.highest - range.lowest < kInfinity ? range : finite_range_of(values);
  if (!finite.has_two_values()) return range.lowest + 0.0;
  hash_to_share(feature, node_key);
  double threshold = feature;
  place_threshold(finite.lowest, finite.highest, threshold);
  return threshold;
}

}  // namespace hornbeam::detail
