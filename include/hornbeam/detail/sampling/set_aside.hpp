// Keeps heavy rows out of some bags. They would be drawn for every tree, and so never be scored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/detail/support/sort_by_key.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

inline constexpr double kShareSetAside = 0.1;

/// Heavy units of like weight form strata of two or three. At times a stratum sets one member
/// aside, and the others take over its chance.
///
/// A member with the share s of its stratum's chance is set aside in proportion to 1 - s. That
/// makes its expected chance exactly the one that it was given, so the forest has no bias. A unit
/// that far outweighs all lighter ones, and has no heavier partner, is never set aside.
class HeavyUnits {
 public:
  HeavyUnits() = default;

  HeavyUnits(std::span<const double> chances, std::size_t n_draws) {
    // A unit that expects fewer draws misses over a tenth of the bags anyway.
    constexpr double kFewestDraws = 2.3026;
    const double least = kFewestDraws * std::accumulate(chances.begin(), chances.end(), 0.0) /
                         static_cast<double>(n_draws);
    for (std::uint32_t unit = 0; unit < chances.size(); ++unit) {
      if (chances[unit] > least) units_.push_back(unit);
    }
    sort_by_key(units_, [&](std::size_t unit) { return RealKey{-chances[unit]}; });

    constexpr double kLargestRatio = 4.3;
    const auto is_like_next = [&](std::size_t i) {
      return i + 1 < units_.size() && chances[units_[i]] < kLargestRatio * chances[units_[i + 1]];
    };
    for (std::size_t first = 0; first < units_.size(); first += stratum_sizes_.back()) {
      const bool leaves_one_alone = is_like_next(first + 1) && !is_like_next(first + 2);
      stratum_sizes_.push_back(!is_like_next(first) ? 1 : leaves_one_alone ? 3 : 2);
    }
  }

  void set_some_aside(std::span<double> chances, Random& random) const {
    std::span<const std::uint32_t> rest = units_;
    for (const std::size_t size : stratum_sizes_) {
      if (size > 1) set_one_aside(rest.first(size), chances, random.uniform());
      rest = rest.subspan(size);
    }
  }

 private:
  static void set_one_aside(std::span<const std::uint32_t> stratum, std::span<double> chances,
                            double point) {
    const auto size = static_cast<double>(stratum.size());
    double total = 0;
    for (const std::size_t unit : stratum) total += chances[unit];
    for (const std::size_t unit : stratum) {
      const double others = 1 - (chances[unit] / total);
      point -= kShareSetAside * size / (size - 1) * others;
      if (point >= 0) continue;
      chances[unit] = 0;
      for (const std::size_t member : stratum) chances[member] /= others;
      return;
    }
  }

  std::vector<std::uint32_t> units_;  ///< The heaviest first.
  std::vector<std::uint8_t> stratum_sizes_;
};

/// How the bags of stored trees with `BagRule::kAnyTenth` were drawn.
inline void set_any_tenth_aside(std::span<double> chances, Random& random) {
  const std::vector<double> given(chances.begin(), chances.end());
  do {
    for (std::size_t unit = 0; unit < chances.size(); ++unit) {
      chances[unit] = random.uniform() < kShareSetAside ? 0 : given[unit];
    }
  } while (std::ranges::max(chances) == 0);
}

}  // namespace hornbeam::detail
