// Moves a node's rows to the two sides of its split.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/search/search.hpp"
#include "hornbeam/detail/splitters/rank_range.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// Keeps each side's rows in ascending order, which fixes the order of every sum and keeps reads of
/// the columns moving forward.
class Partitioner {
 public:
  explicit Partitioner(RowLists& lists) : lists_(&lists) {}

  /// `mark_left(position, marks)` makes those of a vector of rows negative that go left. Returns
  /// their count.
  template <class Isa, class MarkLeft>
  HORNBEAM_FLATTEN std::uint32_t move(Isa isa, Sample& sample, const Rows& node,
                                      const MarkLeft& mark_left) {
    constexpr std::size_t kLanes = kLanesOf<Tag, Isa>;
    const std::size_t n = node.size();
    const std::array own{sample.writable(node).data(), sample.tags(node)};
    std::uint32_t* lists = lists_->take(n);
    const std::array right{lists, lists + RowLists::pitch(n)};
    Ints<Isa> marks;
    std::array<Ints<Isa>, 2> some;  // NOLINT(*-member-init)
    // The left side moves up in place, as a vector that is written covers only rows that were read.
    std::size_t first = 0;
    std::size_t n_left = 0;
    for (std::size_t size = 0; first + kLanes < n; first += kLanes, n_left += size) {
      mark_left(first, marks);
      for (std::size_t i = 0; i < 2; ++i) load_lanes(some[i], own[i] + first);
      for (std::size_t i = 0; i < 2; ++i) {
        store_kept(isa, right[i] + (first - n_left), some[i], ~marks);
        size = store_kept(isa, own[i] + n_left, some[i], marks);
      }
    }
    // The last vector must not reach into another thread's node.
    const std::size_t n_waiting = first - n_left;
    assert(n_waiting + kLanes <= RowLists::pitch(n));
    mark_left(first, marks);
    number_lanes(some[0]);
    marks &= some[0] - static_cast<std::int32_t>(n - first);
    for (std::size_t i = 0; i < 2; ++i)
      load_first(isa, own[i] + first, n - first, reinterpret_cast<Words<Isa>&>(some[i]));
    std::size_t size = 0;
    for (std::size_t i = 0; i < 2; ++i) {
      Ints<Isa> left = some[i];
      size = keep_lanes(isa, left, marks);
      keep_lanes(isa, some[i], ~marks);
      store_first(isa, own[i] + n_left, size, reinterpret_cast<Words<Isa>>(left));
      store_first(isa, own[i] + first + size, n - first - size,
                  reinterpret_cast<Words<Isa>>(some[i]));
    }
    n_left += size;
    for (std::size_t at = 0; at < n_waiting; at += kLanes) {
      for (std::size_t i = 0; i < 2; ++i) {
        load_lanes(some[i], right[i] + at);
        store_first(isa, own[i] + n_left + at, n_waiting - at,
                    reinterpret_cast<Words<Isa>>(some[i]));
      }
    }
    return static_cast<std::uint32_t>(n_left);
  }

  [[gnu::noinline]] Division apply(Sample& sample, const Rows& node, const Cut& cut) {
    const std::size_t n = node.size();
    const bool is_by_rank = std::isnan(cut.threshold);
    Rank* ranks = lists_->take(n) + (2 * RowLists::pitch(n));
    if (!is_by_rank) {
      rank_against_threshold(sample, node, cut, ranks);
    } else if (sample.column(cut.feature).shift > 0 && sample.fills_columns(node) &&
               n >= kFewestRowsByBins) {
      rank_near_cut(sample.column(cut.feature), node.indices(), cut.last_left, ranks);
    } else {
      sample.gather_ranks(node, cut.feature, ranks);
    }
    const Rank first_right = is_by_rank ? cut.last_left + 1 : 1;
    const Rank missing = is_by_rank ? sample.column(cut.feature).missing_rank : 2;

    Division division{.feature = cut.feature, .threshold = cut.threshold};
    vectorized([&, ranks, first_right,
                missing_if_left = cut.missing_left ? missing : ~Rank{0}]<class Isa>(Isa isa) {
      const Neighbours found = find_neighbours<Isa>(node.size(), ranks, first_right);
      division.missing = missing_side(found.highest == missing, cut.missing_left);
      const std::uint32_t* names =
          sample.column(cut.feature).values != nullptr ? ranks : node.indices().data();
      if (is_by_rank) division.set_neighbours(sample, names[found.below], names[found.above]);
      division.n_left =
          move(isa, sample, node, [=](std::size_t first, Ints<Isa>& marks) HORNBEAM_FLATTEN {
            Words<Isa> rank;
            load_lanes(rank, ranks + first);
            marks = reinterpret_cast<Ints<Isa>>((rank == missing_if_left ? 0 : rank) - first_right);
          });
    });
    sample.note_moved(node);
    return division;
  }

 private:
  static constexpr std::size_t kFewestRowsByBins = 16384;

  struct Neighbours {
    std::uint32_t below;  ///< Positions.
    std::uint32_t above;
    Rank highest;
  };

  /// 0 up to the threshold, 1 above it, and 2 for a missing value.
  void rank_against_threshold(const Sample& sample, const Rows& node, const Cut& cut, Rank* ranks) {
    auto* values = reinterpret_cast<double*>(lists_->take(node.size()));
    sample.gather_values(node, cut.feature, values);
    for (std::size_t i = 0; i < node.size(); ++i)
      ranks[i] = static_cast<Rank>(!(values[i] <= cut.threshold)) +
                 static_cast<Rank>(std::isnan(values[i]));
  }

  /// A rank costs a cache line, and a bin a byte. So only the rows in the cut's bin and in the next
  /// that have rows get their ranks; the others get one of their bin.
  void rank_near_cut(const Column& column, std::span<const RowIndex> rows, Rank last_left,
                     Rank* ranks) {
    column.bin_codes().gather(rows, ranks);
    const Rank cut = last_left >> column.shift;
    const auto [below, above] = vectorized([=, n = rows.size()] {
      Rank down = ~Rank{0};
      Rank up = ~Rank{0};
      for (const Rank bin : std::span(ranks, n)) {
        down = std::min(down, cut - 1 - bin);
        up = std::min(up, bin - cut - 1);
      }
      return std::pair(down < cut ? cut - 1 - down : cut, up <= UINT8_MAX ? cut + 1 + up : cut);
    });
    std::uint32_t* near = lists_->take(rows.size());
    const std::size_t n_near = find_between({ranks, rows.size()}, below, above, 0, near);
    vectorized([=, n = rows.size(), shift = column.shift, missing = column.missing_rank] {
      for (Rank& bin : std::span(ranks, n)) bin = std::min(bin << shift, missing);
    });
    for (const std::uint32_t i : std::span(near, n_near)) ranks[i] = column.codes[rows[i]];
  }

  /// Counted from the cut, the ranks on its left wrap around to lie above those on its right.
  template <class Isa>
  HORNBEAM_FLATTEN static Neighbours find_neighbours(std::size_t n_rows, const Rank* ranks,
                                                     Rank first_right) {
    Words<Isa> highest{};
    Words<Isa> below{};
    Words<Isa> above = ~below;
    Words<Isa> below_at{};
    Words<Isa> above_at{};
    for_each_lanes<Rank, Isa>(
        n_rows, [&, n = static_cast<Rank>(n_rows)](std::size_t first, const Words<Isa>& position)
                    HORNBEAM_FLATTEN {
                      Words<Isa> rank;
                      load_lanes(rank, ranks + first);
                      rank = position < n ? rank : ranks[0];
                      const Words<Isa> at = position < n ? position : 0;
                      highest = rank > highest ? rank : highest;
                      rank -= first_right;
                      below_at = rank > below ? at : below_at;
                      above_at = rank < above ? at : above_at;
                      below = rank > below ? rank : below;
                      above = rank < above ? rank : above;
                    });
    below_at = below == largest_lane(below) ? below_at : 0;
    above_at = above == smallest_lane(above) ? above_at : 0;
    return {largest_lane(below_at), largest_lane(above_at), largest_lane(highest)};
  }

  RowLists* lists_;
};

}  // namespace hornbeam::detail
