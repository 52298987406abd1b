// Orders a categorical feature's levels, so that a threshold can part them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/detail/levels/level_rows.hpp"
#include "hornbeam/detail/levels/observe.hpp"
#include "hornbeam/detail/levels/principal_axis.hpp"
#include "hornbeam/detail/levels/shrunken_means.hpp"
#include "hornbeam/detail/model/level_order.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// Levels are ordered by their means of one number that each row is given. For two classes or
/// squared error that is y, and the best set of levels is a cut in this order. Other criteria offer
/// several candidates, and the one whose order has the best cut is taken.
///
/// A level's mean has seen its own rows' targets, so an order by plain means gives them away. Only
/// a single tree takes that risk, in a column of few levels. Otherwise VarianceComponents says how
/// far to trust the means, and without trust the order is random.
class LevelOrdering {
 public:
  LevelOrdering(const Training& training, Summarizer& summarizer)
      : training_(&training), summarizer_(&summarizer) {}

  /// `key` seeds the random numbers.
  LevelOrder order(const Rows& rows, std::uint32_t feature, std::uint64_t key) {
    const Column& column = training_->table().columns()[feature];
    if (training_->options().has_order(feature))
      return LevelOrder::ascending(feature, column.missing_rank);

    const bool has_many_levels = column.missing_rank > kMostFewLevels;
    trusts_means_ = training_->plan().kind == ModelKind::kSingleTree && !has_many_levels;
    key_ = derive_key(~key, feature);
    gather(rows, column, training_->copies().originals(feature));

    const LevelRows& grouped = sample_.grouped;
    const std::size_t n_levels = grouped.levels.size();
    // A few repeated rows would make a column of IDs look perfect.
    const bool are_ids = has_many_levels && 4 * (grouped.rows.size() - n_levels) + 1 < n_levels;
    best_ = {};
    if (n_levels > 1 && !are_ids) try_candidates();
    if (!best_.positions.empty()) {
      // Levels of one row go as unseen ones do, and so teach the tree where that is.
      return placed(feature, best_.positions, [&](std::size_t i) {
        return !has_many_levels || !training_->lone_levels(feature)[grouped.levels[i]];
      });
    }

    std::vector<double> draws(n_levels);
    std::ranges::transform(grouped.levels, draws.begin(),
                           [&](Rank level) { return Random(derive_key(key_, level)).uniform(); });
    return placed(feature, draws, [&](std::size_t i) {
      return !has_many_levels || grouped.of(i).size() >= kFewestRowsAtRandom;
    });
  }

 private:
  using Keys = std::vector<std::pair<std::int64_t, std::uint32_t>>;  ///< Each with its level.

  /// In a random order of many levels, smaller ones go as unseen ones do: IDs then cost no memory.
  static constexpr std::size_t kFewestRowsAtRandom = 5;

  struct LevelCut {
    double score = -kInfinity;
    std::vector<RowIndex> rows{};  ///< Those on the left, and then the others.
    std::size_t n_left = 0;
  };

  struct Best {
    std::vector<double> positions;  ///< Of the best candidate that is trusted, by level.
    double score = -kInfinity;      ///< Of that candidate's best cut.
    LevelCut cut;                   ///< The best of any candidate.
  };

  /// A bootstrap's counts are noise, and the chances that it drew by are spent.
  void gather(const Rows& rows, const Column& column, std::span<const RowIndex> originals) {
    sample_.tree_rows = rows;
    grouper_.group(rows, column, sample_.grouped);
    sample_.weights.assign(sample_.grouped.rows.size(), 1.0);
    if (training_->plan().kind != ModelKind::kBaggedForest && !rows.targets().weights.empty()) {
      std::ranges::transform(sample_.rows(), sample_.weights.begin(), &Row::weight);
    }
    if (!originals.empty()) grouper_.merge_copies(originals, sample_.grouped, sample_.weights);
    is_scorer_prepared_ = false;
  }

  void try_candidates() {
    const Criterion& criterion = *training_->settings().criterion;
    if (const auto* additive = dynamic_cast<const BlockCriterion*>(&criterion)) {
      try_statistics(*additive);
    } else if (dynamic_cast<const SlotCriterion*>(&criterion) != nullptr) {
      try_axes(observe_classes(sample_), n_free_values());
    } else {
      const ObservedSummaries summaries = summarize();
      try_summary(summaries.value());
      try_summary(summaries.impurity());
    }
  }

  void try_statistics(const BlockCriterion& criterion) {
    constexpr int kMostRefinements = 2;
    if (criterion.traits().formula == Formula::kInfluence) {
      const std::size_t n_values = training_->shape().n_values;
      return try_axes(observe_value_influence(sample_, *training_->statistics(), n_values),
                      n_free_values());
    }
    const Targets& targets = training_->targets();
    const Observations statistics = observe_statistics(sample_, criterion);
    std::size_t n_free = statistics.n_dimensions;
    if (targets.has_classes() && targets.side_data.empty() && targets.n_outputs == 1) {
      n_free = std::min(n_free, n_free_values());
    }
    try_axes(statistics, n_free);
    // A centred score measures plain distances, which the unscaled axis follows already.
    if (n_free == 1 || criterion.traits().is_centred) return;

    if (criterion.traits().has_value) try_summary(summarize().value());
    if (criterion.traits().relabels) return try_each(statistics);
    for (int i = 0; i < kMostRefinements && best_.cut.n_left > 0; ++i) {
      const double before = best_.cut.score;
      const Rows sorted = sample_.tree_rows.with(best_.cut.rows);
      const std::size_t cut = best_.cut.n_left;
      try_candidate(
          observe_score_influence(sample_, criterion, sorted.before(cut), sorted.from(cut)),
          n_free);
      if (best_.cut.score == before) return;
    }
  }

  /// Levels may differ most in a statistic that only scales the score, such as an exposure.
  void try_each(const Observations& statistics) {
    constexpr std::size_t kMostStatistics = 8;
    for (std::size_t j = 0; j < std::min(statistics.n_dimensions, kMostStatistics); ++j) {
      std::vector<double> direction(statistics.n_dimensions);
      direction[j] = 1;
      try_candidate(statistics.along(direction), 1);
    }
  }

  /// `n_free` counts the dimensions that can vary on their own.
  void try_axes(const Observations& observed, std::size_t n_free) {
    if (observed.n_dimensions == 1 && observed.listed_dimensions.empty()) {
      best_.positions = positions_by(observed, 1);
      return;
    }
    const PrincipalAxis axis(observed);
    try_candidate(observed.along(axis.unscaled()), n_free);
    if (n_free > 1) try_candidate(observed.along(axis.scaled()), n_free);
  }

  /// What a criterion makes of a few rows has heavy tails, which would hide any effect.
  void try_summary(const Observations& summary) {
    const bool is_single = summary.n_dimensions == 1;
    Observations observed = is_single ? summary : summary.along(PrincipalAxis(summary).unscaled());
    if (!trusts_means_) observed.rank();
    try_candidate(observed, is_single ? 1 : n_free_values());
  }

  void try_candidate(const Observations& observed, std::size_t n_searched) {
    LevelCut cut = best_cut(observed.level_means());
    if (best_.positions.empty() || exceeds(cut.score, best_.score)) {
      if (std::vector<double> positions = positions_by(observed, n_searched); !positions.empty()) {
        best_.positions = std::move(positions);
        best_.score = cut.score;
      }
    }
    if (exceeds(cut.score, best_.cut.score)) best_.cut = std::move(cut);
  }

  /// Empty if the levels differ by no more than chance.
  [[nodiscard]] std::vector<double> positions_by(const Observations& observed,
                                                 std::size_t n_searched) const {
    if (trusts_means_) return observed.level_means();
    const VarianceComponents components(observed, n_searched);
    if (!components.has_effect()) return {};
    return components.shrink(observed.level_means(), sample_.grouped.levels, key_);
  }

  LevelCut best_cut(std::span<const double> means) {
    LevelCut best;
    std::vector<std::uint32_t> cuts;
    for (const auto& [key, level] : ascending(means)) {
      if (!best.rows.empty()) cuts.push_back(static_cast<std::uint32_t>(best.rows.size()));
      const std::span<const RowIndex> own = sample_.grouped.of(level);
      best.rows.insert(best.rows.end(), own.begin(), own.end());
    }
    std::vector<double> scores(cuts.size());
    prepared_scorer().score(sample_.tree_rows.with(best.rows), cuts, scores);
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      if (!exceeds(scores[i], best.score)) continue;
      best.score = scores[i];
      best.n_left = cuts[i];
    }
    return best;
  }

  CutScorer& prepared_scorer() {
    if (!scorer_) scorer_ = training_->settings().criterion->make_scorer();
    scorer_->set_job(training_->job());
    if (!std::exchange(is_scorer_prepared_, true)) scorer_->prepare(sample_.rows());
    return *scorer_;
  }

  [[nodiscard]] ObservedSummaries summarize() const {
    return {sample_, *summarizer_, training_->shape().n_values, !trusts_means_, ~key_};
  }

  /// The shares of an output's classes add up to 1.
  [[nodiscard]] std::size_t n_free_values() const {
    const Shape& shape = training_->shape();
    return std::max<std::size_t>(shape.n_values - shape.n_classes.size(), 1);
  }

  static bool exceeds(double score, double other) {
    return score - (kTieTolerance * std::abs(score)) > other;
  }

  /// Sorts the levels. Positions that differ only by rounding tie, and keep the levels' order.
  static Keys ascending(std::span<const double> positions) {
    double largest = 0;
    for (const double position : positions) largest = std::max(largest, std::abs(position));
    Keys keys(positions.size());
    for (std::uint32_t i = 0; i < keys.size(); ++i) {
      const double share = positions[i] / largest;
      keys[i] = {std::isnan(share) ? 0 : std::llround(share * 0x1p40), i};
    }
    std::ranges::sort(keys);
    return keys;
  }

  /// Numbers the sample's levels that `is_placed`. The others go where missing values go.
  template <class IsPlaced>
  [[nodiscard]] LevelOrder placed(std::uint32_t feature, std::span<const double> positions,
                                  const IsPlaced& is_placed) const {
    std::vector<LevelOrder::Place> places;
    std::vector<double> kept;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (!is_placed(i)) continue;
      places.push_back({sample_.grouped.levels[i], 0});
      kept.push_back(positions[i]);
    }
    for (Rank next = 0; const auto& [key, i] : ascending(kept)) places[i].position = next++;
    return {feature, training_->table().columns()[feature].missing_rank, std::move(places)};
  }

  const Training* training_;
  Summarizer* summarizer_;
  LevelGrouper grouper_;
  std::unique_ptr<CutScorer> scorer_;

  // Of the call in progress.
  LevelSample sample_;
  std::uint64_t key_ = 0;
  bool trusts_means_ = false;
  bool is_scorer_prepared_ = false;
  Best best_;
};

}  // namespace hornbeam::detail
