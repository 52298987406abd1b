// How a tree sees a categorical feature.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/detail/support/special_values.hpp"

namespace hornbeam::detail {

/// Gives each level of a feature a position, so that a threshold on positions is a set of levels.
/// Many splits share an order, which keeps a split as small for 1,000 levels as for a number.
class LevelOrder {
 public:
  /// The position of levels that go where missing values go.
  static constexpr std::uint32_t kGap = std::numeric_limits<std::uint32_t>::max();

  struct Place {
    std::uint32_t level;
    std::uint32_t position;
    bool operator==(const Place&) const = default;
  };

  /// `places` ascend by level. The levels that they leave out are pooled at `pool_position`.
  LevelOrder(std::uint32_t feature, std::uint32_t n_levels, std::vector<Place> places,
             std::uint32_t pool_position = kGap)
      : feature_(feature),
        n_levels_(n_levels),
        pool_position_(pool_position),
        places_(std::move(places)) {
    require(
        std::ranges::adjacent_find(places_, std::greater_equal{}, &Place::level) == places_.end() &&
            (places_.empty() || places_.back().level < n_levels),
        "the levels of feature ", feature, " must ascend and lie below ", n_levels);
    // A table by level is quicker to read, but must not dwarf the list that it speeds up.
    if (n_levels <= (8 * places_.size()) + 32) {
      by_level_.assign(n_levels, pool_position);
      for (const Place& place : places_) by_level_[place.level] = place.position;
    }
  }

  /// Levels in the order of their codes.
  static LevelOrder ascending(std::uint32_t feature, std::uint32_t n_levels) {
    std::vector<Place> places(n_levels);
    for (std::uint32_t level = 0; level < n_levels; ++level) places[level] = {level, level};
    return {feature, n_levels, std::move(places)};
  }

  [[nodiscard]] std::uint32_t feature() const { return feature_; }
  [[nodiscard]] std::uint32_t n_levels() const { return n_levels_; }
  [[nodiscard]] std::uint32_t pool_position() const { return pool_position_; }
  [[nodiscard]] std::span<const Place> places() const { return places_; }

  [[nodiscard]] std::uint32_t position_of_level(std::uint32_t level) const {
    if (level < by_level_.size()) return by_level_[level];
    const auto found = std::ranges::lower_bound(places_, level, {}, &Place::level);
    return found != places_.end() && found->level == level ? found->position : pool_position_;
  }

  /// The position of a value from a table, or NaN if it is a gap or no level's code.
  [[nodiscard]] double position(double code) const {
    if (!(code >= 0 && code < n_levels_)) return kNaN;
    const auto level = static_cast<std::uint32_t>(code);
    const std::uint32_t found = position_of_level(level);
    return found == kGap || level != code ? kNaN : found;
  }

  bool operator==(const LevelOrder&) const = default;

 private:
  std::uint32_t feature_;
  std::uint32_t n_levels_;
  std::uint32_t pool_position_;
  std::vector<Place> places_;
  std::vector<std::uint32_t> by_level_;
};

}  // namespace hornbeam::detail
