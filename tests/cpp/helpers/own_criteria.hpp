// Criteria as users write them, one of each kind.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/additive_criterion.hpp"
#include "hornbeam/criteria/incremental_criterion.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"

namespace hornbeam::test {

using namespace detail;

struct CoinVariance : AdditiveCriterion<CoinVariance, 1> {
  static constexpr bool kConvex = true;
  static Sums statistics(const Row& row) { return {(row.y - 1) / 9}; }
  static double impurity(const Totals& totals) { return totals.mean(0) * (1 - totals.mean(0)); }
};

struct Gamma : AdditiveCriterion<Gamma, 2> {
  static Sums statistics(const Row& row) { return {row.y, std::log(row.y)}; }
  static double impurity(const Totals& totals) { return std::log(totals.mean(0)) - totals.mean(1); }
};

template <std::size_t K>
struct RankedProbability : AdditiveCriterion<RankedProbability<K>, K> {
  static void statistics(const Row& row, std::span<double> above) {
    for (std::size_t k = 0; k < K; ++k) above[k] = row.y - 2 > k ? 1 : 0;
  }
  static double impurity(const Totals& totals) {
    double impurity = 0;
    for (std::size_t k = 0; k < K; ++k) impurity += totals.mean(k) * (1 - totals.mean(k));
    return impurity;
  }
};

/// How far apart the sides' means of y, y^2, ... y^K lie. It refuses a left side lighter than 1.55.
template <std::size_t K>
struct MomentDistance : AdditiveCriterion<MomentDistance<K>, K> {
  static constexpr double kLightestLeft = 1.55;

  static void statistics(const Row& row, std::span<double> powers) {
    for (std::size_t k = 0; k < K; ++k) powers[k] = std::pow(row.y / 10, k + 1);
  }
  static double gain(const Totals& left, const Totals& right) {
    double distance = 1;
    for (std::size_t k = 0; k < K; ++k) distance += std::abs(left.mean(k) - right.mean(k));
    const double total = left.weight() + right.weight();
    const double balance = left.weight() * right.weight() / (total * total);
    return left.weight() < kLightestLeft ? -kInfinity : balance * distance;
  }
};

/// The share of rows that the majority gets wrong about whether y is odd. Most splits gain nothing.
struct MajorityError : AdditiveCriterion<MajorityError, 2> {
  static Sums statistics(const Row& row) {
    const double odd = std::fmod(std::floor(row.y), 2);
    return {1 - odd, odd};
  }
  static double impurity(const Totals& totals) { return std::min(totals.mean(0), totals.mean(1)); }
};

/// As MajorityError, but a gain: 0 unless the sides' majorities differ.
struct MajorityFlip : AdditiveCriterion<MajorityFlip, 2> {
  static constexpr double kMajority = 0.6180339887;  ///< No ratio of small counts lies near it.

  static Sums statistics(const Row& row) { return MajorityError::statistics(row); }
  static double gain(const Totals& left, const Totals& right) {
    if ((left.mean(1) > kMajority) == (right.mean(1) > kMajority)) return 0;
    return std::min(left.weight(), right.weight()) / (left.weight() + right.weight());
  }
};

/// Only the two methods that every criterion needs.
template <class Base>
struct VarianceOn : Base {
  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    const auto [mean, weight] = weighted_mean(rows, 0);
    double squares = 0;
    for (const Row& row : rows) squares += row.weight * (row.y - mean) * (row.y - mean);
    return squares / weight;
  }
  void node_value(const Rows& rows, std::span<double> value) const override {
    mean_value(rows, value);
  }
};

using PlainVariance = VarianceOn<Criterion>;

class RunningVariance : public VarianceOn<IncrementalCriterion<RunningVariance>> {
 public:
  void reset(const Rows& rows) {
    rows_ = rows;
    all_ = weighted_mean(rows, 0);
    position_ = 0;
    left_weight_ = left_excess_ = 0;
  }
  void update(std::size_t position) {
    for (; position_ < position; ++position_) {
      left_weight_ += rows_[position_].weight;
      left_excess_ += rows_[position_].weight * (rows_[position_].y - all_.mean);
    }
  }
  [[nodiscard]] double proxy_impurity_improvement() const {
    return left_excess_ * left_excess_ * ((1 / left_weight_) + (1 / (all_.weight - left_weight_)));
  }

 private:
  Rows rows_;
  WeightedMean all_{};
  std::size_t position_ = 0;
  double left_weight_ = 0;
  double left_excess_ = 0;
};

}  // namespace hornbeam::test
