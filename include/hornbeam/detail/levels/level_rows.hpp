// Groups rows by their level of a categorical feature.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/ranks/column.hpp"
#include "hornbeam/detail/support/key_sort.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// Some rows of a tree, level after level. Those with a missing value are left out.
struct LevelRows {
  std::vector<Rank> levels;           ///< Those that occur, ascending.
  std::vector<std::uint32_t> starts;  ///< Of each level's rows, and then their end.
  std::vector<RowIndex> rows;

  [[nodiscard]] std::span<const RowIndex> of(std::size_t level) const {
    return std::span(rows).subspan(starts[level], starts[level + 1] - starts[level]);
  }
};

/// One thread's means of grouping rows.
class LevelGrouper {
 public:
  void group(const Rows& rows, const Column& column, LevelRows& grouped) {
    const std::span<SortKey> keys(keys_.take(rows.size()), rows.size());
    std::ranges::transform(rows.indices(), keys.begin(), [codes = column.codes](RowIndex row) {
      return make_key(codes[row], row);
    });
    sorter_.sort(keys, 0, column.missing_rank);

    grouped.levels.clear();
    grouped.starts.clear();
    auto end = keys.begin();
    while (end != keys.end() && rank_of(*end) != column.missing_rank) {
      const Rank level = grouped.levels.emplace_back(rank_of(*end));
      grouped.starts.push_back(static_cast<std::uint32_t>(end - keys.begin()));
      end = std::upper_bound(end, keys.end(), make_key(level, ~RowIndex{0}));
    }
    grouped.rows.resize(grouped.starts.emplace_back(end - keys.begin()));
    std::transform(keys.begin(), end, grouped.rows.begin(), position_of);
  }

  /// Keeps one of each row's copies, with the weight of all. `originals` is from RowCopies.
  void merge_copies(std::span<const RowIndex> originals, LevelRows& grouped,
                    std::vector<double>& weights) {
    kept_at_.resize(originals.size());
    std::uint32_t n_kept = 0;
    std::uint32_t next = 0;
    for (std::uint32_t& end : std::span(grouped.starts).subspan(1)) {
      for (; next < end; ++next) {
        const RowIndex original = originals[grouped.rows[next]];
        // An entry from an earlier call fails this test, so none needs clearing.
        std::uint32_t& at = kept_at_[original];
        if (at < n_kept && originals[grouped.rows[at]] == original) {
          weights[at] += weights[next];
        } else {
          at = n_kept++;
          grouped.rows[at] = grouped.rows[next];
          weights[at] = weights[next];
        }
      }
      end = n_kept;
    }
    grouped.rows.resize(n_kept);
    weights.resize(n_kept);
  }

 private:
  KeySorter sorter_;
  Scratch<SortKey> keys_;
  std::vector<std::uint32_t> kept_at_;  ///< By original.
};

}  // namespace hornbeam::detail
