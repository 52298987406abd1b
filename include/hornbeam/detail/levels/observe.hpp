// What each kind of criterion can tell about rows, as Observations.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/criteria/block_criterion.hpp"
#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/criteria/summarizer.hpp"
#include "hornbeam/detail/levels/level_rows.hpp"
#include "hornbeam/detail/levels/observations.hpp"
#include "hornbeam/detail/support/sort_by_key.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// A tree's rows by level, each with the weight that it has as evidence.
struct LevelSample {
  Rows tree_rows;
  LevelRows grouped;
  std::vector<double> weights;

  [[nodiscard]] Rows rows() const { return tree_rows.with(grouped.rows); }
  [[nodiscard]] Observations blank() const { return {grouped.starts, weights}; }
};

inline Observations observe_classes(const LevelSample& sample) {
  const Targets& targets = sample.tree_rows.targets();
  Observations observed = sample.blank();
  if (targets.n_outputs == 1 && targets.n_slots() <= 2) {
    observed.values.resize(observed.size());
    std::ranges::transform(sample.grouped.rows, observed.values.begin(),
                           [&](RowIndex row) { return targets.y[row]; });
    observed.centre();
    return observed;
  }
  observed.n_dimensions = targets.n_slots();
  observed.n_entries = targets.n_outputs;
  for (const RowIndex row : sample.grouped.rows) {
    SlotCriterion::append_slots(targets, row, observed.listed_dimensions);
  }
  return observed;
}

inline std::vector<double> statistics_of(const BlockCriterion& criterion, const Rows& rows) {
  std::vector<double> statistics(rows.size() * criterion.n_statistics(rows.targets()));
  criterion.write_statistics(rows, statistics);
  return statistics;
}

inline Observations observe_statistics(const LevelSample& sample, const BlockCriterion& criterion) {
  Observations observed = sample.blank();
  observed.n_dimensions = observed.n_entries = criterion.n_statistics(sample.tree_rows.targets());
  observed.values = statistics_of(criterion, sample.rows());
  observed.centre();
  return observed;
}

/// Each row's influence on the value of all.
inline Observations observe_value_influence(const LevelSample& sample,
                                            const RowStatistics& statistics, std::size_t n_values) {
  Observations observed = sample.blank();
  observed.n_dimensions = observed.n_entries = n_values;
  observed.values.resize(observed.size() * n_values);
  Influences().of_rows(statistics.criterion(), statistics.data(), statistics.size(), sample.rows(),
                       n_values, observed.values);
  observed.centre();
  return observed;
}

/// How much more a split would score with a little more of each row on its left than on its right.
/// Of all the ways in which statistics differ, this is the one that the criterion rewards.
inline Observations observe_score_influence(const LevelSample& sample,
                                            const BlockCriterion& criterion, const Rows& left,
                                            const Rows& right) {
  const std::size_t k = criterion.n_statistics(left.targets());
  const std::size_t width = 1 + k;
  std::vector<double> totals(2 * width);
  for (const auto& [side, own] : {std::pair(left, &totals[0]), std::pair(right, &totals[width])}) {
    const std::vector<double> statistics = statistics_of(criterion, side);
    for (std::size_t i = 0; i < side.size(); ++i) {
      own[0] += side[i].weight;
      for (std::size_t j = 0; j < k; ++j) own[1 + j] += side[i].weight * statistics[(i * k) + j];
    }
  }
  const double step = std::min(totals[0], totals[width]) / 1024;
  const std::vector<double> statistics = statistics_of(criterion, sample.rows());

  Observations observed = sample.blank();
  const std::size_t most_rows = criterion.traits().block_size / 2;
  std::vector<double> lefts;
  std::vector<double> rights;
  std::vector<double> scores;
  for (std::size_t first = 0; first < observed.size(); first += most_rows) {
    const std::size_t n = std::min(most_rows, observed.size() - first);
    lefts.resize(2 * n * width);
    rights.resize(2 * n * width);
    scores.resize(2 * n);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= k; ++j) {
        const double added = j == 0 ? step : step * statistics[((first + i) * k) + j - 1];
        const std::size_t at = (j * 2 * n) + i;
        lefts[at] = totals[j] + added;
        rights[at] = totals[width + j];
        lefts[at + n] = totals[j];
        rights[at + n] = totals[width + j] + added;
      }
    }
    criterion.score_splits({lefts.data(), 2 * n, 2 * n, k}, {rights.data(), 2 * n, 2 * n, k},
                           scores);
    for (std::size_t i = 0; i < n; ++i) observed.values.push_back(scores[n + i] - scores[i]);
  }
  observed.centre();
  return observed;
}

/// The criterion's value and impurity for whole levels, or for random parts of each. A criterion
/// without sums says nothing of single rows, so the parts show how far its answers vary by chance.
class ObservedSummaries {
 public:
  ObservedSummaries(const LevelSample& sample, Summarizer& summarizer, std::size_t n_values,
                    bool in_parts, std::uint64_t key) {
    std::vector<Rows> parts;
    std::vector<std::uint32_t> positions;
    rows_.reserve(sample.grouped.rows.size());
    for (std::size_t level = 0; level < sample.grouped.levels.size(); ++level) {
      positions.resize(sample.grouped.of(level).size());
      std::iota(positions.begin(), positions.end(), sample.grouped.starts[level]);
      if (in_parts) shuffle_rows(sample.rows(), positions, Random(derive_key(key, level)));
      add_parts(sample, positions, in_parts ? count_parts(positions.size()) : 1, parts);
    }
    value_ = impurity_ = {starts_, weights_, n_rows_};
    value_.n_dimensions = value_.n_entries = n_values;
    value_.values.resize(parts.size() * n_values);
    impurity_.values.resize(parts.size());
    summarizer.write_values(parts, value_.values, impurity_.values);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].size() == 1) impurity_.values[i] = kNaN;
    }
    value_.centre();
    impurity_.centre();
  }
  ObservedSummaries(const ObservedSummaries&) = delete;
  ObservedSummaries& operator=(const ObservedSummaries&) = delete;

  [[nodiscard]] const Observations& value() const { return value_; }
  [[nodiscard]] const Observations& impurity() const { return impurity_; }

 private:
  static std::size_t count_parts(std::size_t n_rows) {
    return std::min(n_rows, std::clamp<std::size_t>(n_rows / 8, 2, 8));
  }

  /// Sorting comes first, so that the order of the table's rows does not matter.
  static void shuffle_rows(const Rows& rows, std::span<std::uint32_t> positions, Random random) {
    sort_by_key(positions, [&](std::size_t position) {
      return RealKey{rows[position].y, rows[position].weight};
    });
    shuffle(positions, random);
  }

  void add_parts(const LevelSample& sample, std::span<const std::uint32_t> positions,
                 std::size_t n_parts, std::vector<Rows>& parts) {
    for (std::size_t part = 0; part < n_parts; ++part) {
      const std::size_t first = rows_.size();
      double weight = 0;
      for (std::size_t i = part; i < positions.size(); i += n_parts) {
        rows_.push_back(sample.grouped.rows[positions[i]]);
        weight += sample.weights[positions[i]];
      }
      const std::span<RowIndex> own = std::span(rows_).subspan(first);
      std::ranges::sort(own);
      parts.push_back(sample.tree_rows.with(own));
      weights_.push_back(weight);
      n_rows_.push_back(static_cast<std::uint32_t>(own.size()));
    }
    starts_.push_back(static_cast<std::uint32_t>(parts.size()));
  }

  std::vector<RowIndex> rows_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<double> weights_;
  std::vector<std::uint32_t> n_rows_;
  Observations value_;
  Observations impurity_;
};

}  // namespace hornbeam::detail
