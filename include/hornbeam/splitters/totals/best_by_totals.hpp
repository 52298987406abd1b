// The best split for a criterion of sums: picks a scan for each node and feature.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include "hornbeam/splitters/scans/lane_scan.hpp"

#include "hornbeam/splitters/scans/bounded_scan.hpp"
#include "hornbeam/splitters/scans/cut_proposer.hpp"
#include "hornbeam/splitters/scans/histogram.hpp"
#include "hornbeam/splitters/scans/network_sort.hpp"
#include "hornbeam/splitters/scans/ordered_scan.hpp"
#include "hornbeam/splitters/scans/sparse_bins.hpp"
#include "hornbeam/splitters/totals/totals_splitter.hpp"

namespace hornbeam {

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
  using Base::judge;
  using Base::sample;
  using Base::settings;
  using Base::source;

  static constexpr std::size_t kMostRowsByNetwork = 64;
  static constexpr std::size_t kFewestRowsBounded = 128;

  void propose(const Node& node) final;

  template <class Terms>
  void scan_node(const Node& node, Terms terms) {
    const bool is_sparse = sample().is_sparse();
    const bool by_network = !is_sparse && suits_network(node);
    if (is_sparse) sparse_.start_node(terms, node.rows.size());
    Random random(node.key);
    this->draw_features(node, random, this->n_features_wanted(node), [&](Features features) {
      if (by_network) return scan_by_network(node, features, terms);
      bool any_varied = false;
      for (const std::uint32_t feature : features) {
        any_varied |= this->note_varies(feature, is_sparse ? scan_sparse(node, feature, terms)
                                                           : scan_dense(node, feature, terms));
        if (!is_sparse) this->stay_responsive(node);
      }
      return any_varied;
    });
  }

  [[nodiscard]] bool suits_network(const Node& node) const {
    if (sample().table().largest_rank() >= NetworkSort::kMostRanks - 1) return false;
    if (scan_ == Scan::kFastest) return node.rows.size() <= kMostRowsByNetwork;
    return scan_ == Scan::kNetwork && node.rows.size() <= NetworkSort::kMostRows;
  }

  template <class Terms>
  bool scan_by_network(const Node& node, Features features, Terms terms) {
    const std::size_t n_rows = node.rows.size();
    bool any_varied = false;
    for (auto next = features.begin(); next != features.end();) {
      std::array<std::uint32_t, NetworkSort::kMostFeatures> loaded;  // NOLINT(*-member-init)
      std::size_t n_lanes = 0;
      for (; next != features.end() && n_lanes < loaded.size(); ++next) {
        loaded[n_lanes] = *next;
        const bool varies =
            network_.load(n_lanes, sample().codes(node.rows, *next), node.rows.indices());
        n_lanes += this->note_varies(*next, varies) ? 1 : 0;
      }
      any_varied |= n_lanes > 0;
      network_.sort(n_lanes, n_rows);
      scan_lanes(node, {loaded.data(), n_lanes}, terms);
    }
    return any_varied;
  }

  template <class Terms>
  void scan_lanes(const Node& node, Features features, Terms terms) {
    const std::size_t n_rows = node.rows.size();
    const auto is_gap = [&](std::size_t lane, std::size_t item) {
      return network_.sorted(lane, n_rows).rank(item) == sample().column(features[lane]).gap_rank;
    };
    if constexpr (Terms::kWidth != kAnyWidth) {
      bool suits_lanes = source().is_cheap() && settings().min_samples_leaf == 1;
      for (std::size_t lane = 0; lane < features.size(); ++lane)
        suits_lanes &= !is_gap(lane, n_rows - 1);
      if (suits_lanes) {
        const std::size_t n_candidates = features.size() * (n_rows - 1);
        const std::size_t first_trial = judge().add_trials(features);
        propose_lanes(network_, features.size(), n_rows, terms, first_trial,
                      judge().reserve(n_candidates));
        return judge().commit(n_candidates);
      }
    }
    for (std::size_t lane = 0; lane < features.size(); ++lane) {
      std::size_t n_gaps = 0;
      while (is_gap(lane, n_rows - 1 - n_gaps)) ++n_gaps;
      scan_sorted(node, network_.sorted(lane, n_rows), n_gaps, terms,
                  judge().add_trial(features[lane]));
    }
  }

  template <class Terms>
  bool scan_dense(const Node& node, std::uint32_t feature, Terms terms) {
    if (!ranks_.load(sample(), node.rows, feature)) return false;
    const CandidateId trial = judge().add_trial(feature);
    if (suits_histogram(terms)) {
      const SortedBins bins = histogram_.fill(ranks_, 0, terms);
      proposer_.propose_with_gaps(bins, BinTerms<Terms>{histogram_.sums(), terms.width()},
                                  ranks_.n_gaps() > 0 ? 1 : 0, ranks_.n_gaps(), trial);
      return true;
    }
    if constexpr (Terms::kWidth == 2) {
      if (suits_bounds(node, feature)) {
        bounded_.scan(ranks_, terms, trial, source(), judge(), proposer_);
        return true;
      }
    }
    scan_sorted(node, SortedRows{ranks_.sort().data(), node.rows.size()}, ranks_.n_gaps(), terms,
                trial);
    return true;
  }

  /// A histogram pays for every rank between the extremes, whether a row has it or not.
  template <class Terms>
  [[nodiscard]] bool suits_histogram(Terms terms) {
    if (scan_ != Scan::kFastest) return scan_ == Scan::kHistogram;
    const std::size_t n_rows = ranks_.all().size();
    if constexpr (std::is_same_v<Terms, SlotTerms>) {
      return ranks_.span() * terms.width() <= 4 * n_rows;
    } else {
      const bool can_bound = Terms::kWidth == 2 && source().is_convex();
      return ranks_.span() <= (can_bound && n_rows >= kFewestRowsBounded ? n_rows / 3 : 2 * n_rows);
    }
  }

  [[nodiscard]] bool suits_bounds(const Node& node, std::uint32_t feature) {
    if (!source().is_convex() || settings().direction(feature) != 0) return false;
    return scan_ == Scan::kFastest ? node.rows.size() >= kFewestRowsBounded
                                   : scan_ == Scan::kBounded;
  }

  template <class Items, class Terms>
  void scan_sorted(const Node& node, Items sorted, std::size_t n_gaps, Terms terms,
                   CandidateId trial) {
    if constexpr (std::is_same_v<Terms, SlotTerms>) {
      // Writing every class's sum at every cut would cost more than the running score.
      const LeafLimits limits{settings().min_samples_leaf, this->min_weight_leaf()};
      ordered_.scan(node.rows, sorted, n_gaps, limits, trial, [&](const OrderedCuts& arranged) {
        const std::size_t n = arranged.cuts.size();
        const std::span<double> scores(scores_.take(n + Contest::kPadding), n);
        source().score(arranged, scores);
        judge().enter_scored(scores, arranged.ids);
      });
    } else {
      proposer_.propose_with_gaps(sorted, terms, n_gaps, n_gaps, trial);
    }
  }

  template <class Terms>
  bool scan_sparse(const Node& node, std::uint32_t feature, Terms terms) {
    const SortedBins bins = sparse_.fill(sample(), node.rows, feature, terms);
    if (bins.size < 2) return false;
    const Bin& last = bins.bins[bins.size - 1];
    const bool has_gaps = last.rank == sample().column(feature).gap_rank;
    proposer_.propose_with_gaps(bins, BinTerms<Terms>{sparse_.sums(), terms.width()},
                                has_gaps ? 1 : 0, has_gaps ? last.n_rows : 0,
                                judge().add_trial(feature));
    return true;
  }

  Scan scan_;
  NodeRanks ranks_;
  CutProposer<Judge<Source>> proposer_;
  NetworkSort network_;
  Histogram histogram_;
  BoundedScan<Source> bounded_;
  OrderedScan ordered_;
  SparseBins sparse_;
  Scratch<double> scores_;
};

// Outside the class, so that `extern template` spares its users from compiling the scans.
template <class Source>
void BestByTotals<Source>::propose(const Node& node) {
  proposer_.start(judge(), settings().min_samples_leaf);
  source().with_terms([&](auto terms) { scan_node(node, terms); });
}

}  // namespace hornbeam
