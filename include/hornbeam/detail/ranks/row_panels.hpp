// Stores a table's codes row by row.
//
// A small node's rows lie far apart, so by column each of its codes costs a cache line. By row, one
// line holds many features, and a whole subtree fits the cache. Large nodes read columns of bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/ranks/column.hpp"
#include "hornbeam/detail/support/large_array.hpp"
#include "hornbeam/detail/support/with_constant.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"

namespace hornbeam::detail {

/// Panels are made one at a time, and take memory only then. A row of one has a cache line, or a
/// byte for each feature if that is more, which is all that ever stands twice in memory.
class RowPanels {
 public:
  /// Moves the numeric columns out of `storage`. Categorical ones stay, as each tree recodes them.
  void take(std::span<Column> columns, std::span<Codes> storage, std::size_t n_rows, Job& job) {
    std::vector<Panel> panels;
    for (std::size_t feature = 0; feature < columns.size(); ++feature) {
      const Column& column = columns[feature];
      if (column.is_categorical || column.codes.bytes == nullptr) continue;
      const std::size_t width = column.codes.stride;
      if (panels.empty() || panels.back().n_bytes + width > std::max(kCacheLine, columns.size()))
        panels.emplace_back();
      panels.back().features.push_back(feature);
      panels.back().n_bytes += width;
    }
    // One block for all, which can then lie in huge pages: each panel's rows, and then its bins.
    const std::size_t pitch = (((n_rows / kCacheLine) | 1) + 2) * kCacheLine;
    std::size_t size = 0;
    for (const Panel& panel : panels) size += (panel.stride() + panel.features.size()) * pitch;
    bytes_ = LargeArray(size);
    std::byte* next = bytes_.data();
    for (const Panel& panel : panels) {
      std::byte* rows = std::exchange(next, next + (panel.stride() * pitch));
      const std::size_t n_workers = job.workers_for(n_rows, static_cast<double>(next - rows) / 4);
      for_each_row_block(job, n_rows, kRowsPerTask, n_workers,
                         [&](RowRange range, auto) { copy_rows(panel, columns, range, rows); });
      job.for_each(panel.features.size(), n_workers, [&](std::size_t i, auto) {
        write_bins(columns[panel.features[i]], n_rows, next + (i * pitch));
        storage[panel.features[i]] = Codes();
      });
      next += panel.features.size() * pitch;
      for (const std::size_t feature : panel.features) {
        CodeView& codes = columns[feature].codes;
        codes.bytes = std::exchange(rows, rows + codes.stride);
        codes.stride = static_cast<std::uint32_t>(panel.stride());
      }
    }
  }

 private:
  static constexpr std::size_t kCacheLine = 64;
  static constexpr std::size_t kRowsPerTask = 256;

  struct Panel {
    std::vector<std::size_t> features;
    std::size_t n_bytes = 0;  ///< Of a row.

    /// A little padding keeps a short row within one line, and spreads long ones over the cache.
    [[nodiscard]] std::size_t stride() const {
      if (n_bytes > kCacheLine) return n_bytes + (n_bytes % 128 == 0 ? kCacheLine : 0);
      return 4 * n_bytes >= 3 * std::bit_ceil(n_bytes) ? std::bit_ceil(n_bytes) : n_bytes;
    }
  };

  static void copy_rows(const Panel& panel, std::span<const Column> columns, RowRange range,
                        std::byte* rows) {
    const std::size_t stride = panel.stride();
    std::byte* to = rows + (range.first * stride);
    for (const std::size_t feature : panel.features) {
      const CodeView codes = columns[feature].codes;
      const std::byte* from = codes.address(static_cast<RowIndex>(range.first));
      const std::size_t size = range.size * codes.stride;
      for (std::size_t i = 0; i < size; i += kCacheLine) __builtin_prefetch(from + size + i);
      with_constant<1, 2, 3, 4>(codes.stride, [=, n_rows = range.size](auto n) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < n_rows; ++i) std::memcpy(to + (i * stride), from + (i * n), n);
      });
      to += codes.stride;
    }
  }

  static void write_bins(Column& column, std::size_t n_rows, std::byte* __restrict bins) {
    column.bins = reinterpret_cast<const std::uint8_t*>(bins);
    if (column.codes.stride == 1) {
      std::memcpy(bins, column.codes.bytes, n_rows);
      return;
    }
    const Rank missing = column.missing_rank;
    column.shift = static_cast<unsigned>(std::bit_width((missing - 1) / UINT8_MAX));
#pragma GCC unroll 4
    for (RowIndex row = 0; row < n_rows; ++row) {
      const Rank rank = column.codes[row];
      bins[row] = static_cast<std::byte>(rank < missing ? rank >> column.shift : column.n_bins());
    }
  }

  LargeArray bytes_;
};

}  // namespace hornbeam::detail
