// Asks a criterion what groups of rows predict.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "hornbeam/detail/criteria/row_statistics.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// One thread's means of summarising. An additive criterion is asked about many groups at once.
class Summarizer {
 public:
  /// `statistics` is null unless the criterion is additive.
  Summarizer(const Criterion& criterion, const RowStatistics* statistics, std::size_t n_values)
      : criterion_(&criterion),
        statistics_(statistics),
        n_values_(n_values),
        checks_values_(criterion.needs_values_checked()),
        has_impurity_(criterion.has_impurity()),
        goes_by_totals_(statistics != nullptr && !statistics->traits().relabels &&
                        statistics->traits().formula != Formula::kSideScore) {}

  /// Whether a group's impurity, and any value but the default, follow from its totals.
  [[nodiscard]] bool goes_by_totals() const { return goes_by_totals_; }

  /// The criterion's own summary. `value()` then has the rest.
  NodeSummary summarize(const Rows& rows) {
    const std::span<double> value(value_.take(n_values_), n_values_);
    NodeSummary summary;
    const auto ask = [&](std::size_t, std::span<double> own) {
      summary = criterion_->summarize(rows, own);
    };
    checks_values_ ? collect_values(*criterion_, buffer_, value, n_values_, ask) : ask(0, value);
    return summary;
  }

  [[nodiscard]] std::span<double> value() const { return {value_.data(), n_values_}; }

  /// Returns an impurity, unless it is no number.
  [[nodiscard]] double checked(double impurity) const {
    if (has_impurity_ && !std::isfinite(impurity)) refuse_answer(*criterion_, Answer::kImpurity);
    return impurity;
  }

  /// Writes each group's value. Where it costs nothing more, `impurities` gets theirs; else NaN.
  void write_values(std::span<const Rows> groups, std::span<double> values,
                    std::span<double> impurities) {
    std::ranges::fill(impurities, kNaN);
    if (goes_by_totals_ && statistics_->traits().has_value) {
      double* totals = totals_.take(groups.size() * (1 + statistics_->size()));
      for (std::size_t i = 0; i < groups.size(); ++i) add_up(groups[i], totals + i, groups.size());
      statistics_->criterion().write_values(
          {totals, groups.size(), groups.size(), statistics_->size()}, values);
      return;
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const std::span<double> own = values.subspan(i * n_values_, n_values_);
      if (goes_by_totals_) {
        mean_value(groups[i], own);
      } else {
        impurities[i] = summarize(groups[i]).impurity;
        std::ranges::copy(value(), own.begin());
      }
    }
  }

  /// Writes the rows' weight and their sums, `pitch` places apart.
  void add_up(const Rows& rows, double* totals, std::size_t pitch) const {
    const std::size_t k = statistics_->size();
    const double* statistics = statistics_->data();
    const RowWeights weights = rows.source().weights;
    totals[0] = rows.weight();
    for (std::size_t j = 0; j < k; ++j) {
      double sum = 0;
      for (const RowIndex row : rows.indices())
        sum += weights[row] * statistics[(std::size_t{row} * k) + j];
      totals[(1 + j) * pitch] = sum;
    }
  }

 private:
  const Criterion* criterion_;
  const RowStatistics* statistics_;
  std::size_t n_values_;
  bool checks_values_;
  bool has_impurity_;
  bool goes_by_totals_;
  GuardedBuffer buffer_;
  Scratch<double> value_;
  Scratch<double> totals_;
};

}  // namespace hornbeam::detail
