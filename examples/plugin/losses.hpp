// A criterion of each base class.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hornbeam/plugin.hpp>
#include <span>
#include <string>
#include <vector>

namespace losses {

/// Claims for each year of cover, with the years in `side_data`.
struct ClaimRate : hornbeam::AdditiveCriterion<ClaimRate, 2> {
  double min_years = 1;

  Sums statistics(const hornbeam::Row& row) const { return {row.y, row.side_data[0]}; }
  double value(const Totals& totals) const { return totals.sum(0) / totals.sum(1); }

  double gain(const Totals& left, const Totals& right) const {
    const double years = left.sum(1) + right.sum(1);
    const double step = value(left) - value(right);
    const double spread = step * step * left.sum(1) * right.sum(1) / (years * years);
    return std::min(left.sum(1), right.sum(1)) < min_years ? -hornbeam::kInfinity : spread;
  }

  hornbeam::Task task() const override { return hornbeam::Task::kRegression; }
  bool estimates_y() const override { return false; }

  void check(const hornbeam::Targets& targets) const override {
    hornbeam::require(targets.n_side_columns() == 1, "side_data must hold the years of cover");
    hornbeam::require(min_years > 0, "min_years must be positive, but is ", min_years);
  }
};

/// Splits by who lies above the node's mean, so that an outlier counts as any other row.
struct AboveTheMean : hornbeam::AdditiveCriterion<AboveTheMean, 1> {
  void relabel(const hornbeam::Rows& node, std::span<double> is_above) const {
    double sum = 0;
    for (const hornbeam::Row& row : node) sum += row.weight * row.y;
    const double mean = sum / node.weight();
    for (std::size_t i = 0; i < node.size(); ++i) is_above[i] = node[i].y > mean ? 1 : 0;
  }

  double impurity(const Totals& totals) const { return totals.mean(0) * (1 - totals.mean(0)); }
};

/// An expectile: squared error in which a miss from above and one from below weigh differently.
struct Expectile : hornbeam::GradientCriterion<Expectile> {
  double level = 0.5;

  double gradient(const hornbeam::Row& row, double value) const {
    return (value - row.y) * hornbeam::select(row.y > value, level, 1 - level);
  }
};

/// A straight line in a dose, which is in `side_data`.
struct DoseResponse : hornbeam::GradientCriterion<DoseResponse, 2> {
  std::vector<double> first_guess{0, 0};

  Values start(const hornbeam::Rows& /*rows*/) const {
    return {first_guess.at(0), first_guess.at(1)};
  }

  Values gradient(const hornbeam::Row& row, const Values& value) const {
    const double miss = value[0] + (value[1] * row.side_data[0]) - row.y;
    return {miss, miss * row.side_data[0]};
  }

  std::vector<std::string> output_names() const override { return {"intercept", "slope"}; }
  bool estimates_y() const override { return false; }
};

/// One less the sum of the class shares' cubes, where Gini has their squares.
struct Cubic : hornbeam::ClassCriterion<Cubic> {
  static double term(double class_weight) { return class_weight * class_weight * class_weight; }
  static double loss(double weight, double terms) {
    return weight > 0 ? weight - (terms / (weight * weight)) : 0;
  }
};

/// The largest miss of a node that predicts the middle of its targets' range.
struct WorstCase : hornbeam::Criterion {
  double node_impurity(const hornbeam::Rows& rows) const override {
    const auto [low, high] = std::ranges::minmax(rows, {}, &hornbeam::Row::y);
    return (high.y - low.y) / 2;
  }

  void node_value(const hornbeam::Rows& rows, std::span<double> value) const override {
    const auto [low, high] = std::ranges::minmax(rows, {}, &hornbeam::Row::y);
    value[0] = (low.y + high.y) / 2;
  }

  std::size_t n_values(const hornbeam::Targets& /*targets*/) const override { return 1; }
};

/// The same loss, in linear time for each scan.
class FastWorstCase : public hornbeam::IncrementalCriterion<FastWorstCase> {
 public:
  void reset(const hornbeam::Rows& rows) {
    left_.assign(rows.size() + 1, {});
    right_.assign(rows.size() + 1, {});
    for (std::size_t i = 0, j = rows.size(); j > 0; ++i, --j) {
      left_[i + 1] = left_[i].with(rows[i]);
      right_[j - 1] = right_[j].with(rows[j - 1]);
    }
  }

  void update(std::size_t position) { cut_ = position; }
  double proxy_impurity_improvement() const { return -(left_[cut_].loss() + right_[cut_].loss()); }

  double node_impurity(const hornbeam::Rows& rows) const override {
    return WorstCase{}.node_impurity(rows);
  }

  void node_value(const hornbeam::Rows& rows, std::span<double> value) const override {
    WorstCase{}.node_value(rows, value);
  }

  std::size_t n_values(const hornbeam::Targets& /*targets*/) const override { return 1; }

 private:
  struct Side {
    double weight = 0;
    double low = hornbeam::kInfinity;
    double high = -hornbeam::kInfinity;

    Side with(const hornbeam::Row& row) const {
      return {weight + row.weight, std::min(low, row.y), std::max(high, row.y)};
    }
    double loss() const { return weight * (high - low) / 2; }
  };

  std::vector<Side> left_;
  std::vector<Side> right_;
  std::size_t cut_ = 0;
};

}  // namespace losses
