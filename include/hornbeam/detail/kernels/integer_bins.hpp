// Histograms whose terms are integers.
//
// A row then costs one instruction for each feature, even where it follows another into the same
// bin, and sums subtract exactly.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "hornbeam/detail/kernels/histogram_kernel.hpp"

namespace hornbeam::detail {

/// A bin has a cell in each of several lines, and a row adds to one of them. Where leaves need
/// several rows, one more line counts those. `Derived` has `terms()`, whose call with a position
/// and a Cell sets the row's term and returns its line.
template <class Derived, class Cell>
class IntegerBins : public HistogramKernel {
 public:
  explicit IntegerBins(const TreeContext& context) : context_(&context) {}

  void reserve_bins(std::size_t n_bins) final {
    pitch_ = ((n_bins + (2 * kMostLanes)) & ~(kMostLanes - 1)) | kMostLanes;
    cells_.take(n_all_lines() * pitch_);
  }

  void clear_bins(std::size_t first, std::size_t end) final {
    assert(first <= end && end + kMostLanes <= pitch_);
    for (std::size_t i = 0; i < n_all_lines(); ++i) std::fill(line(i) + first, line(i) + end, 0);
  }

  void add_rows(const BinSources& sources) final {
    const auto add_all = [&](const auto& term_of, Cell* cells) {
      const auto read = [term_of, cells, pitch = pitch_](std::size_t position, Cell& term) {
        return cells + (term_of(position, term) * pitch);
      };
      add_by_sources<Cell>(rows_, sources, std::integral_constant<std::size_t, 1>{}, read,
                           [](Cell* cell, Cell term) { *cell += term; });
    };
    add_all(self().terms(), line(0) + sources.first_bin);
    const auto count_row = [](std::size_t, Cell& term) {
      term = 1;
      return std::size_t{0};
    };
    if (context_->counts_rows()) add_all(count_row, line(n_lines_) + sources.first_bin);
  }

  void add_listed_rows(std::span<const SortKey> keys) final {
    const auto term_of = self().terms();
    for (const SortKey key : keys) {
      Cell term;
      Cell* cells = line(term_of(position_of(key), term));
      assert(rank_of(key) < pitch_);
      cells[rank_of(key)] += term;
    }
    if (!context_->counts_rows()) return;
    for (const SortKey key : keys) ++line(n_lines_)[rank_of(key)];
  }

  void add_bins(std::size_t first, std::size_t end, std::size_t to) final {
    assert(end <= pitch_ && to < pitch_);
    vectorized([=, this] {
      for (std::size_t i = 0; i < n_all_lines(); ++i) line(i)[to] += sum(i, first, end);
    });
  }

  void count_rows(Histogram bins, std::uint32_t* counts) const final {
    // The low half of a cell that is not empty holds a weight or a count.
    vectorized([=, this, first_line = context_->counts_rows() ? n_lines_ : 0]<class Isa>(Isa) {
      using Counts =
          typename VectorOf<std::uint32_t, sizeof(std::uint32_t) * kLanesOf<Cell, Isa>>::Type;
      for (std::size_t bin = 0; bin <= bins.size; bin += kLanesOf<Cell, Isa>) {
        Lanes<Cell, Isa> any{};
        for (std::size_t i = first_line; i < n_all_lines(); ++i) {
          Lanes<Cell, Isa> cells;
          load_lanes(cells, line(i) + bins.first + bin);
          any |= cells;
        }
        store_lanes(counts + bin, __builtin_convertvector(any, Counts));
      }
    });
  }

 protected:
  void start_node(const Rows& rows, std::size_t n_lines) {
    rows_ = rows.indices();
    n_lines_ = n_lines;
  }

  [[nodiscard]] const TreeContext& context() const { return *context_; }
  [[nodiscard]] std::size_t n_rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t n_all_lines() const {
    return n_lines_ + (context_->counts_rows() ? 1 : 0);
  }
  [[nodiscard]] Cell* line(std::size_t index) const {
    assert(index < n_all_lines());
    return cells_.data() + (index * pitch_);
  }
  [[nodiscard]] Cell sum(std::size_t index, std::size_t first, std::size_t end) const {
    return std::accumulate(line(index) + first, line(index) + end, Cell{0});
  }

 private:
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  const TreeContext* context_;
  std::span<const RowIndex> rows_;
  std::size_t n_lines_ = 0;
  std::size_t pitch_ = 0;
  Scratch<Cell> cells_;
};

}  // namespace hornbeam::detail
