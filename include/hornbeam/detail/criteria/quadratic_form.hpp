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
  [[nodiscard]] double improvement(const Sides& sides) const {
    const BlockCriterion& criterion = statistics_->criterion();
    const auto block = [this](const std::vector<double>& totals) {
      return TotalsBlock{totals.data(), 1, 1, k_};
    };
    double score = 0;
    criterion.score_splits(block(sides[0]), block(sides[1]), {&score, 1});
    if (!criterion.has_impurity()) return score;
    std::vector<double> node(1 + k_);
    std::ranges::transform(sides[0], sides[1], node.begin(), std::plus{});
    double impurity = 0;
    criterion.score_groups(block(node), {&impurity, 1});
    return score + (node[0] * impurity);
  }

  /// Moves one statistic at a time over its whole span, in a node of weight 1.
  bool probe() {
    Sides sides{std::vector{0.5}};
    for (const double lowest : lowest_) sides[0].push_back(lowest / 2);
    sides[1] = sides[0];
    for (std::size_t j = 0; j < k_; ++j) {
      sides[1][1 + j] += spans_[j] / 2;
      weights_.push_back(4 * improvement(sides));
      sides[1][1 + j] = sides[0][1 + j];
    }
    const double largest = std::ranges::max(weights_);
    for (std::size_t j = 0; j < k_; ++j) {
      const bool counts = !(std::abs(weights_[j]) <= 0x1p-48 * largest);
      weights_[j] = counts ? weights_[j] / (spans_[j] * spans_[j]) : 0;
      if (counts && !(weights_[j] > 0 && std::isnormal(weights_[j]))) return false;
    }
    return largest > 0;
  }

  /// The shared factor may be a power of the node's weight, as a gain has no set scale.
  [[nodiscard]] bool holds_elsewhere() const {
    Random random(0);
    std::array<bool, 4> fits_power{true, true, true, true};
    for (int trial = -12; trial < 24; ++trial) {
      const double weight = std::ldexp(1 + random.uniform(), trial);
      const double share = 0.1 + (0.8 * random.uniform());
      Sides sides{std::vector{weight * share}, std::vector{weight * (1 - share)}};
      double expected = 0;
      for (std::size_t j = 0; j < k_; ++j) {
        const std::array shares{0.4 * random.uniform(), 0.6 + (0.4 * random.uniform())};
        const std::size_t low = random.below(2);
        for (std::size_t side = 0; side < 2; ++side)
          sides[side].push_back(sides[side][0] * (lowest_[j] + (spans_[j] * shares[side ^ low])));
        const double step = spans_[j] * (shares[1] - shares[0]);
        expected += weights_[j] * step * step * share * (1 - share);
      }
      const double found = improvement(sides);
      expected /= weight;
      for (bool& fits : fits_power) {
        fits &= std::abs(found - expected) <= kTolerance * expected;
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
};

}  // namespace hornbeam::detail
