// An extra tree's split for a criterion of sums.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/splitters/random_threshold.hpp"
#include "hornbeam/splitters/scans/unstored_rows.hpp"
#include "hornbeam/splitters/totals/totals_splitter.hpp"

namespace hornbeam {

/// Draws one threshold for each feature, and sums the rows below it, above it and without a value.
template <class Source>
class RandomByTotals : public TotalsSplitter<Source> {
 private:
  using Base = TotalsSplitter<Source>;
  using Base::judge;
  using Base::sample;

  static constexpr std::size_t kBelow = 0;
  static constexpr std::size_t kAbove = 1;
  static constexpr std::size_t kGaps = 2;
  using Counts = std::array<std::size_t, 3>;

  void propose(const Node& node) final;

  template <class Terms>
  void scan_node(const Node& node, Terms terms) {
    const bool is_sparse = sample().is_sparse();
    if (is_sparse) unstored_.start_node(terms, node.rows.size());
    sums_.take(4 * terms.width());
    Random random(node.key);
    // All features are drawn even so, or the thresholds that follow would depend on the node's
    // size.
    const bool one_is_enough = this->n_features_wanted(node) == 1;
    this->draw_features(node, random, this->settings().max_features, [&](auto features) {
      bool any_varied = false;
      for (const std::uint32_t feature : features) {
        any_varied |=
            this->note_varies(feature, is_sparse ? try_sparse(node, feature, random, terms)
                                                 : try_dense(node, feature, random, terms));
        if (!is_sparse) this->stay_responsive(node);
        if (any_varied && one_is_enough) break;
      }
      return any_varied;
    });
  }

  template <class Terms>
  bool try_dense(const Node& node, std::uint32_t feature, Random& random, Terms terms) {
    const std::span<const double> values = this->values(node, feature);
    const ValueRange range = range_of(values);
    if (!range.varies()) return false;
    const double threshold = range.is_wide() ? draw_threshold(values, range, random) : kInfinity;
    if constexpr (Terms::kWidth != kAnyWidth) {
      if (!range.has_gaps) {
        propose_without_gaps(values, terms, feature, threshold);
        return true;
      }
    }
    const Counts counts = sum_groups(values, threshold, terms, [](std::size_t i) { return i; });
    propose_groups(counts, terms.width(), feature, threshold);
    return true;
  }

  template <class Terms>
  bool try_sparse(const Node& node, std::uint32_t feature, Random& random, Terms terms) {
    double* stored = stored_.take(node.rows.size());
    std::uint32_t* positions = positions_.take(node.rows.size());
    std::size_t n_stored = 0;
    sample().for_each_stored(node.rows, feature, [&](std::size_t position, Rank, double value) {
      stored[n_stored] = value;
      positions[n_stored++] = static_cast<std::uint32_t>(position);
    });
    if (n_stored == 0) return false;
    const std::size_t n_zeros = node.rows.size() - n_stored;
    if (n_zeros > 0) stored[n_stored] = 0;
    const std::span<const double> distinct(stored, n_stored + (n_zeros > 0 ? 1 : 0));
    const ValueRange range = range_of(distinct);
    if (!range.varies()) return false;

    const double threshold = range.is_wide() ? draw_threshold(distinct, range, random) : kInfinity;
    Counts counts = sum_groups({stored, n_stored}, threshold, terms,
                               [positions](std::size_t i) { return positions[i]; });
    if (n_zeros > 0) {
      const std::size_t width = terms.width();
      const std::size_t group = group_of(0, threshold);
      unstored_.sum(terms, {positions, n_stored}, &sums_[3 * width]);
      DenseTerms<kAnyWidth>{sums_.data(), width}.add_to(&sums_[group * width], 3);
      counts[group] += n_zeros;
    }
    propose_groups(counts, terms.width(), feature, threshold);
    return true;
  }

  static std::size_t group_of(double value, double threshold) {
    return (value > threshold ? kAbove : kBelow) + (std::isnan(value) ? kGaps : kBelow);
  }

  template <class Terms, class PositionOf>
  Counts sum_groups(std::span<const double> values, double threshold, Terms terms,
                    PositionOf position_of) {
    double* sums = sums_.data();
    std::fill_n(sums, 3 * terms.width(), 0.0);
    std::size_t n_above = 0;
    std::size_t n_gaps = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t group = group_of(values[i], threshold);
      terms.add_to(sums + (group * terms.width()), position_of(i));
      n_above += group % 2;
      n_gaps += group / 2;
    }
    return {values.size() - n_above - n_gaps, n_above, n_gaps};
  }

  void propose_groups(const Counts& counts, std::size_t width, std::uint32_t feature,
                      double threshold) {
    if (counts[kAbove] > 0) {
      const CandidateId trial = judge().add_trial(feature, threshold);
      propose_left({true, false, false}, counts, width, trial);
      if (counts[kGaps] > 0) propose_left({true, false, true}, counts, width, trial | kGapsLeft);
    }
    if (counts[kGaps] > 0) {
      propose_left({true, true, false}, counts, width, judge().add_trial(feature, kInfinity));
    }
  }

  void propose_left(std::array<bool, 3> goes_left, const Counts& counts, std::size_t width,
                    CandidateId id) {
    const CandidateRoom room = judge().reserve(1);
    std::fill_n(room.left, width, 0.0);
    std::fill_n(room.right, width, 0.0);
    std::size_t n_left = 0;
    std::size_t n_right = 0;
    for (std::size_t group = 0; group < counts.size(); ++group) {
      DenseTerms<kAnyWidth>{sums_.data(), width}.add_to(goes_left[group] ? room.left : room.right,
                                                        group);
      (goes_left[group] ? n_left : n_right) += counts[group];
    }
    commit(room, id, n_left, n_right);
  }

  // The usual case, with both sides summed in registers under masks.
  template <class Terms>
  void propose_without_gaps(std::span<const double> values, Terms terms, std::uint32_t feature,
                            double threshold) {
    using Bits = Lanes<std::int64_t, Baseline>;
    constexpr std::size_t kPairs = Terms::kWidth / 2;
    std::array<Pair, kPairs> left{};
    std::array<Pair, kPairs> right{};
    Bits n_left{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto is_left = std::bit_cast<Bits>(Pair{values[i], values[i]} <= threshold);
      n_left -= is_left;
      for (std::size_t k = 0; k < kPairs; ++k) {
        const auto own = std::bit_cast<Bits>(load_pair(terms.at(i) + (2 * k)));
        left[k] += std::bit_cast<Pair>(own & is_left);
        right[k] += std::bit_cast<Pair>(own & ~is_left);
      }
    }
    const CandidateId id = judge().add_trial(feature, threshold);
    const CandidateRoom room = judge().reserve(1);
    store_lanes(room.left, left);
    store_lanes(room.right, right);
    const auto size = static_cast<std::size_t>(n_left[0]);
    commit(room, id, size, values.size() - size);
  }

  void commit(const CandidateRoom& room, CandidateId id, std::size_t n_left, std::size_t n_right) {
    *room.ids = id;
    judge().commit(std::min(n_left, n_right) >= this->settings().min_samples_leaf ? 1 : 0);
  }

  UnstoredRows unstored_;
  Scratch<double> sums_;  ///< Of the three groups, and of a sparse column's zeros.
  Scratch<double> stored_;
  Scratch<std::uint32_t> positions_;
};

// Outside the class, so that `extern template` spares its users from compiling the scans.
template <class Source>
void RandomByTotals<Source>::propose(const Node& node) {
  this->source().with_terms([&](auto terms) { scan_node(node, terms); });
}

}  // namespace hornbeam
