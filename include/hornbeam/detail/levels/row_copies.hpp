// Finds the rows that are copies of others, as oversampling and joins leave them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/ranks/ranked_table.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// A column of up to so many levels is too coarse to be one of IDs.
inline constexpr std::uint32_t kMostFewLevels = 32;

/// Copies agree within their level without being evidence for it, so they must count once. Rows
/// are copies if they have the same features, and all rows with those features the same targets.
class RowCopies {
 public:
  RowCopies() = default;

  /// `may_hold_ids(feature)` marks the columns that could be dropped as IDs.
  template <class MayHoldIds>
  RowCopies(const RankedTable& table, const Targets& targets, const MayHoldIds& may_hold_ids,
            Job& job)
      : table_(&table) {
    std::vector<HashedRow> hashed(targets.n_rows());
    const auto add_columns = [&](bool of_ids) {
      for (std::size_t feature = 0; feature < table.columns().size(); ++feature) {
        if (may_hold_ids(feature) != of_ids) continue;
        const Column& column = table.columns()[feature];
        for (RowIndex row = 0; row < hashed.size(); ++row) {
          hashed[row] = {Random(hashed[row].first + column.codes[row]).next(), row};
        }
        job.checkpoint();
      }
    };
    add_columns(false);
    std::vector<HashedRow> without_ids = hashed;
    add_columns(true);
    n_distinct_ = sort_and_count(hashed);
    if (n_distinct_ == hashed.size()) return;
    other_columns_suffice_ = 10 * sort_and_count(without_ids) >= 9 * n_distinct_;

    for (auto first = hashed.begin(); first != hashed.end();) {
      const auto end = std::find_if(
          first, hashed.end(), [first](const auto& other) { return other.first != first->first; });
      const std::span alike(std::exchange(first, end), end);
      if (alike.size() == 1 || !have_same_targets(targets, alike)) continue;
      if (originals_.empty()) {
        originals_.resize(hashed.size());
        std::iota(originals_.begin(), originals_.end(), RowIndex{0});
      }
      for (const auto& [hash, row] : alike) originals_[row] = alike.front().second;
    }
  }

  /// For each row, the first of its copies. It is empty if there are none, or if a level's rows may
  /// be alike only because the table has little else to tell them apart by.
  [[nodiscard]] std::span<const RowIndex> originals(std::size_t feature) const {
    constexpr std::size_t kFewestRowsPerLevel = 4;
    if (originals_.empty()) return {};
    const std::size_t n_levels = table_->columns()[feature].missing_rank;
    const bool are_copies = other_columns_suffice_ || n_distinct_ >= kFewestRowsPerLevel * n_levels;
    return are_copies ? originals_ : std::span<const RowIndex>();
  }

 private:
  using HashedRow = std::pair<std::uint64_t, RowIndex>;

  /// Returns the count of distinct hashes.
  static std::size_t sort_and_count(std::span<HashedRow> rows) {
    std::ranges::sort(rows);
    std::size_t count = 1;
    for (std::size_t i = 1; i < rows.size(); ++i)
      count += rows[i].first != rows[i - 1].first ? 1 : 0;
    return count;
  }

  static bool have_same_targets(const Targets& targets, std::span<const HashedRow> rows) {
    const auto agree_in = [&](std::span<const double> table, std::size_t width) {
      return std::ranges::all_of(rows, [&](const auto& row) {
        return std::ranges::equal(table.subspan(row.second * width, width),
                                  table.subspan(rows.front().second * width, width));
      });
    };
    return agree_in(targets.y, targets.n_outputs) &&
           agree_in(targets.side_data, targets.n_side_columns());
  }

  const RankedTable* table_ = nullptr;
  std::size_t n_distinct_ = 0;
  bool other_columns_suffice_ = false;  ///< They tell the distinct rows apart without any IDs.
  std::vector<RowIndex> originals_;
};

}  // namespace hornbeam::detail
