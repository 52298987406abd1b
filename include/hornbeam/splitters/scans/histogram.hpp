// Sums a node's rows by rank, without sorting them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/splitters/scans/items.hpp"
#include "hornbeam/splitters/scans/node_ranks.hpp"
#include "hornbeam/splitters/totals/terms.hpp"
#include "hornbeam/support/scratch.hpp"

namespace hornbeam {

class Histogram {
 public:
  /// Each bin takes `2^shift` ranks. The gaps get the last bin to themselves.
  template <class Terms>
  SortedBins fill(NodeRanks& ranks, unsigned shift, Terms terms) {
    const auto n_value_bins = static_cast<Rank>(((ranks.span() - 1) >> shift) + 1);
    ranks.rank_gaps_as(ranks.lowest() + (n_value_bins << shift));
    const std::size_t n_bins = n_value_bins + (ranks.n_gaps() > 0 ? 1 : 0);

    // Adding to a bin waits for the last addition to it, so with few bins rows take turns at
    // copies.
    if (ranks.all().size() >= kRowsPerCopiedNumber * n_bins * terms.width()) {
      add_rows<4>(ranks, shift, n_bins, terms);
    } else {
      add_rows<1>(ranks, shift, n_bins, terms);
    }
    return list_filled(ranks, shift, n_bins);
  }

  /// Bin b's sums start at `b * width`.
  [[nodiscard]] const double* sums() const { return sums_.data(); }

 private:
  static constexpr std::size_t kRowsPerCopiedNumber = 8;

  template <std::size_t Copies, class Terms>
  void add_rows(const NodeRanks& node, unsigned shift, std::size_t n_bins, Terms terms) {
    const std::size_t width = terms.width();
    double* sums = sums_.take(Copies * n_bins * width);
    std::uint32_t* counts = counts_.take(Copies * n_bins);
    std::fill_n(sums, Copies * n_bins * width, 0.0);
    std::fill_n(counts, Copies * n_bins, 0);

    vectorized([=, ranks = node.all(), lowest = node.lowest()] {
      const auto add = [&](std::size_t row, std::size_t copy) {
        const std::size_t bin = (copy * n_bins) + ((ranks[row] - lowest) >> shift);
        terms.add_to(sums + (bin * terms.width()), row);
        ++counts[bin];
      };
      std::size_t row = 0;
      for (; row + Copies <= ranks.size(); row += Copies) {
        for (std::size_t copy = 0; copy < Copies; ++copy) add(row + copy, copy);
      }
      for (; row < ranks.size(); ++row) add(row, 0);

      const std::size_t size = n_bins * terms.width();
      for (std::size_t copy = 1; copy < Copies; ++copy) {
        for (std::size_t i = 0; i < size; ++i) sums[i] += sums[(copy * size) + i];
        for (std::size_t i = 0; i < n_bins; ++i) counts[i] += counts[(copy * n_bins) + i];
      }
    });
  }

  SortedBins list_filled(const NodeRanks& ranks, unsigned shift, std::size_t n_bins) {
    Bin* bins = bins_.take(n_bins);
    const std::uint32_t* counts = counts_.data();
    const Rank before_lowest = ranks.lowest() - 1;
    std::size_t size = 0;
    for (std::uint32_t bin = 0; bin < n_bins; ++bin) {
      const std::uint32_t n_rows = counts[bin];
      bins[size] = {before_lowest + ((bin + 1) << shift), bin, n_rows};
      size += n_rows > 0 ? 1 : 0;
    }
    bins[size - (ranks.n_gaps() > 0 ? 2 : 1)].rank = ranks.highest();
    return {bins, size};
  }

  Scratch<double> sums_;
  Scratch<std::uint32_t> counts_;
  Scratch<Bin> bins_;
};

}  // namespace hornbeam
