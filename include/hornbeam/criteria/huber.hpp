// Huber's loss.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/gradient_criterion.hpp"

namespace hornbeam {

/// Squared error for misses of up to `delta`, and absolute error beyond, so that an outlier pulls
/// no harder than such a miss does.
struct Huber final : GradientCriterion<Huber, kDynamic> {
  explicit Huber(double its_delta = 1) : delta(its_delta) {}

  double delta;

  [[nodiscard]] double gradient(const Row& row, double value) const {
    return clipped(value - row.y);
  }

  void gradient(const Row& row, std::span<const double> value, std::span<double> out) const {
    for (std::size_t j = 0; j < out.size(); ++j) out[j] = clipped(value[j] - row.targets[j]);
  }

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const override { return false; }

  void check(const Targets& /*targets*/) const override {
    require(delta > 0, "Huber's delta must be positive, but is ", delta);
  }

 private:
  [[nodiscard]] double clipped(double miss) const {
    return std::min(std::max(miss, -delta), delta);
  }
};

}  // namespace hornbeam
