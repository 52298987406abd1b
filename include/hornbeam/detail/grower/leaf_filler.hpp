// Says what a grown tree's nodes hold, from their rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/criteria/shares.hpp"
#include "hornbeam/detail/grower/running_weights.hpp"
#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/detail/model/value_table.hpp"

namespace hornbeam::detail {

/// Whether many targets differ only in their last digits, which a mean of means would lose.
inline bool has_large_offset(const Targets& targets) {
  std::vector<double> some(std::min<std::size_t>(targets.n_rows(), 256));
  for (std::size_t output = 0; output < targets.n_outputs; ++output) {
    for (std::size_t i = 0; i < some.size(); ++i)
      some[i] = targets.y[(i * targets.n_rows() / some.size() * targets.n_outputs) + output];
    std::ranges::sort(some);
    std::size_t n_steps = 0;
    std::size_t n_tiny = 0;
    for (std::size_t i = 1; i < some.size(); ++i) {
      if (some[i] == some[i - 1]) continue;
      ++n_steps;
      n_tiny += some[i] - some[i - 1] < 1e-8 * std::abs(some[i]) ? 1 : 0;
    }
    if (10 * n_tiny > n_steps) return true;
  }
  return false;
}

class LeafFiller {
 public:
  LeafFiller(const Training& training, const Sample& sample, const RunningWeights& weights)
      : training_(&training),
        sample_(&sample),
        weights_(&weights),
        summarizer_(training.make_summarizer()),
        value_(training.shape().n_values) {
    const RowStatistics* statistics = training.statistics();
    const auto* classes = dynamic_cast<const SlotCriterion*>(training.settings().criterion);
    has_classes_ = classes != nullptr;
    is_variance_ = statistics != nullptr && statistics->traits().is_quadratic &&
                   statistics->are_y() && !training.shape().is_classifier();
    mixes_all_ = is_variance_ ? !has_large_offset(training.targets())
                              : has_classes_ && classes->traits().is_quadratic;
  }

  /// Whether every statistic of a split is the Mixture of its children's.
  [[nodiscard]] bool mixes_all() const { return mixes_all_; }

  /// Calls `use(stats, value)` for the node of a range of rows. Most leaves need no criterion.
  template <class Use>
  [[gnu::always_inline]] void summarize_leaf(std::uint32_t begin, std::uint32_t end,
                                             const Use& use) {
    static constexpr double kAll = 1;
    const std::uint32_t n_rows = end - begin;
    const Rows leaf = sample_->rows(begin, n_rows);
    checkpoint_after(n_rows);
    if (has_classes_ && sample_->has_counts() && leaf.targets().n_outputs == 1 &&
        weights_->has_one_class(begin, end)) {
      const std::uint32_t label = class_of(*sample_->tags(leaf));
      return use(NodeStats{0, static_cast<double>(weights_->count(begin, end)), n_rows},
                 ValueView{{&kAll, 1}, &label});
    }
    if (!is_variance_) return summarize(leaf, use);
    constexpr std::size_t kAhead = 16;
    const std::span<const double> y = leaf.targets().y;
    const std::size_t width = value_.size();
    const RowIndex ahead =
        sample_->rows().indices()[std::min(begin + kAhead, sample_->rows().size() - 1)];
    __builtin_prefetch(y.data() + (ahead * width));
    if (const double* weights = leaf.source().weights.numbers) __builtin_prefetch(weights + ahead);
    if (n_rows > 1) return summarize(leaf, use);
    const double weight = sample_->has_counts() ? count_of(*sample_->tags(leaf)) : leaf.weight();
    use(NodeStats{0, weight, 1}, ValueView{y.subspan(leaf.indices()[0] * width, width)});
  }

  /// Where there are totals, the impurity and any value but the default are still to come.
  template <class Use>
  [[gnu::noinline]] void summarize(const Rows& node, const Use& use) {
    const auto n_rows = static_cast<std::uint32_t>(node.size());
    if (summarizer_.goes_by_totals()) {
      if (!training_->statistics()->traits().has_value) mean_value(node, value_);
      return use(NodeStats{kNaN, node.weight(), n_rows}, ValueView{value_});
    }
    const NodeSummary summary = summarizer_.summarize(node);
    use(NodeStats{checked_impurity(summary.impurity), summary.weight, n_rows},
        ValueView{checked(summarizer_.value())});
  }

  [[nodiscard]] double checked_impurity(double impurity) const {
    if (training_->has_unchosen_nodes() && !std::isfinite(impurity)) return kNaN;
    return summarizer_.checked(impurity);
  }

  /// Returns values, unless they are no numbers or a classifier's are no probabilities.
  [[nodiscard]] std::span<double> checked(std::span<double> values) const {
    const Criterion& criterion = *training_->settings().criterion;
    if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
      refuse_answer(criterion, Answer::kValue);
    if (training_->shape().is_classifier() && !has_classes_)
      require_probabilities(criterion, training_->targets().n_classes, values);
    return values;
  }

  void checkpoint_after(std::size_t n_rows) {
    constexpr std::size_t kRowsPerCheckpoint = 1 << 12;
    work_ += n_rows;
    if (work_ < kRowsPerCheckpoint) return;
    work_ = 0;
    training_->job().checkpoint();
  }

  [[nodiscard]] const Summarizer& summarizer() const { return summarizer_; }

 private:
  const Training* training_;
  const Sample* sample_;
  const RunningWeights* weights_;
  Summarizer summarizer_;
  bool has_classes_;
  bool is_variance_;  ///< Of y.
  bool mixes_all_;
  std::vector<double> value_;
  std::size_t work_ = 0;
};

}  // namespace hornbeam::detail
