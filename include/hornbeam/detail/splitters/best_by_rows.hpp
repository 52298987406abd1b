// The best split for any criterion at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "hornbeam/detail/splitters/row_scan.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

class BestByRows : public Splitter {
 public:
  SplitRecord node_split(const Node& node) override {
    scan_.start_node(settings(), sample(), node.rows, min_weight_leaf(), node.bounds);
    const double band = tie_band(node.summary);
    SplitRecord best = search(node, band, std::nullopt);
    if (!best.last_left_rank) return best;
    best.improvement = improvement_of(node, best);
    if (!needs_balancing(best.improvement * node.summary.weight, band, node.rows.size()))
      return best;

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
      tried_.push_back(feature);
      return scan_.scan(feature, first_id_of_trial(tried_.size() - 1), selector_, tied_from);
    });
    const CandidateSelector::Result result = selector_.finish(tried_, node.key);
    if (result.score == -kInfinity) return {};
    return {.feature = tried_[trial_of(result.id)],
            .missing_left = has_missing_left(result.id),
            .last_left_rank = last_left_rank_of(result.id)};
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

  CandidateSelector selector_;
  RowScan scan_;
  std::vector<std::uint32_t> tried_;
  Scratch<RowIndex> rows_;
};

}  // namespace hornbeam::detail
