// Finds the rows that are copies of others, as oversampling and joins leave them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/ranks/ranked_table.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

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
    std::vector<std::uint64_t> hashes(targets.n_rows());
    const auto add_columns = [&, X = *table.source().dense()](bool of_ids) {
      for_each_row_block(job, hashes.size(), 512, 1, [&](RowRange rows, std::size_t /*worker*/) {
        for (std::size_t feature = 0; feature < X.n_features(); ++feature) {
          if (may_hold_ids(feature) != of_ids) continue;
          for (std::size_t row = rows.first; row < rows.first + rows.size; ++row) {
            const double value = X(row, feature) + 0.0;  // Adding zero turns -0 into 0.
            const auto bits = std::bit_cast<std::uint64_t>(std::isnan(value) ? kNaN : value);
            hashes[row] = Random(hashes[row] + bits).next();
          }
        }
      });
      return find_originals(hashes);
    };
    const std::size_t n_without_ids = add_columns(false);
    n_distinct_ = add_columns(true);
    other_columns_suffice_ = 10 * n_without_ids >= 9 * n_distinct_;

    std::vector<bool> agree(hashes.size(), true);
    const auto compare = [&](std::span<const double> all, std::size_t n) {
      for (std::size_t row = 0; const std::size_t first : originals_) {
        const std::span own = all.subspan(row++ * n, n);
        if (!std::ranges::equal(own, all.subspan(first * n, n))) agree[first] = false;
      }
    };
    compare(targets.y, targets.n_outputs);
    compare(targets.side_data, targets.n_side_columns());
    bool has_copies = false;
    for (RowIndex row = 0; row < hashes.size(); ++row) {
      if (!agree[originals_[row]]) originals_[row] = row;
      has_copies |= originals_[row] != row;
    }
    if (!has_copies) originals_ = std::vector<RowIndex>();
  }

  /// For each row, the first of its copies. It is empty if there are none, or if the levels are
  /// few, or if a level's rows may be alike only because little else can tell them apart.
  [[nodiscard]] std::span<const RowIndex> originals(std::size_t feature) const {
    constexpr std::size_t kFewestRowsPerLevel = 4;
    if (originals_.empty()) return {};
    const std::size_t n_levels = table_->columns()[feature].missing_rank;
    const bool are_copies = other_columns_suffice_ || n_distinct_ >= kFewestRowsPerLevel * n_levels;
    return are_copies && n_levels > kMostFewLevels ? originals_ : std::span<const RowIndex>();
  }

 private:
  /// Notes for each row the first with its hash, and returns the count of distinct hashes.
  std::size_t find_originals(std::span<const std::uint64_t> hashes) {
    constexpr RowIndex kVacant = ~RowIndex{0};
    std::vector<RowIndex> firsts(std::bit_ceil(3 * hashes.size()), kVacant);
    const std::size_t mask = firsts.size() - 1;
    originals_.resize(hashes.size());
    for (RowIndex row = 0; row < hashes.size(); ++row) {
      std::size_t at = hashes[row] & mask;
      while (firsts[at] != kVacant && hashes[firsts[at]] != hashes[row]) at = (at + 1) & mask;
      originals_[row] = firsts[at] = std::min(firsts[at], row);
    }
    return firsts.size() - static_cast<std::size_t>(std::ranges::count(firsts, kVacant));
  }

  const RankedTable* table_ = nullptr;
  std::size_t n_distinct_ = 0;
  bool other_columns_suffice_ = false;  ///< They tell the distinct rows apart without any IDs.
  std::vector<RowIndex> originals_;
};

}  // namespace hornbeam::detail
