// The threshold that an extra tree tries.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "hornbeam/support/cpu.hpp"
#include "hornbeam/support/lanes.hpp"
#include "hornbeam/support/math.hpp"
#include "hornbeam/support/random.hpp"

namespace hornbeam {

/// What a feature's values span within a node.
struct ValueRange {
  double lowest = kInfinity;
  double highest = -kInfinity;
  bool has_gaps = false;

  void include(double value) {
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
    has_gaps |= std::isnan(value);
  }

  /// Whether a threshold can part the rows that have a value.
  [[nodiscard]] bool is_wide() const { return lowest < highest; }
  [[nodiscard]] bool varies() const { return is_wide() || (has_gaps && lowest == highest); }
};

inline ValueRange range_of(std::span<const double> values) {
  constexpr std::size_t kWorthVectors = 16;
  ValueRange range;
  if (values.size() < kWorthVectors) {
    for (const double value : values) range.include(value);
    return range;
  }
  return vectorized([values]<class Isa>(Isa) {
    using Values = Lanes<double, Isa>;
    constexpr std::size_t kLanes = sizeof(Values) / sizeof(double);
    Values lowest = Values{} + kInfinity;
    Values highest = Values{} - kInfinity;
    Values gaps{};
    for (std::size_t i = 0; i < values.size(); i += kLanes) {
      Values some;
      load_lanes(some, &values[std::min(i, values.size() - kLanes)]);
      lowest = some < lowest ? some : lowest;
      highest = some > highest ? some : highest;
      gaps = some <= kInfinity ? gaps : Values{} + 1;
    }
    return ValueRange{smallest_lane(lowest), largest_lane(highest), largest_lane(gaps) > 0};
  });
}

/// Uniform between the finite extremes of a wide range, with a value on either side of it.
inline double draw_threshold(std::span<const double> values, const ValueRange& range,
                             Random& random) {
  ValueRange finite = range;
  if (std::isinf(range.lowest) || std::isinf(range.highest)) {
    finite = {};
    for (const double value : values) {
      if (std::isfinite(value)) finite.include(value);
    }
    if (!finite.is_wide()) return range.lowest + 0.0;
  }
  const double share = random.uniform();
  const double threshold = (finite.lowest * (1 - share)) + (finite.highest * share);
  // Adding zero turns -0 into 0: which of the two is the lowest depends on the order of looking.
  return (threshold >= finite.lowest && threshold < finite.highest ? threshold : finite.lowest) +
         0.0;
}

}  // namespace hornbeam
