// A block of a grid's points, and sets of them as bits.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/model/splits.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// Some of up to 128 points.
struct PointSet {
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::size_t kMostPoints = 2 * kWordBits;

  std::array<std::uint64_t, 2> words;

  void insert(std::size_t point) {
    words[point / kWordBits] |= std::uint64_t{1} << (point % kWordBits);
  }
  [[nodiscard]] bool is_empty() const { return (words[0] | words[1]) == 0; }
  [[nodiscard]] PointSet within(const PointSet& other) const {
    return {words[0] & other.words[0], words[1] & other.words[1]};
  }
  [[nodiscard]] PointSet without(const PointSet& other) const {
    return {words[0] & ~other.words[0], words[1] & ~other.words[1]};
  }

  /// Calls `use(first point, bits)` for each vector's worth of points that has any of these.
  template <std::size_t kLanes, class Use>
  void for_each_vector(const Use& use) const {
    constexpr std::uint64_t kAllLanes = (std::uint64_t{1} << kLanes) - 1;
    for (std::size_t word = 0; word < words.size(); ++word) {
      for (std::uint64_t left = words[word]; left != 0;) {
        const std::size_t first = static_cast<std::size_t>(std::countr_zero(left)) & ~(kLanes - 1);
        use((word * kWordBits) + first, static_cast<std::uint32_t>((left >> first) & kAllLanes));
        left &= ~(kAllLanes << first);
      }
    }
  }
};

/// Up to 128 consecutive points, which a split divides with a few vector comparisons.
class GridPoints {
 public:
  /// `values` has a row for each point, with a value for each of `features`.
  GridPoints(std::size_t n_features, std::span<const std::size_t> features,
             std::span<const double> values)
      : column_of_(n_features, kNoColumn), columns_(features.size()) {
    for (std::uint32_t column = 0; column < features.size(); ++column)
      column_of_[features[column]] = column;
    for (std::size_t point = 0; point * features.size() < values.size(); ++point) {
      all_.insert(point);
      for (std::size_t column = 0; column < features.size(); ++column) {
        const double value = values[(point * features.size()) + column];
        columns_[column].values[point] = value;
        if (std::isnan(value)) columns_[column].missing.insert(point);
      }
    }
  }

  [[nodiscard]] const PointSet& all() const { return all_; }
  [[nodiscard]] bool has(std::size_t feature) const { return column_of_[feature] != kNoColumn; }

  /// Those of `points` that go left at a split on a feature of the grid.
  [[nodiscard]] PointSet left_of(const Splits& splits, const Split& split,
                                 const PointSet& points) const {
    const SplitRule rule = splits.rule(split);
    const Column& column = columns_[column_of_[rule.feature]];
    if (!rule.is_categorical()) return points.within(left_of(split, column));
    PointSet left{};
    points.for_each_vector<1>([&](std::size_t point, std::uint32_t) {
      if (!splits.sends_right(split, [&](std::size_t) { return column.values[point]; }))
        left.insert(point);
    });
    return left;
  }

 private:
  static constexpr std::uint32_t kNoColumn = ~0U;

  struct Column {
    alignas(64) std::array<double, PointSet::kMostPoints> values{};
    PointSet missing{};
  };

  static PointSet left_of(const Split& split, const Column& column) {
    return vectorized([&]<class Isa>(Isa isa) {
      const Doubles<Isa> threshold = Doubles<Isa>{} + split.threshold();
      const auto word = [&](std::size_t index) HORNBEAM_FLATTEN {
        std::uint64_t bits = column.missing.words[index] * std::uint64_t{split.missing_left()};
        for (std::size_t first = 0; first < PointSet::kWordBits; first += kLanesOf<double, Isa>) {
          Doubles<Isa> some;
          load_lanes(some, &column.values[(index * PointSet::kWordBits) + first]);
          bits |= std::uint64_t{lanes_up_to(isa, some, threshold)} << first;
        }
        return bits;
      };
      return PointSet{word(0), word(1)};
    });
  }

  std::vector<std::uint32_t> column_of_;  ///< By feature.
  std::vector<Column> columns_;
  PointSet all_{};
};

}  // namespace hornbeam::detail
