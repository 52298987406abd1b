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

  RowCopies(const RankedTable& table, const Targets& targets, Job& job) : table_(&table) {
    std::vector<std::pair<std::uint64_t, RowIndex>> hashed(targets.n_rows());
    for (const Column& column : table.columns()) {
      for (RowIndex row = 0; row < hashed.size(); ++row) {
        hashed[row] = {Random(hashed[row].first + column.codes[row]).next(), row};
      }
      n_combinations_ = std::min(n_combinations_ * n_values(column), kPlenty);
      job.checkpoint();
    }
    std::ranges::sort(hashed);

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

  /// For each row, the first of its copies. It is empty if there are none, or if the features
  /// besides this one take so few values that rows of one level often agree by chance.
  [[nodiscard]] std::span<const RowIndex> originals(std::size_t feature) const {
    if (originals_.empty()) return {};
    const double n_others = n_combinations_ / n_values(table_->columns()[feature]);
    return n_others >= kFewestCombinations ? originals_ : std::span<const RowIndex>();
  }

 private:
  static constexpr double kFewestCombinations = 16;
  static constexpr double kPlenty = 1e30;

  static double n_values(const Column& column) { return std::max(column.missing_rank, Rank{1}); }

  template <class HashedRows>
  static bool have_same_targets(const Targets& targets, const HashedRows& rows) {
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
  double n_combinations_ = 1;
  std::vector<RowIndex> originals_;
};

}  // namespace hornbeam::detail
