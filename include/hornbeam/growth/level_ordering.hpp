// Orders a categorical feature's levels by what the criterion would predict for each.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/data/sample.hpp"
#include "hornbeam/growth/principal_axis.hpp"
#include "hornbeam/model/level_order.hpp"
#include "hornbeam/model/shape.hpp"
#include "hornbeam/splitters/splitter.hpp"
#include "hornbeam/support/key_sort.hpp"

namespace hornbeam {

/// For two classes or squared error, the best set of levels is a cut in this order.
///
/// A level's value has seen its own rows' targets, so with few rows for each, as in a column of
/// IDs, the order would give the targets away. Such levels share one position: the pool.
class LevelOrdering {
 public:
  LevelOrder order(const Sample& sample, const Rows& rows, std::uint32_t feature,
                   Splitter& splitter, const Shape& shape) {
    const Column& column = sample.table().columns()[feature];
    width_ = shape.n_values;
    group_by_level(rows, column);
    keep_finite(splitter);

    const std::size_t n_listed = groups_.size();
    if (!pooled_.empty()) {
      std::ranges::sort(pooled_);
      add_pool(rows.with(pooled_), splitter);
    }
    const std::vector<std::uint32_t> positions = positions_by_value(shape);
    std::vector<LevelOrder::Place> places(n_listed);
    for (std::size_t i = 0; i < n_listed; ++i) places[i] = {groups_[i].id, positions[i]};
    return {feature, column.gap_rank, std::move(places),
            groups_.size() > n_listed ? positions.back() : LevelOrder::kGap};
  }

 private:
  static constexpr std::size_t kMostLevelsUnguarded = 32;
  static constexpr std::size_t kFewestRowsIfGuarded = 5;

  /// Makes a node of each level's rows, with the level as its id.
  void group_by_level(const Rows& rows, const Column& column) {
    const std::span<SortKey> keys(keys_.take(rows.size()), rows.size());
    std::ranges::transform(rows.indices(), keys.begin(), [codes = column.codes](RowIndex row) {
      return make_key(codes[row], row);
    });
    sorter_.sort(keys, 0, column.gap_rank);
    RowIndex* sorted = sorted_.take(rows.size());
    std::ranges::transform(keys, sorted, position_of);

    const std::size_t fewest_rows =
        column.gap_rank > kMostLevelsUnguarded ? kFewestRowsIfGuarded : 1;
    groups_.clear();
    pooled_.clear();
    for (auto first = keys.begin(); first != keys.end() && rank_of(*first) != column.gap_rank;) {
      const Rank level = rank_of(*first);
      const auto end =
          std::find_if(first, keys.end(), [level](SortKey key) { return rank_of(key) != level; });
      const std::span<const RowIndex> own(sorted + (first - keys.begin()),
                                          sorted + (end - keys.begin()));
      if (own.size() < fewest_rows) {
        pooled_.insert(pooled_.end(), own.begin(), own.end());
      } else {
        groups_.push_back({.rows = rows.with(own), .id = level});
      }
      first = end;
    }
  }

  static bool is_finite(std::span<const double> value) {
    return std::ranges::all_of(value, [](double number) { return std::isfinite(number); });
  }

  /// Values the groups, and pools those that the criterion has no value for.
  void keep_finite(Splitter& splitter) {
    values_.resize(groups_.size() * width_);
    if (!groups_.empty()) splitter.summarize_all(groups_, values_);
    std::size_t n_kept = 0;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const std::span<const double> value(&values_[i * width_], width_);
      if (is_finite(value)) {
        if (n_kept < i) std::ranges::copy(value, &values_[n_kept * width_]);
        groups_[n_kept++] = groups_[i];
      } else {
        const auto own = groups_[i].rows.indices();
        pooled_.insert(pooled_.end(), own.begin(), own.end());
      }
    }
    groups_.resize(n_kept);
    values_.resize(n_kept * width_);
  }

  /// A pool without a value stays out of the order, and goes where gaps go.
  void add_pool(const Rows& rows, Splitter& splitter) {
    Node pool{.rows = rows};
    std::vector<double> value(width_);
    splitter.summarize_all({&pool, 1}, value);
    if (!is_finite(value)) return;
    groups_.push_back(pool);
    values_.insert(values_.end(), value.begin(), value.end());
  }

  [[nodiscard]] std::vector<std::uint32_t> positions_by_value(const Shape& shape) const {
    std::vector<double> weights;
    std::vector<double> scores;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      weights.push_back(groups_[i].summary.weight);
      scores.push_back(values_[((i + 1) * width_) - 1]);
    }
    // Of two classes' shares, one says all.
    if (width_ > (shape.is_classifier() ? 2 : 1))
      scores = principal_scores(values_, weights, width_);

    std::vector<std::uint32_t> by_score(groups_.size());
    std::iota(by_score.begin(), by_score.end(), 0U);
    std::ranges::stable_sort(by_score, {}, [&](std::size_t group) { return scores[group]; });
    std::vector<std::uint32_t> positions(groups_.size());
    for (std::uint32_t i = 0; i < by_score.size(); ++i) positions[by_score[i]] = i;
    return positions;
  }

  std::size_t width_ = 1;
  KeySorter sorter_;
  Scratch<SortKey> keys_;
  Scratch<RowIndex> sorted_;
  std::vector<Node> groups_;
  std::vector<double> values_;
  std::vector<RowIndex> pooled_;
};

}  // namespace hornbeam
