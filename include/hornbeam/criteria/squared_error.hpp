// Squared error.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/criteria/additive_criterion.hpp"

namespace hornbeam {

/// The variance of a node's targets, averaged over outputs. Nodes predict their mean.
struct SquaredError final : AdditiveCriterion<SquaredError, kDynamic> {
  static constexpr bool kCentred = true;
  static constexpr bool kQuadratic = true;

  static void statistics(const Row& row, std::span<double> out) {
    std::ranges::copy(row.targets, out.begin());
  }

  static double side_score(const Totals& side) {
    double score = side.sum(0) * side.mean(0);
    for (std::size_t k = 1; k < side.size(); ++k) score += side.sum(k) * side.mean(k);
    return score / static_cast<double>(side.size());
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> means) const override {
    if (rows.size() == 1) {
      std::ranges::copy(rows[0].targets, means.begin());
      return {rows[0].weight, 0.0, true};
    }
    NodeSummary summary{.is_pure = true};
    for (std::size_t output = 0; output < means.size(); ++output) {
      Moments moments(rows, output, rows[0].targets[output]);
      summary.is_pure &= !moments.varies;
      // One pass is enough unless its origin was so far out that the subtraction loses digits.
      if (16 * moments.variance < moments.offset * moments.offset) {
        moments = Moments(rows, output, moments.mean);
      }
      means[output] = moments.mean;
      summary.weight = moments.weight;
      summary.impurity += moments.variance / static_cast<double>(means.size());
    }
    return summary;
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    std::vector<double> means(rows.targets().n_outputs);
    return summarize(rows, means).impurity;
  }

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool needs_values_checked() const override { return false; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const override { return false; }

  void check(const Targets& targets) const override {
    const auto [lowest, highest] = std::ranges::minmax(targets.y);
    const double range = highest - lowest;
    const double weight = targets.weights.empty() ? 1 : std::ranges::max(targets.weights);
    const auto fits = [](double square) { return square > 1e-290 && square < 1e295; };
    require(range == 0 || (fits(range * range) && fits(weight * range * range)), "y spans ", range,
            ", which is too much or too little to square in a double; rescale y or the weights");
  }

 private:
  struct Moments {
    Moments(const Rows& rows, std::size_t output, double origin) {
      double total = 0;
      double sum = 0;
      double squares = 0;
      std::uint64_t bits = 0;
      for (const Row& row : rows) {
        const double distance = row.targets[output] - origin;
        total += row.weight;
        sum += row.weight * distance;
        squares += row.weight * distance * distance;
        bits |= std::bit_cast<std::uint64_t>(distance);
      }
      weight = total;
      offset = sum / total;
      mean = origin + offset;
      variance = std::max((squares / total) - (offset * offset), 0.0);
      varies = bits << 1 != 0;
    }

    double weight;
    double offset;  ///< Of the mean from the origin.
    double mean;
    double variance;
    bool varies;
  };
};

}  // namespace hornbeam
