// Scores a single tree on some rows, and again when a few of them move to other leaves.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/explain/pair_counter.hpp"
#include "hornbeam/detail/model/compact_tree.hpp"
#include "hornbeam/explain/scoring.hpp"

namespace hornbeam::detail {

/// The row at a position goes to another leaf.
struct MovedRow {
  std::uint32_t position;
  LeafIndex leaf;
};

/// Resolves the default, and refuses a score that does not suit the tree.
inline Scoring scoring_for(const CompactTree& tree, Scoring scoring) {
  const auto [first, last] =
      !tree.events.empty()         ? std::pair(Scoring::kConcordance, Scoring::kConcordance)
      : tree.shape.is_classifier() ? std::pair(Scoring::kAccuracy, Scoring::kNegBrierScore)
                                   : std::pair(Scoring::kR2, Scoring::kNegMeanAbsoluteError);
  require(scoring == Scoring::kDefault || (scoring >= first && scoring <= last),
          "the scoring is for another kind of forest");
  return scoring == Scoring::kDefault ? first : scoring;
}

/// One thread's.
class TreeScorer {
 public:
  /// `all` are the training rows, which it refers to.
  TreeScorer(Scoring scoring, const Rows& all) : scoring_(scoring), rows_(all) {
    for (std::size_t output = 0; output < all.targets().n_outputs; ++output)
      factors_.push_back(scoring == Scoring::kR2 ? precision_of(all, output) : 1);
  }

  /// Turns to a tree, and to the rows that are scored with their leaves. False if there is no
  /// score.
  bool start(const CompactTree& tree, std::span<const RowIndex> rows,
             std::vector<LeafIndex> leaves) {
    tree_ = &tree;
    rows_ = rows_.with(rows);
    weight_ = rows_.weight();
    leaves_ = std::move(leaves);
    if (scoring_ == Scoring::kConcordance) {
      std::vector<Outcome> outcomes;
      for (const Row& row : rows_) outcomes.emplace_back(row);
      pairs_.emplace(std::move(outcomes));
      ranks_ = rank_risks(values_in(0));
    } else if (scoring_ == Scoring::kRocAuc) {
      sort_leaves();
    } else {
      losses_.resize(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) losses_[i] = loss(rows_[i], leaves_[i]);
      return !rows.empty();
    }
    return !std::isnan(score_ = rank_score());
  }

  /// By how much the score drops.
  double drop(std::span<MovedRow> moves) {
    if (moves.empty()) return 0;
    if (scoring_ == Scoring::kConcordance || scoring_ == Scoring::kRocAuc) {
      const auto exchange = [&] {
        for (MovedRow& moved : moves) std::swap(moved.leaf, leaves_[moved.position]);
      };
      exchange();
      const double score = rank_score();
      exchange();
      return score_ - score;
    }
    double sum = 0;
    for (const auto [position, leaf] : moves)
      sum += rows_[position].weight * (loss(rows_[position], leaf) - losses_[position]);
    return sum / weight_;
  }

 private:
  /// One over the variance. Measured from one of its own values, a constant output has exactly
  /// none.
  static double precision_of(const Rows& all, std::size_t output) {
    const double origin = std::ranges::max(all, {}, &Row::weight).targets[output];
    const double total = all.weight();
    double mean = 0;
    for (const Row& row : all) mean += row.weight / total * (row.targets[output] - origin);
    double variance = 0;
    for (const Row& row : all) {
      const double distance = row.targets[output] - origin - mean;
      variance += row.weight / total * distance * distance;
    }
    return variance > 0 ? 1 / variance : 0;
  }

  [[nodiscard]] double loss(const Row& row, LeafIndex leaf) const {
    std::uint32_t only = 0;
    const ValueView value = tree_->leaf_values.of(leaf, only);
    double sum = 0;
    for (std::size_t output = 0, first = 0; output < factors_.size(); ++output) {
      if (tree_->shape.is_classifier()) {
        const std::size_t n_classes = tree_->shape.n_classes[output];
        sum += class_loss(value, first, n_classes,
                          first + static_cast<std::size_t>(row.targets[output]));
        first += n_classes;
      } else {
        const double miss = std::abs(value.numbers[output] - row.targets[output]);
        sum += scoring_ == Scoring::kNegMeanAbsoluteError ? miss : miss * miss * factors_[output];
      }
    }
    return sum / static_cast<double>(factors_.size());
  }

  /// For the output whose slots start at `first`. Of two classes, Brier's score counts only one.
  [[nodiscard]] double class_loss(ValueView value, std::size_t first, std::size_t n_classes,
                                  std::size_t truth) const {
    double squares = 1;
    std::pair<double, std::size_t> likeliest{0, first};
    value.for_each([&](std::size_t slot, double share) {
      if (slot - first >= n_classes) return;
      squares += share * (share - (slot == truth ? 2 : 0));
      if (share > likeliest.first) likeliest = {share, slot};
    });
    if (scoring_ == Scoring::kAccuracy) return likeliest.second == truth ? 0 : 1;
    return n_classes == 2 ? squares / 2 : squares;
  }

  [[nodiscard]] std::vector<double> values_in(std::size_t slot) const {
    std::vector<double> values(tree_->n_leaves());
    for (LeafIndex leaf = 0; leaf < values.size(); ++leaf) {
      tree_->leaf_values.for_each(leaf, [&](std::size_t own, double value) {
        if (own == slot) values[leaf] = value;
      });
    }
    return values;
  }

  /// Of two classes, the second says it all.
  void sort_leaves() {
    curves_.clear();
    for (std::size_t output = 0, first = 0; const std::size_t n_classes : tree_->shape.n_classes) {
      for (std::size_t label = n_classes == 2 ? 1 : 0; label < n_classes; ++label) {
        const std::vector<double> shares = values_in(first + label);
        std::vector<double> sorted = shares;
        std::ranges::sort(sorted);
        sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
        RocCurve& curve =
            curves_.emplace_back(RocCurve{output, static_cast<double>(label), sorted.size(), {}});
        for (const double share : shares)
          curve.ranks.push_back(
              static_cast<std::uint32_t>(std::ranges::lower_bound(sorted, share) - sorted.begin()));
      }
      first += n_classes;
      ++output;
    }
  }

  /// A class that the rows lack, or that all have, is left out.
  double rank_score() {
    if (pairs_)
      return pairs_->concordance(ranks_.size(),
                                 [this](std::size_t i) { return ranks_[leaves_[i]]; });
    double sum = 0;
    double n_curves = 0;
    for (const RocCurve& curve : curves_) {
      std::vector<double> weights(2 * curve.n_ranks);  // Of the others, and of the class.
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        const Row row = rows_[i];
        weights[(2 * curve.ranks[leaves_[i]]) +
                (row.targets[curve.output] == curve.label ? 1 : 0)] += row.weight;
      }
      double others = 0;
      double own = 0;
      double area = 0;
      for (std::size_t at = 0; at < weights.size(); at += 2) {
        area += weights[at + 1] * (others + (weights[at] / 2));
        others += weights[at];
        own += weights[at + 1];
      }
      if (others == 0 || own == 0) continue;
      sum += area / others / own;
      ++n_curves;
    }
    return n_curves > 0 ? sum / n_curves : kNaN;
  }

  struct RocCurve {
    std::size_t output;
    double label;
    std::size_t n_ranks;
    std::vector<std::uint32_t> ranks;  ///< Of the leaves' shares of the class.
  };

  Scoring scoring_;
  std::vector<double> factors_;  ///< By output.
  const CompactTree* tree_ = nullptr;
  Rows rows_;
  double weight_ = 0;
  std::vector<LeafIndex> leaves_;
  std::vector<double> losses_;  ///< Of the rows, under a score that is their mean.
  double score_ = 0;            ///< Under one of ranks.
  std::optional<PairCounter> pairs_;
  std::vector<RiskRank> ranks_;
  std::vector<RocCurve> curves_;
};

}  // namespace hornbeam::detail
