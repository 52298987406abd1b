// Harrell's concordance, in O(n log n).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/survival.hpp"
#include "hornbeam/detail/support/sort_by_key.hpp"

namespace hornbeam::detail {

/// A risk's place among the sorted risks, and the range of those that tie with it.
struct RiskRank {
  std::uint32_t own;
  std::uint32_t first_tied;
  std::uint32_t end_tied;
};

/// Risks that differ by up to 1e-8 tie, as in scikit-survival.
inline std::vector<RiskRank> rank_risks(std::span<const double> risks) {
  constexpr double kTolerance = 1e-8;
  std::vector<std::pair<double, std::uint32_t>> sorted(risks.size());
  for (std::uint32_t i = 0; i < risks.size(); ++i) sorted[i] = {risks[i], i};
  std::ranges::sort(sorted);
  std::vector<RiskRank> ranks(risks.size());
  for (std::uint32_t at = 0, first = 0, end = 0; at < sorted.size(); ++at) {
    while (sorted[at].first - sorted[first].first > kTolerance) ++first;
    while (end < sorted.size() && sorted[end].first - sorted[at].first <= kTolerance) ++end;
    ranks[sorted[at].second] = {at, first, end};
  }
  return ranks;
}

/// Compares each event with the rows that are at risk at its time, and have no event then.
class PairCounter {
 public:
  explicit PairCounter(std::vector<Outcome> outcomes) : outcomes_(std::move(outcomes)) {
    for (std::uint32_t i = 0; i < outcomes_.size(); ++i) {
      if (outcomes_[i].weight == 0) continue;
      by_exit_.push_back(i);
      if (outcomes_[i].entry > -kInfinity) by_entry_.push_back(i);
    }
    sort_by_key(by_exit_, [this](std::size_t i) {
      return RealKey{-outcomes_[i].time, outcomes_[i].event == 0 ? 0.0 : 1.0};
    });
    sort_by_key(by_entry_, [this](std::size_t i) { return RealKey{-outcomes_[i].entry}; });
  }

  /// The weighted share of the pairs in which the event has the higher risk, with a half for a tie.
  /// NaN without a pair. `rank_of(i)` gives a RiskRank below `n_ranks`.
  template <class RankOf>
  double concordance(std::size_t n_ranks, const RankOf& rank_of) {
    tree_.assign(n_ranks + 1, 0.0);
    double concordant = 0;
    double all = 0;
    double at_risk = 0;
    std::size_t n_at_risk = 0;  // Unlike their weight, it comes back to 0 exactly.
    const auto change = [&](std::size_t i, bool joins) {
      const double weight = joins ? outcomes_[i].weight : -outcomes_[i].weight;
      at_risk += weight;
      joins ? ++n_at_risk : --n_at_risk;
      for (std::size_t at = rank_of(i).own + 1; at <= n_ranks; at += at & (0 - at))
        tree_[at] += weight;
    };
    auto waiting = by_exit_.begin();
    auto entering = by_entry_.begin();
    for (const std::uint32_t i : by_exit_) {
      const Outcome& own = outcomes_[i];
      if (own.event == 0) continue;
      for (; outcomes_[*waiting].time > own.time || outcomes_[*waiting].event == 0; ++waiting)
        change(*waiting, true);
      for (; entering != by_entry_.end() && outcomes_[*entering].entry >= own.time; ++entering)
        change(*entering, false);
      if (n_at_risk == 0) continue;
      const RiskRank rank = rank_of(i);
      concordant += own.weight * (weight_below(rank.first_tied) + weight_below(rank.end_tied)) / 2;
      all += own.weight * at_risk;
    }
    return all > 0 ? concordant / all : kNaN;
  }

 private:
  [[nodiscard]] double weight_below(std::size_t rank) const {
    double weight = 0;
    for (; rank > 0; rank &= rank - 1) weight += tree_[rank];
    return weight;
  }

  std::vector<Outcome> outcomes_;
  std::vector<std::uint32_t> by_exit_;   ///< The latest first, and at one time the censored.
  std::vector<std::uint32_t> by_entry_;  ///< The latest first.
  std::vector<double> tree_;             ///< Fenwick's, of the weight at risk by rank.
};

}  // namespace hornbeam::detail
