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

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/special_values.hpp"

namespace hornbeam::detail {

/// Gives each level of a feature a position, so that a threshold on positions is a set of levels.
/// Many splits share an order, which keeps a split as small for 1,000 levels as for a number.
class LevelOrder {
 public:
  /// The position of levels that go where missing values go, and the level of what is no code.
  static constexpr std::uint32_t kMissing = std::numeric_limits<std::uint32_t>::max();

  struct Place {
    std::uint32_t level;
    std::uint32_t position;
    bool operator==(const Place&) const = default;
  };

  /// `places` ascend by level. The levels that they leave out are pooled at `pool_position`.
  LevelOrder(std::uint32_t feature, std::uint32_t n_levels, std::vector<Place> places,
             std::uint32_t pool_position = kMissing)
      : feature_(feature),
        n_levels_(n_levels),
        pool_position_(pool_position),
        places_(std::move(places)) {
    require(
        std::ranges::adjacent_find(places_, std::greater_equal{}, &Place::level) == places_.end() &&
            (places_.empty() || places_.back().level < n_levels),
        "the levels of feature ", feature, " must ascend and lie below ", n_levels);
    // A table by level is quicker to read, but must not dwarf the list that it speeds up.
    if (n_levels <= (8 * places_.size()) + 32 && fits_floats()) {
      by_level_.assign(n_levels, static_cast<float>(as_number(pool_position)));
      by_level_.push_back(static_cast<float>(kNaN));
      for (const Place& place : places_) {
        by_level_[place.level] = static_cast<float>(as_number(place.position));
      }
    }
  }

  /// Levels in the order of their codes.
  static LevelOrder ascending(std::uint32_t feature, std::uint32_t n_levels) {
    std::vector<Place> places(n_levels);
    for (std::uint32_t level = 0; level < n_levels; ++level) places[level] = {level, level};
    return {feature, n_levels, std::move(places)};
  }

  /// The level that a value of a table stands for.
  static std::uint32_t level_of(double code) {
    const auto level = static_cast<std::uint32_t>(code >= 0 && code < kMissing ? code : kMissing);
    return level == code ? level : kMissing;
  }

  [[nodiscard]] std::uint32_t feature() const { return feature_; }
  [[nodiscard]] std::uint32_t n_levels() const { return n_levels_; }
  [[nodiscard]] std::uint32_t pool_position() const { return pool_position_; }
  [[nodiscard]] std::span<const Place> places() const { return places_; }

  /// The position of each level and then NaN, or nothing if few of the levels are listed.
  [[nodiscard]] std::span<const float> by_level() const { return by_level_; }

  /// Whether a float holds every position exactly.
  [[nodiscard]] bool fits_floats() const {
    const auto fits = [](std::uint32_t position) { return position + 1 <= 1U << 24; };
    return fits(pool_position_) && std::ranges::all_of(places_, fits, &Place::position);
  }

  /// NaN for a level that goes where missing values go, as do those that the order never knew.
  [[nodiscard]] double position_of_level(std::uint32_t level) const {
    if (!by_level_.empty()) return by_level_[std::min(level, n_levels_)];
    if (level >= n_levels_) return kNaN;
    const auto found = std::ranges::lower_bound(places_, level, {}, &Place::level);
    return as_number(found != places_.end() && found->level == level ? found->position
                                                                     : pool_position_);
  }

  [[nodiscard]] double position(double code) const { return position_of_level(level_of(code)); }

  /// As `position_of_level`, with kMissing for NaN.
  [[nodiscard]] std::uint32_t rank_of_level(std::uint32_t level) const {
    const double position = position_of_level(level);
    return position >= 0 ? static_cast<std::uint32_t>(position) : kMissing;
  }

  bool operator==(const LevelOrder& other) const {
    return feature_ == other.feature_ && n_levels_ == other.n_levels_ &&
           pool_position_ == other.pool_position_ && places_ == other.places_;
  }

 private:
  static double as_number(std::uint32_t position) { return position == kMissing ? kNaN : position; }

  std::uint32_t feature_;
  std::uint32_t n_levels_;
  std::uint32_t pool_position_;
  std::vector<Place> places_;
  std::vector<float> by_level_;
};

}  // namespace hornbeam::detail
