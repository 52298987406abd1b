// Finds out whether a formula ranks a node's splits as squared error of some statistics does.
//
// Variance, Gini impurity and distances between kernel means all do, however they are written. Two
// rational functions that agree at random points are the same, so a formula without branches can be
// told by its answers alone.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "hornbeam/detail/criteria/row_statistics.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

class QuadraticForm {
 public:
  /// The factor by which each statistic is to be scaled, with 0 for one that decides nothing. Empty
  /// if the formula is another.
  static std::vector<double> factors_of(const RowStatistics& statistics, const Targets& targets) {
    if (!statistics.traits().is_rational || statistics.size() > kMostStatistics) return {};
    QuadraticForm form(statistics, targets);
    if (!form.probe() || !form.holds_elsewhere() || !form.tells_rows_apart()) return {};
    for (double& weight : form.weights_) weight = std::sqrt(weight);
    return form.weights_;
  }

 private:
  static constexpr std::size_t kMostStatistics = 4096;  // The probes take its square in time.
  static constexpr double kTolerance = 1e-11;

  /// The totals of both sides of a split, each with its weight first.
  using Sides = std::array<std::vector<double>, 2>;

  struct Improvement {
    double amount;
    double rounding;  ///< What the formula's own can add to it.
  };

  QuadraticForm(const RowStatistics& statistics, const Targets& targets)
      : statistics_(&statistics),
        k_(statistics.size()),
        lowest_(k_, kInfinity),
        spans_(k_, -kInfinity) {
    for (std::size_t row = 0; row < targets.n_rows(); ++row) {
      if (targets.weights.empty() || targets.weights[row] > 0)
        rows_.push_back(statistics.data() + (row * k_));
    }
    for (const double* row : rows_) {
      for (std::size_t j = 0; j < k_; ++j) {
        lowest_[j] = std::min(lowest_[j], row[j]);
        spans_[j] = std::max(spans_[j], row[j]);
      }
    }
    for (std::size_t j = 0; j < k_; ++j) spans_[j] -= lowest_[j];
  }

  /// What the criterion makes of a split, give or take a factor that all of the node's share.
  [[nodiscard]] Improvement improvement(const Sides& sides) const {
    const BlockCriterion& criterion = statistics_->criterion();
    const auto block = [this](const std::vector<double>& totals) {
      return TotalsBlock{totals.data(), 1, 1, k_};
    };
    if (!criterion.has_impurity()) {
      double gain = 0;
      criterion.score_splits(block(sides[0]), block(sides[1]), {&gain, 1});
      return {gain, 0};
    }
    const auto loss_of = [&](const std::vector<double>& totals) {
      double impurity = 0;
      criterion.score_groups(block(totals), {&impurity, 1});
      return totals[0] * impurity;
    };
    std::vector<double> node(1 + k_);
    std::ranges::transform(sides[0], sides[1], node.begin(), std::plus{});
    const std::array losses{loss_of(node), loss_of(sides[0]), loss_of(sides[1])};
    return {losses[0] - losses[1] - losses[2],
            0x1p-48 * (std::abs(losses[0]) + std::abs(losses[1]) + std::abs(losses[2]))};
  }

  /// Moves one statistic at a time, in a node of weight 1. The others stay at 0, so that none hides
  /// it.
  bool probe() {
    Sides sides{std::vector<double>(1 + k_), std::vector<double>(1 + k_)};
    sides[0][0] = sides[1][0] = 0.5;
    for (std::size_t j = 0; j < k_; ++j) {
      sides[1][1 + j] = spans_[j] / 2;
      const auto [found, rounding] = improvement(sides);
      sides[1][1 + j] = 0;
      const bool counts = !(std::abs(found) <= rounding);
      weights_.push_back(counts ? 4 * found / (spans_[j] * spans_[j]) : 0);
      if (counts && !(found > 0 && std::isnormal(weights_[j]))) return false;
      widest_ = std::max(widest_, std::sqrt(weights_[j]) * spans_[j]);
    }
    return widest_ > 0;
  }

  /// Tries the statistics' own range, and then ever smaller ones, in which the terms show that a
  /// wide range hides. The shared factor may be a power of the node's weight, as a gain has no set
  /// scale.
  [[nodiscard]] bool holds_elsewhere() const {
    constexpr int kTrialsInRange = 8;
    constexpr int kSmallerRanges = 48;
    Random random(0);
    std::array<bool, 4> fits_power{true, true, true, true};
    for (int trial = -kTrialsInRange; trial < kSmallerRanges; ++trial) {
      const double weight =
          std::ldexp(1 + random.uniform(), static_cast<int>(random.below(36)) - 12);
      const double share = 0.1 + (0.8 * random.uniform());
      const double scale = std::ldexp(1.0, -3 * std::max(trial, 0));
      Sides sides{std::vector{weight * share}, std::vector{weight * (1 - share)}};
      double expected = 0;
      for (std::size_t j = 0; j < k_; ++j) {
        const double span = weights_[j] > 0
                                ? std::min(spans_[j], scale * widest_ / std::sqrt(weights_[j]))
                                : scale * spans_[j];
        const std::array means{span * 0.4 * random.uniform(),
                               span * (0.6 + (0.4 * random.uniform()))};
        const std::size_t low = random.below(2);
        for (std::size_t side = 0; side < 2; ++side)
          sides[side].push_back(sides[side][0] *
                                ((trial < 0 ? lowest_[j] : 0) + means[side ^ low]));
        expected +=
            weights_[j] * (means[1] - means[0]) * (means[1] - means[0]) * share * (1 - share);
      }
      const auto [found, rounding] = improvement(sides);
      expected /= weight;
      for (bool& fits : fits_power) {
        fits &= std::abs(found - expected) <= (kTolerance * expected) + rounding;
        expected *= weight;
      }
    }
    return std::ranges::count(fits_power, true) > 0;
  }

  /// A node is a leaf only if all its rows' statistics are equal, so those that decide nothing must
  /// follow from the others.
  [[nodiscard]] bool tells_rows_apart() const {
    if (std::ranges::count(weights_, 0.0) == 0) return true;
    std::vector<std::array<std::uint64_t, 2>> hashes(rows_.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (std::size_t j = 0; j < k_; ++j) {
        std::uint64_t& hash = hashes[i][weights_[j] > 0 ? 0 : 1];
        hash = derive_key(hash, std::bit_cast<std::uint64_t>(rows_[i][j] + 0.0));
      }
    }
    std::ranges::sort(hashes);
    return std::ranges::adjacent_find(hashes, [](const auto& a, const auto& b) {
             return a[0] == b[0] && a[1] != b[1];
           }) == hashes.end();
  }

  const RowStatistics* statistics_;
  std::size_t k_;
  std::vector<const double*> rows_;  ///< The statistics of those that have weight.
  std::vector<double> lowest_;
  std::vector<double> spans_;
  std::vector<double> weights_;  ///< Of each statistic's squared error.
  double widest_ = 0;            ///< The largest span, times the root of its weight.
};

}  // namespace hornbeam::detail
