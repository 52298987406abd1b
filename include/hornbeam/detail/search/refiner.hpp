// Tries the cuts inside the bins of a coarse histogram.
//
// The rows of the bins that could win get a bin for each rank, in a finer histogram that merges all
// the other bins. Where most of those ranks don't occur, the rows are sorted to find the ones that
// do.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/search/histogram_cuts.hpp"
#include "hornbeam/detail/splitters/rank_range.hpp"

namespace hornbeam::detail {

/// How one feature's ranks in a node go into bins: from `lowest` on, 2^`shift` to each.
struct Binning {
  std::uint32_t feature = 0;
  CandidateId trial = 0;
  Histogram bins{};
  Rank lowest = 0;
  Rank end = 0;  ///< Past the highest rank of a value.
  unsigned shift = 0;
  /// Each row's bin among the kernel's, unless they are the table's own.
  std::uint32_t* of_position = nullptr;

  [[nodiscard]] std::uint32_t bin_of(Rank rank) const { return (rank - lowest) >> shift; }
  [[nodiscard]] Rank last_rank_of(std::uint32_t bin) const {
    return std::min(lowest + ((bin + 1) << shift), end) - 1;
  }
};

class Refiner {
 public:
  /// A finer histogram ends with the coarse bin in which it passes this many rows.
  static constexpr std::size_t kMostRowsAtOnce = 2048;

  static std::size_t most_bins(const Binning& coarse, std::size_t n_rows) {
    const std::size_t in_one_bin = std::min(std::size_t{1} << coarse.shift, n_rows);
    return kMostRowsAtOnce + in_one_bin + coarse.bins.size + 2;
  }

  /// Refines the bins whose bound reaches the floor. The kernel's bins from `first_free` on are
  /// spare, and `positions` has room for the node's. Returns false, and does nothing, if the
  /// table's bins leave so many rows to be sorted that finer ones of the node's own would pay.
  bool refine(HistogramKernel& kernel, HistogramCuts& cuts, const Sample& sample, const Rows& node,
              const Binning& coarse, const double* bounds, double floor, std::uint32_t first_free,
              std::uint32_t* positions) {
    Span span{0, coarse.bins.size - 1};
    while (span.first < span.last && bounds[span.first] < floor) ++span.first;
    while (span.first < span.last && bounds[span.last] < floor) --span.last;
    const Rank lowest = coarse.lowest + (span.first << coarse.shift);
    const Rank highest = coarse.last_rank_of(span.last);
    if (coarse.of_position == nullptr && highest - lowest >= kMostRowsAtOnce &&
        are_many_open(kernel, coarse.bins, bounds, floor))
      return false;
    const std::size_t n_between = find_rows(sample, node, coarse, span, positions);
    const CodeView codes = sample.codes(node, coarse.feature);
    const RowIndex* rows = node.indices().data();

    if (highest - lowest < std::min(kMostRowsAtOnce, (8 * n_between / kernel.n_numbers()) + 32)) {
      const std::span<SortKey> keys(keys_.take(n_between), n_between);
      const Histogram fine{first_free, highest - lowest + 3};
      for (std::size_t i = 0; i < keys.size(); ++i)
        keys[i] = make_key(codes[rows[positions[i]]] - lowest + first_free + 1, positions[i]);
      kernel.clear_bins(fine.first, fine.missing() + 1);
      kernel.add_bins(coarse.bins.first, coarse.bins.first + span.first, fine.first);
      kernel.add_bins(coarse.bins.first + span.last + 1, coarse.bins.missing(), fine.missing() - 1);
      kernel.add_bins(coarse.bins.missing(), coarse.bins.missing() + 1, fine.missing());
      kernel.add_listed_rows(keys);
      cuts.offer(fine, coarse.trial, [=, size = fine.size, end = coarse.end](std::uint32_t bin) {
        return bin + 1 == size ? end - 1 : lowest + bin - 1;
      });
      return true;
    }
    // The bins between two that could win may be many, and a rank may cost a cache miss.
    std::size_t n_kept = 0;
    const std::uint8_t* table_bins = sample.column(coarse.feature).bins;
    for (const std::uint32_t position : std::span(positions, n_between)) {
      positions[n_kept] = position;
      n_kept += bounds[coarse.of_position == nullptr
                           ? table_bins[rows[position]]
                           : coarse.of_position[position] - coarse.bins.first] >= floor
                    ? 1
                    : 0;
    }
    std::span<SortKey> keys(keys_.take(n_kept), n_kept);
    for (std::size_t i = 0; i < n_kept; ++i)
      keys[i] = make_key(codes[rows[positions[i]]], positions[i]);
    sorter_.sort(keys, lowest, highest);
    while (!keys.empty()) {
      const Rank last = coarse.last_rank_of(
          coarse.bin_of(rank_of(keys[std::min(kMostRowsAtOnce, keys.size()) - 1])));
      const auto size = static_cast<std::size_t>(std::ranges::upper_bound(keys, last, {}, rank_of) -
                                                 keys.begin());
      const Histogram fine = fill(kernel, coarse, keys.first(size), first_free);
      cuts.offer(fine, coarse.trial,
                 [ranks = last_ranks_.data()](std::uint32_t bin) { return ranks[bin]; });
      keys = keys.subspan(size);
    }
    return true;
  }

 private:
  struct Span {
    std::uint32_t first;
    std::uint32_t last;
  };

  /// Whether a good share of the bins that have rows reach the floor.
  bool are_many_open(const HistogramKernel& kernel, Histogram bins, const double* bounds,
                     double floor) {
    std::uint32_t* counts = gathered_.take(bins.size + 1 + kMostLanes);
    kernel.count_rows(bins, counts);
    std::size_t n_used = 0;
    std::size_t n_open = 0;
    for (std::size_t bin = 0; bin < bins.size; ++bin) {
      n_used += counts[bin] > 0 ? 1 : 0;
      n_open += counts[bin] > 0 && bounds[bin] >= floor ? 1 : 0;
    }
    return 8 * n_open > n_used;
  }

  /// Lists the positions of the rows in some bins, and returns their count.
  std::size_t find_rows(const Sample& sample, const Rows& node, const Binning& coarse, Span span,
                        std::uint32_t* positions) {
    if (coarse.of_position != nullptr) {
      return find_between({coarse.of_position, node.size()}, coarse.bins.first + span.first,
                          coarse.bins.first + span.last, 0, positions);
    }
    std::uint32_t* bins = gathered_.take(kRowsAtOnce + kMostLanes);
    std::size_t size = 0;
    for (std::uint32_t start = 0; start < node.size(); start += kRowsAtOnce) {
      const auto rows =
          node.indices().subspan(start, std::min<std::size_t>(kRowsAtOnce, node.size() - start));
      sample.column(coarse.feature).bin_codes().gather(rows, bins);
      size += find_between({bins, rows.size()}, span.first, span.last, start, positions + size);
    }
    return size;
  }

  /// Replaces the keys' ranks by their fine bins, and fills those.
  Histogram fill(HistogramKernel& kernel, const Binning& coarse, std::span<SortKey> keys,
                 std::uint32_t first) {
    const std::size_t n_spanned =
        coarse.bin_of(rank_of(keys.back())) - coarse.bin_of(rank_of(keys.front()));
    const std::size_t most = std::min(keys.size() + n_spanned + 3, most_bins(coarse, keys.size()));
    kernel.clear_bins(first, first + most);
    Rank* last_ranks = last_ranks_.take(most);
    std::uint32_t size = 0;
    std::uint32_t next_coarse = 0;
    const auto merge_up_to = [&](std::uint32_t end) {
      if (end == next_coarse) return;
      kernel.add_bins(coarse.bins.first + next_coarse, coarse.bins.first + end, first + size);
      last_ranks[size++] = coarse.last_rank_of(end - 1);
    };
    for (auto key = keys.begin(); key != keys.end();) {
      const std::uint32_t bin = coarse.bin_of(rank_of(*key));
      merge_up_to(bin);
      next_coarse = bin + 1;
      Rank previous = rank_of(*key);
      for (const Rank last = coarse.last_rank_of(bin); key != keys.end() && rank_of(*key) <= last;
           ++key) {
        const SortKey own = *key;
        size += rank_of(own) != previous ? 1 : 0;
        last_ranks[size] = previous = rank_of(own);
        *key = make_key(first + size, position_of(own));
      }
      ++size;
    }
    merge_up_to(coarse.bins.size);
    kernel.add_bins(coarse.bins.missing(), coarse.bins.missing() + 1, first + size);
    assert(size < most);
    kernel.add_listed_rows(keys);
    return {first, size};
  }

  static constexpr std::uint32_t kRowsAtOnce = 4096;

  KeySorter sorter_;
  Scratch<SortKey> keys_;
  Scratch<std::uint32_t> gathered_;
  Scratch<Rank> last_ranks_;
};

}  // namespace hornbeam::detail
