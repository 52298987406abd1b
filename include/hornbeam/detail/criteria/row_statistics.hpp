// The statistics of an additive criterion, for a whole fit.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/detail/gradients/estimating_equation.hpp"

namespace hornbeam::detail {

class RowStatistics {
 public:
  RowStatistics(const BlockCriterion& criterion, const Targets& targets)
      : criterion_(&criterion),
        equation_(dynamic_cast<const EstimatingEquation*>(&criterion)),
        traits_(criterion.traits()),
        size_(criterion.n_statistics(targets)),
        borrowed_(targets.y.data()) {
    require(size_ > 0, criterion.name(), ".statistics must give at least one statistic");
    if (traits_.relabels) return;
    own_.resize(targets.n_rows() * size_);
    write(AllRows(targets).rows(), own_);
    // Most built-in losses sum y itself, and then need no second copy in memory or in the cache.
    are_y_ = std::ranges::equal(own_, targets.y);
    if (are_y_) own_ = std::vector<double>();
  }

  /// The statistics times their factors, without those whose factor is 0, as a quadratic
  /// criterion's. The result is only for a search, and may refer to these.
  [[nodiscard]] RowStatistics scaled(std::span<const double> factors, std::size_t n_rows) const {
    RowStatistics result(criterion_, data());
    result.size_ = size_ - static_cast<std::size_t>(std::ranges::count(factors, 0.0));
    const auto [least, most] = std::ranges::minmax(factors);
    if (most - least <= 1e-13 * most) return result;
    result.own_.reserve(n_rows * result.size_);
    for (const double* row = data(); row != data() + (n_rows * size_); row += size_) {
      for (std::size_t j = 0; j < size_; ++j) {
        if (factors[j] > 0) result.own_.push_back(row[j] * (factors[j] / most));
      }
    }
    return result;
  }

  /// Each node's influences on its `n_values` numbers, in the same way.
  [[nodiscard]] RowStatistics influences(std::size_t n_values) const {
    RowStatistics result(criterion_, nullptr);
    result.size_ = n_values;
    result.traits_.relabels = true;
    result.traits_.balanced = traits_.balanced;
    result.influenced_by_ = this;
    return result;
  }

  /// Null unless these are influences.
  [[nodiscard]] const RowStatistics* influenced_by() const { return influenced_by_; }
  [[nodiscard]] const BlockCriterion& criterion() const { return *criterion_; }
  /// Null unless the criterion is one of gradients.
  [[nodiscard]] const EstimatingEquation* equation() const { return equation_; }
  [[nodiscard]] const AdditiveTraits& traits() const { return traits_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool are_y() const { return are_y_; }

  /// Those of all rows, row after row. There are none if the criterion relabels.
  [[nodiscard]] const double* data() const { return own_.empty() ? borrowed_ : own_.data(); }

  /// Asks the criterion, and checks its answer.
  void write(const Rows& rows, std::span<double> statistics) const {
    criterion_->write_statistics(rows, statistics);
    for (std::size_t i = 0; i < statistics.size(); ++i) {
      if (std::isfinite(statistics[i])) continue;
      const Row row = rows[i / size_];
      if (row.weight == 0) continue;
      const bool lacks_side_data = rows.targets().side_data.empty() &&
                                   traits_.formula != Formula::kSideScore &&
                                   criterion_->reads_side_data(rows.targets());
      refuse(criterion_->name(), traits_.relabels ? ".relabel" : ".statistics", " gave ",
             statistics[i], " for row ", row.index, ", where y is ", row.y,
             "; statistics must be finite, and not NaN",
             lacks_side_data ? ". It reads side_data, but the fit was given none" : "");
    }
  }

 private:
  RowStatistics(const BlockCriterion* criterion, const double* borrowed)
      : criterion_(criterion),
        traits_{.formula = Formula::kSideScore,
                .is_centred = true,
                .is_convex = true,
                .is_quadratic = true},
        borrowed_(borrowed) {}

  const BlockCriterion* criterion_;
  const EstimatingEquation* equation_ = nullptr;
  const RowStatistics* influenced_by_ = nullptr;
  AdditiveTraits traits_;
  std::size_t size_ = 0;
  const double* borrowed_;
  std::vector<double> own_;
  bool are_y_ = false;
};

}  // namespace hornbeam::detail
