// Sorts a node's rows by a feature, and has the criterion score every cut in one call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/splitters/ordered_scan.hpp"
#include "hornbeam/detail/splitters/rank_range.hpp"
#include "hornbeam/detail/splitters/zero_gain.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// Scores cuts of a node's rows, which it knows by their positions.
class OrderScorer {
 public:
  virtual ~OrderScorer() = default;
  virtual void score(std::span<const std::uint32_t> order, Cuts cuts, std::span<double> scores) = 0;
};

class RowScan {
 public:
  /// `order_scorer` takes the criterion's place, where there are no monotonic constraints.
  void start_node(const SplitSettings& settings, const Sample& sample, const Rows& node,
                  double min_weight_leaf, Bounds bounds, OrderScorer* order_scorer = nullptr) {
    order_scorer_ = order_scorer;
    if (order_scorer == nullptr) {
      if (!scorer_) scorer_ = settings.criterion->make_scorer();
      scorer_->set_job(*settings.job);
      scorer_->prepare(node);
    }
    settings.checkpoint_if_large(node.size());
    settings_ = &settings;
    sample_ = &sample;
    node_ = node;
    limits_ = {settings.min_child_size(node.size()), min_weight_leaf};
    bounds_ = bounds;
  }

  /// Enters a feature's cuts, and returns whether it varies. With `tied_from`, the cuts that reach
  /// that score compete by balance.
  bool scan(std::uint32_t feature, CandidateId trial, CandidateSelector& selector,
            std::optional<double> tied_from) {
    const std::span<Rank> ranks(rows_.take(node_.size() + kMostLanes), node_.size());
    sample_->gather_ranks(node_, feature, ranks.data());
    const Rank missing_rank = sample_->column(feature).missing_rank;
    const RankRange range = range_of(ranks, missing_rank);
    if (!range.varies()) return false;

    const std::span<SortKey> keys(keys_.take(ranks.size()), ranks.size());
    std::size_t n_missing = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      keys[i] = make_key(std::min(ranks[i], range.end), i);
      n_missing += ranks[i] == missing_rank ? 1 : 0;
    }
    sorter_.sort(keys, range.lowest, range.end);
    ordered_.scan(node_, keys, n_missing, limits_, trial, [&](const OrderedCuts& arranged) {
      const std::span<double> scores = score(arranged, settings_->direction(feature));
      if (tied_from) score_by_balance(node_, arranged, *tied_from, scores);
      selector.enter(scores, arranged.ids);
    });
    return true;
  }

 private:
  std::span<double> score(const OrderedCuts& arranged, int direction) {
    const std::size_t n = arranged.cuts.size();
    const std::span<double> scores(numbers_.take((3 * n) + CandidateSelector::kPadding), n);
    if (order_scorer_ != nullptr) {
      order_scorer_->score(arranged.order, arranged.cuts, scores);
      return scores;
    }
    const std::span<RowIndex> indices(rows_.data(), node_.size());
    std::ranges::transform(arranged.order, indices.begin(),
                           [&](std::size_t position) { return node_.indices()[position]; });
    const Rows sorted = node_.with(indices);
    scorer_->score(sorted, arranged.cuts, scores);
    if (direction == 0) return scores;

    const std::span<double> left(scores.data() + n, n);
    const std::span<double> right(left.data() + n, n);
    scorer_->children_values(sorted, arranged.cuts, left, right);
    for (std::size_t i = 0; i < n; ++i) {
      if (!bounds_.admit(direction, left[i], right[i])) scores[i] = -kInfinity;
    }
    return scores;
  }

  std::shared_ptr<CutScorer> scorer_;  ///< Made at first use, so after this object was copied.
  OrderScorer* order_scorer_ = nullptr;
  const SplitSettings* settings_ = nullptr;
  const Sample* sample_ = nullptr;
  Rows node_;
  LeafLimits limits_;
  Bounds bounds_;

  KeySorter sorter_;
  OrderedScan ordered_;
  Scratch<SortKey> keys_;
  Scratch<RowIndex> rows_;
  Scratch<double> numbers_;
};

}  // namespace hornbeam::detail
