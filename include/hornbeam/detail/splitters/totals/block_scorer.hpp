// Collects candidate splits, has them scored a block at a time, and fills in the winners.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/splitters/zero_gain.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// Where a scan writes candidates: the totals of both sides, and their ids.
struct CandidateRoom {
  double* left;
  double* right;
  CandidateId* ids;
};

/// Nodes are opened one after another, and a block may span many of them, or a part of one.
template <class Source>
class BlockScorer {
 public:
  /// A node whose best split gains nothing, and the lowest score that ties with that split.
  struct ZeroGain {
    const Node* node;
    SplitRecord* record;
    double tied_from;
  };

  void start_batch(Source& source, const SplitSettings& settings, double min_weight_leaf) {
    source_ = &source;
    settings_ = &settings;
    min_weight_leaf_ = min_weight_leaf;
    block_size_ = source.block_size();
    size_ = 0;
    n_trials_ = 0;
    open_nodes_.clear();
    is_under_way_ = false;
    zero_gains_.clear();
    is_balancing_ = false;
  }

  /// The candidates that follow are this node's. `record` is set by `finish_batch` at the latest.
  void open(const Node& node, const LoadedNode& loaded, SplitRecord& record) {
    if (!open_nodes_.empty()) open_nodes_.back().end = size_;
    if (loaded.width != width_ || n_trials_ > kMostTrialsKept) finish_batch();
    width_ = loaded.width;
    open_nodes_.emplace_back() = {&node, &record, loaded.unsplit_score, loaded.tie_band, 0};
  }

  /// Those of the finished batch. Each may be reopened, for a second search in the same order.
  [[nodiscard]] std::span<const ZeroGain> zero_gains() const { return zero_gains_; }

  /// As `open`, but the candidates that tied now compete by balance.
  void reopen(const ZeroGain& zero_gain, const LoadedNode& loaded) {
    is_balancing_ = true;
    open(*zero_gain.node, loaded, *zero_gain.record);
    open_nodes_.back().tie_band = kBalanceBand;
    open_nodes_.back().tied_from = zero_gain.tied_from;
  }

  /// Starts the candidates of a feature, and returns the part that their ids share.
  CandidateId add_trial(std::uint32_t feature) {
    return first_id_of_trial(add_trials({&feature, 1}));
  }

  /// Starts a trial for each feature, and returns the number of the first.
  std::size_t add_trials(std::span<const std::uint32_t> features) {
    Trial* added = trials_.extend(n_trials_, n_trials_ + features.size()) + n_trials_;
    for (const std::uint32_t feature : features) *added++ = {kNaN, feature};
    return std::exchange(n_trials_, n_trials_ + features.size());
  }

  /// A trial's ids hold ranks unless it is given a threshold.
  void set_threshold(CandidateId trial, double threshold) {
    trials_[trial_of(trial)].threshold = threshold;
  }

  /// Room for `n` more candidates, of which `commit` keeps the first. Ids may be written a
  /// vector further.
  CandidateRoom reserve(std::size_t n) {
    if (size_ + n > block_size_ && size_ > 0) flush();
    const std::size_t used = size_ * width_;
    return {left_.extend(used, used + (n * width_)) + used,
            right_.extend(used, used + (n * width_)) + used,
            ids_.extend(size_, size_ + n + CandidateSelector::kPadding) + size_};
  }

  void commit(std::size_t n) { size_ += n; }

  /// Enters candidates of the open node that were scored by other means.
  void enter_scored(const OrderedCuts& arranged, std::span<double> scores) {
    if (!is_under_way_ || open_nodes_.size() > 1) flush();
    if (is_balancing_) {
      const OpenNode& open = open_nodes_.back();
      detail::score_by_balance(open.node->rows, arranged, open.tied_from, scores);
    }
    selector_.enter(scores, arranged.ids);
  }

  /// Scores what is waiting. No candidate of the open node that scores below the result can win.
  double floor() {
    flush();
    return is_balancing_ ? open_nodes_.back().tied_from : selector_.floor();
  }

  void finish_batch() {
    score_block(open_nodes_.size());
    open_nodes_.clear();
    n_trials_ = 0;
  }

 private:
  static constexpr std::size_t kMostTrialsKept = std::size_t{1} << 20;

  struct Trial {
    double threshold;
    std::uint32_t feature;
  };

  struct OpenNode {
    const Node* node;
    SplitRecord* record;
    double unsplit_score;
    double tie_band;
    std::size_t end;       ///< Of its candidates in the block.
    double tied_from = 0;  ///< If reopened.
  };

  /// Scores the block, but leaves the last node open.
  void flush() {
    score_block(open_nodes_.size() - 1);
    open_nodes_.erase(open_nodes_.begin(), open_nodes_.end() - 1);
  }

  void score_block(std::size_t n_complete) {
    if (open_nodes_.empty()) return;
    open_nodes_.back().end = size_;
    const std::span<double> scores(scores_.take(size_ + CandidateSelector::kPadding), size_);
    if (size_ > 0) source_->score(left_.data(), right_.data(), width_, scores);
    if (min_weight_leaf_ > 0) refuse_light_sides(scores);
    if (!settings_->monotonic_cst.empty() && size_ > 0) refuse_unordered_sides(scores);
    if (is_balancing_) score_by_balance(scores);

    std::size_t begin = 0;
    for (std::size_t i = 0; i < open_nodes_.size(); begin = open_nodes_[i++].end) {
      const OpenNode& current = open_nodes_[i];
      if (!is_under_way_) selector_.start(*settings_->criterion, current.tie_band);
      const std::span<const double> own = scores.subspan(begin, current.end - begin);
      is_under_way_ = i >= n_complete;
      if (is_under_way_) {
        selector_.enter(own, ids_.data() + begin);
      } else {
        decide(current, selector_.finish(own, ids_.data() + begin));
      }
    }
    size_ = 0;
  }

  void decide(const OpenNode& decided, CandidateSelector::Result result) {
    SplitRecord& record = *decided.record;
    if (!is_balancing_) record = {};
    if (result.score == -kInfinity) return;
    const Trial& trial = trials_[trial_of(result.id)];
    record.feature = trial.feature;
    record.missing_left = has_missing_left(result.id);
    if (std::isnan(trial.threshold)) {
      record.last_left_rank = last_left_rank_of(result.id);
    } else {
      record.threshold = (result.id & kMissingAlone) == 0 ? trial.threshold : kInfinity;
    }
    if (is_balancing_) return;
    const NodeSummary& node = decided.node->summary;
    const double improvement = std::isnan(decided.unsplit_score)
                                   ? result.score
                                   : (result.score - decided.unsplit_score) / node.weight;
    record.improvement = accept_improvement(improvement, decided.tie_band, node);
    if (needs_balancing(*decided.node, record, decided.tie_band)) [[unlikely]] {
      zero_gains_.push_back({decided.node, &record, selector_.floor()});
    }
  }

  [[nodiscard]] double lighter_side(std::size_t candidate) const {
    return std::min(source_->weight_of(&left_[candidate * width_], width_),
                    source_->weight_of(&right_[candidate * width_], width_));
  }

  [[gnu::noinline]] void score_by_balance(std::span<double> scores) const {
    std::size_t i = 0;
    for (const OpenNode& current : open_nodes_) {
      for (; i < current.end; ++i) {
        scores[i] = scores[i] >= current.tied_from ? lighter_side(i) : -kInfinity;
      }
    }
  }

  void refuse_light_sides(std::span<double> scores) const {
    for (std::size_t i = 0; i < size_; ++i) {
      if (lighter_side(i) < min_weight_leaf_) scores[i] = -kInfinity;
    }
  }

  void refuse_unordered_sides(std::span<double> scores) {
    const std::span<double> left(values_.take(2 * size_), size_);
    const std::span<double> right(left.data() + size_, size_);
    source_->last_values(left_.data(), settings_->n_values, left);
    source_->last_values(right_.data(), settings_->n_values, right);
    std::size_t i = 0;
    for (const OpenNode& current : open_nodes_) {
      for (; i < current.end; ++i) {
        if (is_filler(ids_[i])) continue;
        const int direction = settings_->direction(trials_[trial_of(ids_[i])].feature);
        if (direction != 0 && !current.node->bounds.admit(direction, left[i], right[i])) {
          scores[i] = -kInfinity;
        }
      }
    }
  }

  Source* source_ = nullptr;
  const SplitSettings* settings_ = nullptr;
  double min_weight_leaf_ = 0;
  std::size_t block_size_ = 0;

  std::size_t width_ = 0;
  std::size_t size_ = 0;
  Scratch<double> left_;
  Scratch<double> right_;
  Scratch<CandidateId> ids_;
  Scratch<double> scores_;
  Scratch<double> values_;

  Scratch<Trial> trials_;
  std::size_t n_trials_ = 0;
  std::vector<OpenNode> open_nodes_;
  std::vector<ZeroGain> zero_gains_;
  CandidateSelector selector_;
  bool is_balancing_ = false;
  bool is_under_way_ = false;  ///< Whether the first node has candidates in the selector already.
};

}  // namespace hornbeam::detail
