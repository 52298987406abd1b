// Moves a node's rows to the two sides of its split.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/splitters/split_record.hpp"

namespace hornbeam::detail {

/// A threshold that parts two neighbouring values: low <= threshold < high.
inline double threshold_between(double low, double high) {
  const double middle = low / 2 + high / 2;
  return select((middle >= low) & (middle < high), middle, low);
}

struct Partition {
  std::uint32_t n_left = 0;
  bool has_missing = false;

  /// For a split by rank, two rows whose values are next to the cut. The second is a missing value
  /// if all values go left.
  RowIndex below = 0;
  RowIndex above = 0;

  /// Reading the table would stall, so `Partitioner::apply` prefetches and this is asked later.
  [[nodiscard]] double threshold(const Sample& sample, std::size_t feature) const {
    const double high = sample.value(above, feature);
    // Adding zero turns -0 into 0, which share a rank.
    return std::isnan(high) ? kInfinity
                            : threshold_between(sample.value(below, feature) + 0.0, high);
  }
};

/// Keeps each side's rows in ascending order, which fixes the order of every sum and keeps reads of
/// the columns moving forward.
class Partitioner {
 public:
  Partition apply(Sample& sample, const Rows& node, const SplitRecord& split) {
    const std::size_t n = node.size();
    Rank* ranks = ranks_.take(n + kMostLanes);
    Cut cut{0, kMissing, -1};
    if (split.last_left_rank) {
      sample.gather_ranks(node, split.feature, ranks);
      cut.last_left = static_cast<std::int32_t>(*split.last_left_rank);
      cut.missing_rank = static_cast<std::int32_t>(sample.column(split.feature).missing_rank);
    } else {
      rank_against_threshold(sample, node, split, ranks);
    }
    cut.missing_rank_if_left = split.missing_left ? cut.missing_rank : -1;
    const std::span<RowIndex> rows = sample.writable(node);
    RowIndex* spare = spare_.take(n + kMostLanes);
    const Partition result =
        n < kFewestRowsByLanes ? divide_singly(rows, ranks, cut, spare) : vectorized([=](auto isa) {
          Partition sides = find_neighbours(isa, rows, ranks, cut);
          sides.n_left = move_rows(isa, rows, ranks, cut, spare);
          return sides;
        });
    sample.note_moved(node);
    if (split.last_left_rank) {
      __builtin_prefetch(sample.distant_address(result.below, split.feature));
      __builtin_prefetch(sample.distant_address(result.above, split.feature));
    }
    return result;
  }

 private:
  static constexpr std::size_t kFewestRowsByLanes = 12;
  static constexpr std::int32_t kMissing = 2;
  static constexpr std::int32_t kLargest = std::numeric_limits<std::int32_t>::max();

  struct Cut {
    std::int32_t last_left;
    std::int32_t missing_rank;
    std::int32_t missing_rank_if_left;  ///< The missing values' rank if they go left, else none.

    [[nodiscard]] bool sends_left(Rank rank) const {
      const auto own = static_cast<std::int32_t>(rank);
      return (own <= last_left) | (own == missing_rank_if_left);
    }
  };

  /// Ranks the rows 0 up to the threshold, 1 above it, and `kMissing` without a value.
  void rank_against_threshold(const Sample& sample, const Rows& node, const SplitRecord& split,
                              Rank* ranks) {
    const auto rank = [threshold = split.threshold](double value) {
      return static_cast<Rank>(!(value <= threshold)) + static_cast<Rank>(std::isnan(value));
    };
    sample.gather_values(node, split.feature, ranks, rank);
  }

  static Partition divide_singly(std::span<RowIndex> rows, const Rank* ranks, Cut cut,
                                 RowIndex* right) {
    // Counted from the cut, the ranks on its left wrap around to lie above those on its right.
    SortKey above = ~SortKey{0};
    SortKey below = 0;
    Rank highest = 0;
    std::uint32_t n_left = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const RowIndex row = rows[i];
      const SortKey key = make_key(ranks[i] - static_cast<Rank>(cut.last_left + 1), row);
      above = std::min(above, key);
      below = std::max(below, key);
      highest = std::max(highest, ranks[i]);
      rows[n_left] = right[i - n_left] = row;
      n_left += static_cast<std::uint32_t>(cut.sends_left(ranks[i]));
    }
    std::copy_n(right, rows.size() - n_left, rows.data() + n_left);
    return {n_left, highest == static_cast<Rank>(cut.missing_rank), position_of(below),
            position_of(above)};
  }

  template <class Isa>
  static Partition find_neighbours(Isa /*isa*/, std::span<const RowIndex> rows, const Rank* ranks,
                                   Cut cut) {
    const auto size = static_cast<std::int32_t>(rows.size());
    Ints<Isa> highest{};
    Ints<Isa> below = highest - 1;
    Ints<Isa> above = highest + kLargest;
    Ints<Isa> below_at{};
    Ints<Isa> above_at{};
    for_each_lanes<std::int32_t, Isa>(rows.size(), [&](std::size_t first, const auto& position) {
      Ints<Isa> rank;
      load_lanes(rank, ranks + first);
      rank = position < size ? rank : -1;
      const Ints<Isa> left = rank <= cut.last_left ? rank : -1;
      const Ints<Isa> right = rank > cut.last_left ? rank : kLargest;
      below_at = left > below ? position : below_at;
      above_at = right < above ? position : above_at;
      below = left > below ? left : below;
      above = right < above ? right : above;
      highest = rank > highest ? rank : highest;
    });
    Partition sides{.has_missing = largest_lane(highest) == cut.missing_rank};
    below_at = below == largest_lane(below) ? below_at : 0;
    above_at = above == smallest_lane(above) ? above_at : 0;
    sides.below = rows[static_cast<std::size_t>(largest_lane(below_at))];
    sides.above = rows[static_cast<std::size_t>(largest_lane(above_at))];
    return sides;
  }

  /// The left side moves up in place, as a vector that is written covers only rows that were read.
  template <class Isa>
  static std::uint32_t move_rows(Isa isa, std::span<RowIndex> rows, const Rank* ranks, Cut cut,
                                 RowIndex* right) {
    constexpr std::size_t kLanes = kLanesOf<RowIndex, Isa>;
    std::size_t n_left = 0;
    std::size_t first = 0;
    for (; first + kLanes <= rows.size(); first += kLanes) {
      Ints<Isa> rank;
      Ints<Isa> row;
      load_lanes(rank, ranks + first);
      load_lanes(row, &rows[first]);
      const Ints<Isa> goes_left = rank == cut.missing_rank_if_left ? -1 : rank - cut.last_left - 1;
      store_kept(isa, right + (first - n_left), row, ~goes_left);
      n_left += store_kept(isa, &rows[n_left], row, goes_left);
    }
    // The rest is few enough to move singly, and a vector would reach into another thread's node.
    for (; first < rows.size(); ++first) {
      rows[n_left] = right[first - n_left] = rows[first];
      n_left += static_cast<std::size_t>(cut.sends_left(ranks[first]));
    }
    std::copy_n(right, rows.size() - n_left, rows.data() + n_left);
    return static_cast<std::uint32_t>(n_left);
  }

  Scratch<RowIndex> spare_;
  Scratch<Rank> ranks_;
};

}  // namespace hornbeam::detail
