// Sums a node's rows by rank, without sorting them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "hornbeam/detail/splitters/scans/items.hpp"
#include "hornbeam/detail/splitters/scans/node_ranks.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

class Histogram {
 public:
  /// Has a bin for every rank of a column, and so needs no look at the node's ranks beforehand.
  /// Unless `counts_rows`, each bin claims to hold one.
  template <class Terms>
  SortedBins fill(CodeView column, std::size_t n_ranks, std::span<const RowIndex> rows, Terms terms,
                  bool counts_rows) {
    column.with_reader([&](auto codes) {
      add_rows<false>(rows.size(), n_ranks, terms,
                      [codes, row = rows.data()](std::size_t i) { return codes[row[i]]; });
    });
    const auto rank_of_bin = [](Rank bin) { return bin; };
    if (!counts_rows) {
      return list_filled(n_ranks, rank_of_bin, [sums = sums(), terms](std::size_t bin) {
        return static_cast<std::uint32_t>(has_weight(terms, sums + (bin * terms.width())));
      });
    }
    std::uint32_t* counts = counts_.take(n_ranks);
    std::fill_n(counts, n_ranks, 0);
    for (const RowIndex row : rows) ++counts[column[row]];
    return list_filled(n_ranks, rank_of_bin, [counts](std::size_t bin) { return counts[bin]; });
  }

  /// Spans the node's ranks, `2^shift` to a bin. The missing values get the last bin to themselves.
  template <class Terms>
  SortedBins fill(NodeRanks& ranks, unsigned shift, Terms terms) {
    const Rank lowest = ranks.lowest();
    const auto n_value_bins = static_cast<Rank>(((ranks.span() - 1) >> shift) + 1);
    ranks.rank_missing_as(lowest + (n_value_bins << shift));
    const std::size_t n_missing_bins = ranks.n_missing() > 0 ? 1 : 0;
    add_rows<true>(
        ranks.all().size(), n_value_bins + n_missing_bins, terms,
        [=, all = ranks.all().data()](std::size_t i) { return (all[i] - lowest) >> shift; });
    const SortedBins filled = list_filled(
        n_value_bins + n_missing_bins, [=](Rank bin) { return lowest + ((bin + 1) << shift) - 1; },
        [counts = counts_.data()](std::size_t bin) { return counts[bin]; });
    bins_[filled.size - 1 - n_missing_bins].rank = ranks.highest();
    return filled;
  }

  /// Bin b's sums start at `b * width`.
  [[nodiscard]] const double* sums() const { return sums_.data(); }

 private:
  static constexpr std::size_t kRowsPerCopiedNumber = 8;

  /// Adding to a bin waits for the last addition to it, so with few bins rows take turns at copies.
  template <bool CountsRows, class Terms, class BinOf>
  [[gnu::noinline]] void add_rows(std::size_t n_rows, std::size_t n_bins, Terms terms,
                                  BinOf bin_of) {
    const std::size_t size = n_bins * terms.width();
    const bool has_copies = n_rows >= kRowsPerCopiedNumber * size;
    const std::size_t n_copies = has_copies ? 4 : 1;
    double* sums = sums_.take(n_copies * size);
    std::uint32_t* counts = counts_.take(n_copies * n_bins);
    std::fill_n(sums, n_copies * size, 0.0);
    if (CountsRows) std::fill_n(counts, n_copies * n_bins, 0);

    const auto add = [=](std::size_t row, std::size_t copy) {
      const std::size_t bin = bin_of(row);
      terms.add_to(std::assume_aligned<sizeof(Pair)>(sums + (copy * size) + (bin * terms.width())),
                   row);
      if (CountsRows) ++(counts + (copy * n_bins))[bin];
    };
    std::size_t row = 0;
    if (has_copies) {
      for (; row + 4 <= n_rows; row += 4) {
#pragma GCC unroll 4
        for (std::size_t copy = 0; copy < 4; ++copy) add(row + copy, copy);
      }
      merge_copies(sums, size);
      if (CountsRows) merge_copies(counts, n_bins);
    }
#pragma GCC unroll 2
    for (; row < n_rows; ++row) add(row, 0);
  }

  template <class T>
  static void merge_copies(T* copies, std::size_t size) {
    HORNBEAM_INDEPENDENT_LOOP
    for (std::size_t i = 0; i < size; ++i) {
      copies[i] += copies[size + i] + copies[(2 * size) + i] + copies[(3 * size) + i];
    }
  }

  template <class Terms>
  static bool has_weight(Terms terms, const double* sums) {
    using Bits = Lanes<std::uint64_t, Baseline>;
    Bits any{};
    for (std::size_t k = 0; k < terms.width(); k += 2)
      any |= std::bit_cast<Bits>(load_pair(sums + k));
    return (any[0] | any[1]) != 0;
  }

  template <class HighestRankOf, class CountOf>
  SortedBins list_filled(std::size_t n_bins, HighestRankOf highest_rank_of, CountOf count_of) {
    Bin* const first = bins_.take(n_bins);
    Bin* next = first;
    for (std::uint32_t bin = 0; bin < n_bins; ++bin) {
      const std::uint32_t n_rows = count_of(bin);
      *next = {highest_rank_of(bin), bin, n_rows};
      next += static_cast<std::size_t>(n_rows > 0);
    }
    return {first, static_cast<std::size_t>(next - first)};
  }

  Scratch<double> sums_;
  Scratch<std::uint32_t> counts_;
  Scratch<Bin> bins_;
};

}  // namespace hornbeam::detail
