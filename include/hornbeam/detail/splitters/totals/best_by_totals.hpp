// The best split for a criterion of sums: picks a scan for each node and feature.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include "hornbeam/detail/splitters/scans/lane_scan.hpp"

#include "hornbeam/detail/splitters/scans/bounded_scan.hpp"
#include "hornbeam/detail/splitters/scans/cut_proposer.hpp"
#include "hornbeam/detail/splitters/scans/histogram.hpp"
#include "hornbeam/detail/splitters/scans/network_sort.hpp"
#include "hornbeam/detail/splitters/scans/ordered_scan.hpp"
#include "hornbeam/detail/splitters/scans/sparse_bins.hpp"
#include "hornbeam/detail/splitters/totals/totals_splitter.hpp"

namespace hornbeam::detail {

/// All scans find the same split. Tests and benchmarks force one; where it cannot serve, kSort
/// does.
enum class Scan : std::uint8_t { kFastest, kSort, kNetwork, kHistogram, kBounded };

template <class Source>
class BestByTotals : public TotalsSplitter<Source> {
 public:
  explicit BestByTotals(Scan scan = Scan::kFastest) : scan_(scan) {}

 private:
  using Features = std::span<const std::uint32_t>;
  using Base = TotalsSplitter<Source>;
  using Base::sample;
  using Base::scorer;
  using Base::settings;
  using Base::source;

  static constexpr std::size_t kMostRowsNeverBinned = 12;
  static constexpr std::size_t kFewestRowsBounded = 192;

  void propose(const Node& node) final;
  [[nodiscard]] bool balances_zero_gains() const final { return true; }

  template <class Terms>
  void scan_node(const Node& node, Terms terms) {
    const bool is_sparse = sample().is_sparse();
    if (is_sparse) sparse_.start_node(terms, node.rows.size());
    Random random(node.key);
    this->draw_features(node, random, this->n_features_wanted(node), [&](Features features) {
      if (!is_sparse) return scan_dense(node, features, terms);
      bool any_varied = false;
      for (const std::uint32_t feature : features) {
        const SortedBins bins = sparse_.fill(sample(), node.rows, feature, terms);
        if (!this->note_varies(feature, bins.size > 1)) continue;
        propose_bins(bins, sparse_.sums(), feature, terms, scorer().add_trial(feature));
        any_varied = true;
      }
      return any_varied;
    });
  }

  template <class Terms>
  bool scan_dense(const Node& node, Features features, Terms terms) {
    const bool by_network = suits_network(node);
    if (by_network) keys_.start(node.rows.indices(), sample().table().short_rows());
    const std::size_t most_ranks = most_ranks_binned_whole(node.rows.size(), terms);
    CandidateId trial = first_id_of_trial(scorer().add_trials(features));
    std::size_t n_lanes = 0;
    bool any_varied = false;
    for (const std::uint32_t feature : features) {
      const Column& column = sample().column(feature);
      bool varies = false;
      if (by_network && column.missing_rank >= most_ranks) {
        varies = keys_.assign(n_lanes, column.codes_by_row);
        lane_trials_[n_lanes] = trial;
        lane_missing_ranks_[n_lanes] = column.missing_rank;
        n_lanes += static_cast<std::size_t>(varies);
        if (n_lanes == LaneKeys::kMostFeatures) scan_lanes(node, std::exchange(n_lanes, 0), terms);
      } else {
        varies = column.missing_rank < most_ranks ? scan_whole_column(node, feature, terms, trial)
                                                  : scan_ranks(node, feature, terms, trial);
        this->stay_responsive(node);
      }
      any_varied |= this->note_varies(feature, varies);
      trial += first_id_of_trial(1);
    }
    if (n_lanes > 0) scan_lanes(node, n_lanes, terms);
    return any_varied;
  }

  template <class Terms>
  [[gnu::noinline]] bool scan_whole_column(const Node& node, std::uint32_t feature, Terms terms,
                                           CandidateId trial) {
    const SortedBins bins = histogram_.fill(
        sample().codes(node.rows, feature), sample().column(feature).missing_rank + 1,
        node.rows.indices(), terms, settings().min_samples_leaf > 1);
    if (bins.size > 1) propose_bins(bins, histogram_.sums(), feature, terms, trial);
    return bins.size > 1;
  }

  [[nodiscard]] bool suits_network(const Node& node) const {
    if (sample().table().largest_rank() >= LaneKeys::kMostRanks - 1) return false;
    if (node.rows.size() > LaneKeys::kMostRows) return false;
    if (scan_ != Scan::kFastest) return scan_ == Scan::kNetwork;
    // Its cost is the same for one lane as for all.
    return node.rows.size() <= LaneKeys::kMostRows / 2 || settings().max_features > 4;
  }

  template <class Terms>
  void propose_bins(SortedBins bins, const double* sums, std::uint32_t feature, Terms terms,
                    CandidateId trial) {
    const Bin& last = bins.bins[bins.size - 1];
    const bool has_missing = last.rank == sample().column(feature).missing_rank;
    proposer_.propose_with_missing(bins, BinTerms<Terms>{sums, terms.width()}, has_missing ? 1 : 0,
                                   has_missing ? last.n_rows : 0, trial);
  }

  template <class Terms>
  void scan_lanes(const Node& node, std::size_t n_lanes, Terms terms) {
    const std::size_t n_rows = node.rows.size();
    keys_.complete(n_lanes);
    NetworkSort::sort(keys_, n_lanes);
    const auto is_missing = [&](std::size_t lane, std::size_t item) {
      return keys_.lane(lane).rank(item) == lane_missing_ranks_[lane];
    };
    if constexpr (Terms::kWidth != kAnyWidth) {
      bool has_missing = false;
      for (std::size_t lane = 0; lane < n_lanes; ++lane)
        has_missing |= is_missing(lane, n_rows - 1);
      if (!has_missing && n_rows >= 2 * settings().min_samples_leaf) {
        const LaneScan<Terms> scan{keys_.data(),
                                   n_rows,
                                   {lane_trials_.data(), n_lanes},
                                   settings().min_samples_leaf,
                                   terms};
        // A formula that declares itself convex is compiled, and as a rule cheap.
        return scorer().commit(
            scan.propose(scorer().reserve(scan.n_candidates()), source().is_convex()));
      }
    }
    for (std::size_t lane = 0; lane < n_lanes; ++lane) {
      std::size_t n_missing = 0;
      while (is_missing(lane, n_rows - 1 - n_missing)) ++n_missing;
      scan_sorted(node, keys_.lane(lane), n_missing, terms, lane_trials_[lane]);
    }
  }

  template <class Terms>
  [[gnu::noinline]] bool scan_ranks(const Node& node, std::uint32_t feature, Terms terms,
                                    CandidateId trial) {
    if (!ranks_.load(sample(), node.rows, feature)) return false;
    const std::size_t n_missing = ranks_.n_missing();
    if (ranks_.span() <= most_bins(node.rows.size(), terms)) {
      const SortedBins bins = histogram_.fill(ranks_, 0, terms);
      proposer_.propose_with_missing(bins, BinTerms<Terms>{histogram_.sums(), terms.width()},
                                     n_missing > 0 ? 1 : 0, n_missing, trial);
      return true;
    }
    if constexpr (Terms::kWidth == 2) {
      if (suits_bounds(node, feature)) {
        bounded_.scan(ranks_, terms, trial, source(), scorer(), proposer_);
        return true;
      }
    }
    scan_sorted(node, SortedRows{ranks_.sort().data(), node.rows.size()}, n_missing, terms, trial);
    return true;
  }

  /// A histogram pays for every rank between the extremes, whether a row has it or not.
  template <class Terms>
  [[nodiscard]] std::size_t most_bins(std::size_t n_rows, Terms terms) {
    if (scan_ != Scan::kFastest) return scan_ == Scan::kHistogram ? kMostItems + 2 : 0;
    if constexpr (AddsToSlots<Terms>) return 4 * n_rows / terms.width();
    const bool can_bound = Terms::kWidth == 2 && source().is_convex();
    return can_bound && n_rows >= kFewestRowsBounded ? n_rows / 3 : 2 * n_rows;
  }

  /// A column of fewer ranks gets a bin for each, without a look at the node's extremes.
  template <class Terms>
  [[nodiscard]] std::size_t most_ranks_binned_whole(std::size_t n_rows, Terms terms) {
    if (scan_ != Scan::kFastest) return scan_ == Scan::kHistogram ? n_rows : 0;
    if (n_rows <= kMostRowsNeverBinned) return 0;
    return std::min(most_bins(n_rows, terms), (n_rows - kMostRowsNeverBinned) / 2);
  }

  [[nodiscard]] bool suits_bounds(const Node& node, std::uint32_t feature) {
    if (!source().is_convex() || settings().direction(feature) != 0) return false;
    return scan_ == Scan::kFastest ? node.rows.size() >= kFewestRowsBounded
                                   : scan_ == Scan::kBounded;
  }

  template <class Items, class Terms>
  void scan_sorted(const Node& node, Items sorted, std::size_t n_missing, Terms terms,
                   CandidateId trial) {
    if constexpr (AddsToSlots<Terms>) {
      // Writing every class's sum at every cut would cost more than the running score.
      const LeafLimits limits{settings().min_samples_leaf, this->min_weight_leaf()};
      ordered_.scan(node.rows, sorted, n_missing, limits, trial, [&](const OrderedCuts& arranged) {
        const std::size_t n = arranged.cuts.size();
        const std::span<double> scores(scores_.take(n + CandidateSelector::kPadding), n);
        source().score(arranged, scores);
        scorer().enter_scored(arranged, scores);
      });
    } else {
      proposer_.propose_with_missing(sorted, terms, n_missing, n_missing, trial);
    }
  }

  Scan scan_;
  NodeRanks ranks_;
  CutProposer<BlockScorer<Source>> proposer_;
  LaneKeys keys_;
  std::array<CandidateId, LaneKeys::kMostFeatures> lane_trials_{};
  std::array<Rank, LaneKeys::kMostFeatures> lane_missing_ranks_{};
  Histogram histogram_;
  BoundedScan<Source> bounded_;
  OrderedScan ordered_;
  SparseBins sparse_;
  Scratch<double> scores_;
};

// Outside the class, so that `extern template` spares its users from compiling the scans.
template <class Source>
void BestByTotals<Source>::propose(const Node& node) {
  proposer_.start(scorer(), settings().min_samples_leaf);
  source().with_terms([&](auto terms) { scan_node(node, terms); });
}

}  // namespace hornbeam::detail
