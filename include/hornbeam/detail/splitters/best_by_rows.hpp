// The best split for any criterion at all.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/splitters/scans/items.hpp"
#include "hornbeam/detail/splitters/scans/node_ranks.hpp"
#include "hornbeam/detail/splitters/scans/ordered_scan.hpp"
#include "hornbeam/detail/splitters/zero_gain.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// Sorts a node's rows by each feature, and has the criterion score every cut in one call.
class BestByRows : public Splitter {
 public:
  SplitRecord node_split(const Node& node) override {
    if (!scorer_) scorer_ = criterion().make_scorer();
    scorer_->serve(*settings().job);
    scorer_->prepare(node.rows);
    stay_responsive(node);
    const double band = tie_band(node.summary);
    SplitRecord best = search(node, band, std::nullopt);
    if (!best.last_left_rank) return best;
    best.improvement = improvement_of(node, best);
    if (!needs_balancing(node, best, band)) return best;

    SplitRecord balanced = search(node, kBalanceBand, selector_.floor());
    balanced.improvement = best.improvement;
    return balanced.last_left_rank ? balanced : best;
  }

 private:
  /// The winner, without its improvement. With `tied_from`, cuts that reach it compete by balance.
  SplitRecord search(const Node& node, double band, std::optional<double> tied_from) {
    selector_.start(criterion(), band);
    tried_.clear();
    Random random(node.key);
    for_each_feature(node, random, [&](std::uint32_t feature) {
      if (!ranks_.load(sample(), node.rows, feature)) return false;
      const CandidateId trial = first_id_of_trial(tried_.size());
      tried_.push_back(feature);
      scan_.scan(node.rows, SortedRows{ranks_.sort().data(), node.rows.size()}, ranks_.n_missing(),
                 {settings().min_samples_leaf, min_weight_leaf()}, trial,
                 [&](const OrderedCuts& cuts) { score(node, feature, cuts, tied_from); });
      return true;
    });
    const CandidateSelector::Result result = selector_.finish();
    if (result.score == -kInfinity) return {};
    return {.feature = tried_[trial_of(result.id)],
            .missing_left = has_missing_left(result.id),
            .last_left_rank = last_left_rank_of(result.id)};
  }

  void score(const Node& node, std::uint32_t feature, const OrderedCuts& arranged,
             std::optional<double> tied_from) {
    const std::span<RowIndex> indices(rows_.take(node.rows.size()), node.rows.size());
    std::ranges::transform(arranged.order, indices.begin(),
                           [&](std::size_t position) { return node.rows.indices()[position]; });
    const Rows sorted = node.rows.with(indices);
    const std::size_t n = arranged.cuts.size();
    const std::span<double> scores(numbers_.take((3 * n) + CandidateSelector::kPadding), n);
    scorer_->score(sorted, arranged.cuts, scores);

    if (const int direction = settings().direction(feature)) {
      const std::span<double> left(scores.data() + n, n);
      const std::span<double> right(left.data() + n, n);
      scorer_->children_values(sorted, arranged.cuts, left, right);
      for (std::size_t i = 0; i < n; ++i) {
        if (!node.bounds.admit(direction, left[i], right[i])) scores[i] = -kInfinity;
      }
    }
    if (tied_from) score_by_balance(node.rows, arranged, *tied_from, scores);
    selector_.enter(scores, arranged.ids);
  }

  /// Scores may leave terms out, so the winner's true improvement is computed here.
  double improvement_of(const Node& node, const SplitRecord& record) {
    const std::size_t n = node.rows.size();
    RowIndex* left = rows_.take(3 * n);
    RowIndex* right = left + n;
    Rank* ranks = right + n;
    sample().gather_ranks(node.rows, record.feature, ranks);
    const Rank missing_rank = sample().column(record.feature).missing_rank;
    std::size_t n_left = 0;
    for (std::size_t i = 0; i < n; ++i) {
      const bool goes_left =
          ranks[i] == missing_rank ? record.missing_left : ranks[i] <= record.last_left_rank;
      left[n_left] = right[i - n_left] = node.rows.indices()[i];
      n_left += goes_left ? 1 : 0;
    }
    return improvement(node, node.rows.with({left, n_left}), node.rows.with({right, n - n_left}));
  }

  std::shared_ptr<CutScorer> scorer_;  ///< Made at first use, so after this object was copied.
  CandidateSelector selector_;
  NodeRanks ranks_;
  OrderedScan scan_;
  std::vector<std::uint32_t> tried_;
  Scratch<RowIndex> rows_;
  Scratch<double> numbers_;
};

}  // namespace hornbeam::detail
