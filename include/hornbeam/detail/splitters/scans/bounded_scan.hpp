// The exact scan that sorts almost nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/splitters/scans/cut_proposer.hpp"
#include "hornbeam/detail/splitters/scans/histogram.hpp"
#include "hornbeam/detail/splitters/scans/marked_bins.hpp"
#include "hornbeam/detail/splitters/totals/block_scorer.hpp"

namespace hornbeam::detail {

/// For a convex score of two sums. A coarse histogram gives the cuts between its bins. A cut inside
/// a bin has left sums within a box that the bin's positive and negative parts span, and a convex
/// function is largest at a corner. Only bins with a corner that could win are sorted and scanned.
template <class Source>
class BoundedScan {
 public:
  void scan(NodeRanks& ranks, DenseTerms<2> terms, CandidateId trial, const Source& source,
            BlockScorer<Source>& scorer, CutProposer<BlockScorer<Source>>& proposer) {
    const unsigned shift = shift_for(ranks);
    SortedBins bins{};
    if constexpr (Source::kIsSigned) {
      bins = histogram_.fill(ranks, shift, WithMagnitudes{terms});
    } else {
      bins = histogram_.fill(ranks, shift, terms);
    }
    const std::size_t n_missing_bins = ranks.n_missing() > 0 ? 1 : 0;
    proposer.propose_with_missing(bins, bin_terms(), n_missing_bins, ranks.n_missing(), trial);
    if (shift == 0) return;

    const Pass pass{ranks, terms, shift, source, scorer, proposer};
    bins.size -= n_missing_bins;
    if (n_missing_bins == 0) return refine(pass, bins, {}, {}, trial);
    const Margin missing{bin_terms().at(bins.index(bins.size)), ranks.n_missing()};
    refine(pass, bins, {}, missing, trial);
    refine(pass, bins, missing, {}, trial | kMissingLeft);
  }

 private:
  static constexpr std::size_t kBinWidth = Source::kIsSigned ? 4 : 2;

  /// For two classes the score grows with the difference between the sides' shares, so it is
  /// largest at one of the two corners that send a class each way.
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
    BlockScorer<Source>& scorer;
    CutProposer<BlockScorer<Source>>& proposer;
  };

  /// Among n rows of pure noise the best cut stands out by about sqrt(n) rows' worth, so bins must
  /// hold fewer than that for their bounds to tell anything.
  static unsigned shift_for(const NodeRanks& ranks) {
    const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(ranks.all().size())));
    const std::size_t few = MarkedBins::kFewBins - 1;
    const std::size_t most_bins = 2 * root <= few ? std::min(3 * root, few) : 3 * root;
    return static_cast<unsigned>(std::bit_width((ranks.span() - 1) / most_bins));
  }

  [[nodiscard]] DenseTerms<2, kBinWidth> bin_terms() const { return {histogram_.sums()}; }

  void refine(const Pass& pass, SortedBins bins, Margin left, Margin right, CandidateId trial) {
    sum_around(bins, left, right);
    const std::span<const std::uint32_t> promising = find_promising(pass, bins);
    if (promising.empty()) return;
    marked_.clear(((pass.ranks.span() - 1) >> pass.shift) + 2);
    for (const std::uint32_t i : promising) marked_.add(bins.index(i));
    const std::span<SortKey> keys = marked_.collect(pass.ranks, pass.shift);
    sorter_.sort(keys, pass.ranks.lowest(), pass.ranks.highest());

    const std::size_t n_rows = pass.ranks.all().size();
    const SortKey* next = keys.data();
    for (const std::size_t i : promising) {
      const std::size_t size = bins.bins[i].n_rows;
      const std::size_t n_left = rows_before_[i];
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
    double* before = before_.take(2 * bins.size);
    double* after = after_.take(2 * bins.size);
    std::uint32_t* rows_before = rows_before_.take(bins.size);
    auto n_rows = static_cast<std::uint32_t>(left.n_rows);
    for (std::size_t i = 0, j = bins.size - 1; i < bins.size; ++i, --j) {
      rows_before[i] = std::exchange(n_rows, n_rows + bins.bins[i].n_rows);
      from_left.store(before + (2 * i));
      from_left.add(bins.index(i));
      from_right.store(after + (2 * j));
      from_right.add(bins.index(j));
    }
  }

  /// The places among `bins` of those that may hold the winner.
  std::span<const std::uint32_t> find_promising(const Pass& pass, SortedBins bins) {
    const double floor = pass.scorer.floor();
    const std::size_t pitch =
        (bins.size + 7) & ~std::size_t{7};  // Corner c of bin i: c * pitch + i.
    const std::size_t n_corners = kCorners * pitch;
    double* left = corners_.take((5 * n_corners) + kMostLanes);
    double* right = left + (2 * n_corners);
    double* scores = right + (2 * n_corners);
    for (std::size_t i = 0; i < pitch; ++i) {
      const std::size_t bin = std::min(i, bins.size - 1);
      write_corners(bin, bin_terms().at(bins.index(bin)), left + (2 * i), right + (2 * i),
                    2 * pitch);
    }
    pass.source.score(left, right, 2, {scores, n_corners});

    const std::size_t size =
        vectorized([=, found = promising_.take(bins.size + kMostLanes)]<class Isa>(Isa isa) {
          std::size_t n_found = 0;
          for_each_lanes<std::int32_t, Isa>(bins.size, [&](std::size_t first, const auto& place) {
            Ints<Isa> keep;
            mark_unless_hopeless<Isa>(scores + first, pitch, floor, keep);
            keep = place < static_cast<std::int32_t>(bins.size) ? keep : 0;
            n_found += store_kept(isa, found + n_found, place, keep);
          });
          return n_found;
        });
    return {promising_.data(), size};
  }

  /// A corner is no real split, and may lie where the score is refused or undefined. It then bounds
  /// nothing.
  template <class Isa>
  static void mark_unless_hopeless(const double* scores, std::size_t pitch, double floor,
                                   Ints<Isa>& marks) {
    constexpr std::size_t kLanes = kLanesOf<double, Isa>;
    using Marks = Lanes<std::int64_t, Isa>;
    std::array<typename VectorOf<std::int32_t, sizeof(Marks) / 2>::Type, 2> halves{};
    for (std::size_t half = 0; half < 2; ++half) {
      Marks is_promising{};
      for (std::size_t corner = 0; corner < kCorners; ++corner) {
        Lanes<double, Isa> score;
        load_lanes(score, scores + (corner * pitch) + (half * kLanes));
        score = score > -kInfinity ? score : kInfinity;
        is_promising = score >= floor ? -1 : is_promising;
      }
      halves[half] = __builtin_convertvector(is_promising, typename decltype(halves)::value_type);
    }
    load_lanes(marks, halves.data());
  }

  void write_corners(std::size_t i, const double* bin, double* left, double* right,
                     std::size_t step) const {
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
      store_lanes(left + (corner * step), before + one);
      store_lanes(right + (corner * step), after + opposite);
      store_lanes(left + ((corner + 1) * step), before + opposite);
      store_lanes(right + ((corner + 1) * step), after + one);
    };
    write(0, Pair{least[0], most[1]}, Pair{most[0], least[1]});
    if constexpr (Source::kIsSigned) write(2, least, most);
  }

  Histogram histogram_;
  MarkedBins marked_;
  KeySorter sorter_;
  Scratch<double> before_;
  Scratch<double> after_;
  Scratch<std::uint32_t> rows_before_;
  Scratch<std::uint32_t> promising_;
  Scratch<double> corners_;
};

}  // namespace hornbeam::detail
