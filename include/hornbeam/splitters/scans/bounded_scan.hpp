// The exact scan that sorts almost nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/splitters/scans/cut_proposer.hpp"
#include "hornbeam/splitters/scans/histogram.hpp"
#include "hornbeam/splitters/scans/marked_bins.hpp"
#include "hornbeam/splitters/totals/judge.hpp"

namespace hornbeam {

/// For a convex score of two sums. A coarse histogram gives the cuts between its bins. A cut inside
/// a bin has left sums within a box that the bin's positive and negative parts span, and a convex
/// function is largest at a corner. Only bins with a corner that could win are sorted and scanned.
template <class Source>
class BoundedScan {
 public:
  void scan(NodeRanks& ranks, DenseTerms<2> terms, CandidateId trial, const Source& source,
            Judge<Source>& judge, CutProposer<Judge<Source>>& proposer) {
    const unsigned shift = shift_for(ranks);
    SortedBins bins{};
    if constexpr (Source::kIsSigned) {
      bins = histogram_.fill(ranks, shift, WithMagnitudes{terms});
    } else {
      bins = histogram_.fill(ranks, shift, terms);
    }
    const std::size_t n_gap_bins = ranks.n_gaps() > 0 ? 1 : 0;
    proposer.propose_with_gaps(bins, bin_terms(), n_gap_bins, ranks.n_gaps(), trial);
    if (shift == 0) return;

    const Pass pass{ranks, terms, shift, source, judge, proposer};
    bins.size -= n_gap_bins;
    if (n_gap_bins == 0) return refine(pass, bins, {}, {}, trial);
    const Margin gaps{bin_terms().at(bins.index(bins.size)), ranks.n_gaps()};
    refine(pass, bins, {}, gaps, trial);
    refine(pass, bins, gaps, {}, trial | kGapsLeft);
  }

 private:
  static constexpr std::size_t kBinWidth = Source::kIsSigned ? 4 : 2;

  /// Without negative terms, two corners of a box are the cuts at the bin's ends.
  static constexpr std::size_t kCorners = Source::kIsSigned ? 4 : 2;

  /// A row's terms, and then their absolute values.
  struct WithMagnitudes {
    DenseTerms<2> terms;

    static constexpr std::size_t width() { return 4; }
    void add_to(double* sums, std::size_t row) const {
      using Bits = Lanes<std::uint64_t, Baseline>;
      const Pair pair = load_pair(terms.at(row));
      const auto magnitudes = std::bit_cast<Pair>(std::bit_cast<Bits>(pair) & (~0ULL >> 1));
      store_lanes(sums, load_pair(sums) + pair);
      store_lanes(sums + 2, load_pair(sums + 2) + magnitudes);
    }
  };

  struct Pass {
    const NodeRanks& ranks;
    DenseTerms<2> terms;
    unsigned shift;
    const Source& source;
    Judge<Source>& judge;
    CutProposer<Judge<Source>>& proposer;
  };

  /// Among n rows of pure noise the best cut stands out by about sqrt(n) rows' worth, so bins must
  /// hold fewer than that for their bounds to tell anything.
  static unsigned shift_for(const NodeRanks& ranks) {
    const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(ranks.all().size())));
    const std::size_t most_bins = std::min(3 * root, MarkedBins::kMostBins - 1);
    return static_cast<unsigned>(std::bit_width((ranks.span() - 1) / most_bins));
  }

  [[nodiscard]] DenseTerms<2, kBinWidth> bin_terms() const { return {histogram_.sums()}; }

  void refine(const Pass& pass, SortedBins bins, Margin left, Margin right, CandidateId trial) {
    sum_around(bins, left, right);
    if (!mark_promising(pass, bins)) return;
    const std::span<SortKey> keys = marked_.collect(pass.ranks, pass.shift);
    sorter_.sort(keys, pass.ranks.lowest(), pass.ranks.highest());

    std::size_t n_left = left.n_rows;
    const std::size_t n_rows = pass.ranks.all().size();
    const SortKey* next = keys.data();
    for (std::size_t i = 0; i < bins.size; n_left += bins.bins[i++].n_rows) {
      if (!marked_.has(bins.index(i))) continue;
      const std::size_t size = bins.bins[i].n_rows;
      pass.proposer.propose(SortedRows{next, size}, pass.terms, {&before_[2 * i], n_left},
                            {&after_[2 * i], n_rows - n_left - size}, trial);
      next += size;
    }
  }

  /// Sums what lies before each bin, and after it.
  void sum_around(SortedBins bins, Margin left, Margin right) {
    const auto terms = bin_terms();
    Tally from_left(terms, left.sums, nullptr);
    Tally from_right(terms, right.sums, nullptr);
    double* before = before_.data();
    double* after = after_.data();
    for (std::size_t i = 0, j = bins.size - 1; i < bins.size; ++i, --j) {
      from_left.store(before + (2 * i));
      from_left.add(bins.index(i));
      from_right.store(after + (2 * j));
      from_right.add(bins.index(j));
    }
  }

  /// Marks the bins that may hold the winner, and returns whether there are any.
  bool mark_promising(const Pass& pass, SortedBins bins) {
    const double floor = pass.judge.floor();
    const std::size_t n_corners = kCorners * bins.size;
    double* left = corners_.take(5 * n_corners);
    double* right = left + (2 * n_corners);
    const std::span<double> scores(right + (2 * n_corners), n_corners);
    for (std::size_t i = 0; i < bins.size; ++i) {
      write_corners(i, bin_terms().at(bins.index(i)), left + (2 * kCorners * i),
                    right + (2 * kCorners * i));
    }
    pass.source.score(left, right, 2, scores);

    marked_.clear();
    bool any = false;
    for (std::size_t i = 0; i < bins.size; ++i) {
      // A corner is no real split, and may lie where the score is refused or undefined.
      bool is_hopeless = true;
      for (const double score : scores.subspan(kCorners * i, kCorners)) {
        is_hopeless &= (score < floor) & (score > -kInfinity);
      }
      if (is_hopeless | (bins.bins[i].n_rows == 1)) [[likely]]
        continue;
      marked_.add(bins.index(i));
      any = true;
    }
    return any;
  }

  void write_corners(std::size_t i, const double* bin, double* left, double* right) const {
    const Pair before = load_pair(&before_[2 * i]);
    const Pair after = load_pair(&after_[2 * i]);
    Pair least{};
    Pair most = load_pair(bin);
    if constexpr (Source::kIsSigned) {
      least = (most - load_pair(bin + 2)) / 2;
      most = (most + load_pair(bin + 2)) / 2;
    }
    // Corners come in opposite pairs: what one moves to the left, the other leaves on the right.
    const auto write = [&](std::size_t corner, Pair one, Pair opposite) {
      store_lanes(left + (2 * corner), before + one);
      store_lanes(right + (2 * corner), after + opposite);
      store_lanes(left + (2 * corner) + 2, before + opposite);
      store_lanes(right + (2 * corner) + 2, after + one);
    };
    write(0, Pair{least[0], most[1]}, Pair{most[0], least[1]});
    if constexpr (Source::kIsSigned) write(2, least, most);
  }

  Histogram histogram_;
  MarkedBins marked_;
  KeySorter sorter_;
  std::array<double, 2 * MarkedBins::kMostBins> before_{};
  std::array<double, 2 * MarkedBins::kMostBins> after_{};
  Scratch<double> corners_;
};

}  // namespace hornbeam
