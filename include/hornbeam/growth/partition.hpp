// Moves a node's rows to the two sides of its split.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "hornbeam/data/sample.hpp"
#include "hornbeam/splitters/split_record.hpp"
#include "hornbeam/support/key_sort.hpp"
#include "hornbeam/support/math.hpp"
#include "hornbeam/support/scratch.hpp"

namespace hornbeam {

struct Partition {
  std::size_t n_left = 0;
  double threshold = 0;
  bool has_gaps = false;
};

/// Keeps each side's rows in ascending order, which fixes the order of every sum and keeps reads of
/// the columns moving forward.
class Partitioner {
 public:
  Partition apply(Sample& sample, const Rows& node, const SplitRecord& split) {
    const Partition result = split.last_left_rank
                                 ? by_rank(sample, node, split, *split.last_left_rank)
                                 : by_value(sample, node, split);
    sample.note_moved(node);
    return result;
  }

 private:
  Partition by_rank(Sample& sample, const Rows& node, const SplitRecord& split, Rank last_left) {
    const Column& column = sample.column(split.feature);
    const Rank gap = column.gap_rank;
    const Rank gap_if_left = split.missing_left ? gap : std::numeric_limits<Rank>::max();

    // The rows whose values are next to the cut. Subtracting the first key on the right wraps those
    // on the left round to the top, so a minimum and a maximum find both.
    const SortKey first_right = make_key(last_left + 1, 0);
    SortKey above = std::numeric_limits<SortKey>::max();
    SortKey below = 0;
    bool has_gaps = false;
    const auto goes_left = [&](RowIndex row, Rank rank) {
      above = std::min(above, make_key(rank, row) - first_right);
      below = std::max(below, make_key(rank, row) - first_right);
      has_gaps |= rank == gap;
      return (rank <= last_left) | (rank == gap_if_left);
    };

    std::size_t n_left = 0;
    if (sample.is_sparse()) {
      Rank* ranks = ranks_.take(node.size());
      sample.gather_ranks(node, split.feature, ranks);
      n_left =
          move_rows(sample.writable(node), [&](RowIndex row) { return goes_left(row, *ranks++); });
    } else {
      n_left = move_rows(sample.writable(node), [&, codes = column.codes](RowIndex row) {
        return goes_left(row, codes[row]);
      });
    }
    if (rank_of(above + first_right) == gap) return {n_left, kInfinity, true};
    const double low = sample.value(position_of(below), split.feature);
    const double high = sample.value(position_of(above), split.feature);
    return {n_left, threshold_between(low + 0.0, high), has_gaps};
  }

  Partition by_value(Sample& sample, const Rows& node, const SplitRecord& split) {
    const double* values = values_.take(node.size());
    sample.gather_values(node, split.feature, values_.data());
    bool has_gaps = false;
    const std::size_t n_left = move_rows(sample.writable(node), [&, split](RowIndex) {
      has_gaps |= std::isnan(*values);
      return split.sends_left(*values++);
    });
    return {n_left, split.threshold, has_gaps};
  }

  /// Writes each row to both sides, and advances one of them: there is no branch to miss.
  template <class GoesLeft>
  [[gnu::always_inline]] std::size_t move_rows(std::span<RowIndex> rows,
                                               const GoesLeft& goes_left) {
    RowIndex* right = spare_.take(rows.size());
    std::size_t n_left = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const RowIndex row = rows[i];
      rows[n_left] = right[i - n_left] = row;
      n_left += static_cast<std::size_t>(goes_left(row));
    }
    std::copy_n(right, rows.size() - n_left, rows.data() + n_left);
    return n_left;
  }

  Scratch<RowIndex> spare_;
  Scratch<Rank> ranks_;
  Scratch<double> values_;
};

}  // namespace hornbeam
