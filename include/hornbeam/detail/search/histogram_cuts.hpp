// Collects the cuts between the bins of one node's histograms, and picks the best.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "hornbeam/detail/kernels/histogram_kernel.hpp"
#include "hornbeam/detail/search/search.hpp"
#include "hornbeam/detail/splitters/zero_gain.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam::detail {

class HistogramCuts {
 public:
  /// No cut has more than `most_left_bins` on its left.
  HistogramCuts(const TreeContext& context, FeatureDraw& features,
                std::uint32_t most_left_bins = kMostItems)
      : context_(&context), draw_(&features), most_left_bins_(most_left_bins), scorer_(context) {}

  /// Loads a node, has `try_all(features)` offer the cuts of those that are drawn, and returns the
  /// winner. With `balances`, a node in which nothing gains is searched again, as zero_gain.hpp
  /// describes. There is no answer if the kernel cannot tell.
  template <class TryAll>
  std::optional<Cut> search(HistogramKernel& kernel, const OpenNode& node, bool balances,
                            const TryAll& try_all) {
    scale_ = kernel.load(node);
    if (scale_.state != NodeScale::kOpen)
      return scale_.state == NodeScale::kPure ? std::optional(Cut{}) : std::nullopt;
    kernel_ = &kernel;
    node_ = node;
    tied_from_.reset();
    near_best_.clear();
    block_.reserve(kernel.n_numbers(), 0);

    Cut best;
    for (double band = scale_.tie_band + scale_.error;; band = kBalanceBand) {
      selector_.start(context_->criterion(), band);
      features_.clear();
      Random random(node.key);
      draw_->draw(context_->rows(node), random, try_all);
      flush();
      const CandidateSelector::Result winner = selector_.finish(features_, node.key);
      if (winner.score == -kInfinity) return best;
      best = {.gain = tied_from_ ? best.gain : scale_.gain(winner.score),
              .last_left = last_left_rank_of(winner.id),
              .feature = features_[trial_of(winner.id)],
              .missing_left = has_missing_left(winner.id)};
      winning_trial_ = trial_of(winner.id);
      const bool gains_nothing = needs_balancing(best.gain, band, node.size);
      if (scale_.error > 0 && (gains_nothing || has_other_near_best())) return std::nullopt;
      if (tied_from_ || !balances || !gains_nothing) return best;
      tied_from_ = selector_.floor();
    }
  }

  /// The place of the last winner's feature among those that were tried.
  [[nodiscard]] std::size_t winning_trial() const { return winning_trial_; }

  /// Starts the cuts of a feature, and returns the part that their ids share.
  CandidateId add_trial(std::uint32_t feature) {
    features_.push_back(feature);
    return first_id_of_trial(features_.size() - 1);
  }

  /// Offers each cut that leaves both sides enough rows, with the missing values on either side.
  /// `last_rank_of(bin)` is the highest rank that a bin takes. With `bounds`, it also raises each
  /// bin's to what a cut inside it could score.
  template <class LastRankOf>
  void offer(Histogram bins, CandidateId trial, const LastRankOf& last_rank_of,
             double* bounds = nullptr) {
    std::uint32_t* counts = counts_.take(bins.size + 1 + kMostLanes);
    kernel_->count_rows(bins, counts);
    const std::size_t n_missing = counts[bins.size];
    Edges any_valid{bins.size + 1, 0};
    for (const bool missing_left : {false, true}) {
      if (missing_left && n_missing == 0) break;
      const Edges valid = valid_edges({counts, bins.size}, n_missing, missing_left);
      any_valid = {std::min(any_valid.first, valid.first), std::max(any_valid.end, valid.end)};
      const Edges written = bounds == nullptr ? valid : Edges{0, bins.size + 1, missing_left};
      if (written.first >= written.end) continue;
      const std::size_t at = reserve(written.end - written.first);
      kernel_->write_sides(bins, written, block_, at);
      if (bounds != nullptr) kernel_->raise_bounds(bins, block_, at, bounds);

      CandidateId* ids = ids_.data() + at - written.first;
      const CandidateId base = trial | (missing_left ? kMissingLeft : 0);
      if (bounds != nullptr) std::fill(ids, ids + written.end, kFiller);
      vectorized([=] {
        for (std::size_t edge = valid.first; edge < valid.end; ++edge) {
          ids[edge] = base | id_of_rank(last_rank_of(static_cast<std::uint32_t>(edge) - 1));
        }
      });
    }
    if (bounds == nullptr || !context_->counts_rows()) return;
    // The outermost bins have the loosest bounds, but may hold no cut that leaves enough rows.
    std::fill_n(bounds, std::max(any_valid.first, 1U) - 1, -kInfinity);
    std::fill(bounds + std::min(any_valid.end, bins.size), bounds + bins.size, -kInfinity);
  }

  /// Scores what is waiting. No cut that scores below the result can win.
  double floor() {
    flush();
    return tied_from_ ? *tied_from_ : selector_.floor();
  }

  /// For cuts that are scored by other means.
  [[nodiscard]] CandidateSelector& selector() { return selector_; }
  [[nodiscard]] std::optional<double> tied_from() const { return tied_from_; }

 private:
  static constexpr CandidateId kFiller = -1;

  struct NearBest {
    double score;
    std::tuple<std::size_t, bool, double> sides;  ///< Its trial, missing side and left weight.
  };

  /// A cut has a value on its left, as no threshold sends the missing values there alone.
  [[nodiscard]] Edges valid_edges(std::span<const std::uint32_t> counts, std::size_t n_missing,
                                  bool missing_left) const {
    const std::size_t fewest = context_->settings->min_child_size(node_.size);
    const std::size_t fewest_values = missing_left && n_missing < fewest ? fewest - n_missing
                                      : missing_left                     ? 1
                                                                         : fewest;
    Edges edges{0, static_cast<std::uint32_t>(counts.size()) + 1, missing_left};
    std::size_t n_left = 0;
    while (n_left < fewest_values && edges.first < counts.size()) n_left += counts[edges.first++];
    if (n_left < fewest_values) return {};
    for (std::size_t n_right = missing_left ? 0 : n_missing;
         n_right < fewest && edges.end > edges.first;) {
      n_right += counts[--edges.end - 1];
    }
    edges.end = std::min(edges.end, most_left_bins_ + 1);
    return edges;
  }

  /// Returns the place of the first of `n` more candidates.
  std::size_t reserve(std::size_t n) {
    if (size_ + n > block_.capacity()) {
      flush();
      const std::size_t capacity =
          std::max(n, std::min(scorer_.block_size(), most_in_cache(kernel_->n_numbers())));
      block_.reserve(kernel_->n_numbers(), capacity);
      ids_.take(capacity + kMostLanes);
      scores_.take(capacity + kMostLanes);
    }
    return std::exchange(size_, size_ + n);
  }

  void flush() {
    if (size_ == 0) return;
    const std::span<double> scores(scores_.data(), std::exchange(size_, 0));
    kernel_->score(block_, scores.size(), scores.data());
    scorer_.apply_constraints(block_, scores, [this](std::size_t i) {
      return is_filler(ids_[i]) ? Constraint{}
                                : context_->constraint(node_, features_[trial_of(ids_[i])]);
    });
    for (std::size_t i = 0; tied_from_ && i < scores.size(); ++i) {
      scores[i] =
          scores[i] >= *tied_from_ ? std::min(block_.left(0)[i], block_.right(0)[i]) : -kInfinity;
    }
    const auto [first, end] = selector_.enter(scores, ids_.data());
    for (std::size_t i = first; scale_.error > 0 && i < end; ++i) {
      if (scores[i] < selector_.floor() || is_filler(ids_[i])) continue;
      near_best_.push_back(
          {scores[i], {trial_of(ids_[i]), has_missing_left(ids_[i]), block_.left(0)[i]}});
    }
  }

  /// Whether the cuts that come near the best part the rows in more than one way.
  bool has_other_near_best() {
    std::erase_if(near_best_,
                  [floor = selector_.floor()](const NearBest& cut) { return cut.score < floor; });
    return std::ranges::any_of(
        near_best_, [this](const NearBest& cut) { return cut.sides != near_best_[0].sides; });
  }

  const TreeContext* context_;
  FeatureDraw* draw_;
  std::uint32_t most_left_bins_;
  BlockScorer scorer_;
  HistogramKernel* kernel_ = nullptr;
  OpenNode node_;
  NodeScale scale_;
  std::vector<NearBest> near_best_;      ///< Where scores have an error.
  std::optional<double> tied_from_;      ///< In the second search.
  std::vector<std::uint32_t> features_;  ///< By trial.
  std::size_t winning_trial_ = 0;
  CandidateSelector selector_;

  SideBlock block_;
  std::size_t size_ = 0;
  Scratch<CandidateId> ids_;
  Scratch<double> scores_;
  Scratch<std::uint32_t> counts_;
};

}  // namespace hornbeam::detail
