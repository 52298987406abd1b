// A second copy of a table's codes, for small nodes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>
#include "hornbeam/detail/support/with_constant.hpp"

#include "hornbeam/detail/ranks/column.hpp"
#include "hornbeam/detail/support/large_array.hpp"
#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam::detail {

inline constexpr std::size_t kBytesOfShortRow = 32;

/// All of a table's codes by row, where a row fits a vector. That many bytes of each can be read.
struct ShortRows {
  const std::byte* bytes = nullptr;  ///< Null if the table has no such rows.
  std::size_t stride = 0;

  const std::byte* operator[](RowIndex row) const { return bytes + (row * stride); }
};

/// A small node's rows lie far apart, so by column each code costs a cache line of its own. By row,
/// a whole subtree fits the cache.
class RowMajorCodes {
 public:
  /// Sets each column's `codes_by_row`. Categorical ones are left out: each tree recodes them.
  void copy(std::span<Column> columns, std::size_t n_rows, Job& job) {
    std::vector<Column*> copied;
    std::size_t row_bytes = 0;
    for (Column& column : columns) {
      column.codes_by_row = column.codes;
      if (column.is_categorical) continue;
      copied.push_back(&column);
      row_bytes += column.codes.stride;
    }
    const std::size_t size = n_rows * row_bytes;
    const bool are_short = copied.size() == columns.size() && row_bytes <= kBytesOfShortRow;
    if ((size <= kCacheBytes && !are_short) || size > kMostBytes) return;

    bytes_ = LargeArray(size + kBytesOfShortRow);
    if (are_short) short_rows_ = {bytes_.data(), row_bytes};
    if (size > kCacheBytes)
      most_rows_ = std::min(kCacheBytes / std::max<std::size_t>(row_bytes, 64), n_rows / 16);
    std::size_t offset = 0;
    for (Column* column : copied) {
      column->codes_by_row = {bytes_.data() + offset, static_cast<std::uint32_t>(row_bytes),
                              column->codes.mask};
      offset += column->codes.stride;
    }
    const std::size_t n_tasks = (n_rows + kRowsPerTask - 1) / kRowsPerTask;
    job.for_each(n_tasks, job.workers_for(n_tasks, static_cast<double>(size) / 2),
                 [&](auto task, auto) {
                   const auto first = static_cast<RowIndex>(task * kRowsPerTask);
                   copy_rows(copied, first, std::min(kRowsPerTask, n_rows - first), row_bytes);
                 });
  }

  [[nodiscard]] ShortRows short_rows() const { return short_rows_; }
  [[nodiscard]] std::size_t most_rows() const { return most_rows_; }

 private:
  static constexpr std::size_t kCacheBytes = std::size_t{1} << 20;
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;  ///< Memory matters more above.
  static constexpr std::size_t kRowsPerTask = 64;

  void copy_rows(std::span<Column* const> columns, RowIndex first, std::size_t n_rows,
                 std::size_t row_bytes) const {
    std::byte* to = bytes_.data() + (first * row_bytes);
    for (const Column* column : columns) {
      const std::byte* from = column->codes.address(first);
      __builtin_prefetch(from + 128);
      with_constant<1, 2, 3, 4>(column->codes.stride, [&](auto width) {
        for (std::size_t i = 0; i < n_rows; ++i) {
          std::memcpy(to + (i * row_bytes), from + (i * width), width);
        }
      });
      to += column->codes.stride;
    }
  }

  LargeArray bytes_;
  ShortRows short_rows_;
  std::size_t most_rows_ = 0;
};

}  // namespace hornbeam::detail
