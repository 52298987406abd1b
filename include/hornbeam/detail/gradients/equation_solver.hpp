// Finds the value at which a node's weighted gradients sum to zero.
//
// Each parameter is solved in turn, which is safe for flat and jumping gradients. Where several
// depend on each other, Newton's method finishes the work.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/detail/gradients/inverse_jacobian.hpp"

namespace hornbeam::detail {

/// One thread's. An estimate is a node's value, and then the slope of each parameter's mean
/// gradient, which sets the direction and the length of its children's first steps.
class EquationSolver {
 public:
  /// Replaces the parent's estimate by the node's own. That of a root's parent is all NaN.
  void solve(const Criterion& criterion, const GradientSource& source, const Rows& rows,
             std::span<double> estimate) {
    value_ = estimate.first(estimate.size() / 2);
    slopes_ = estimate.last(estimate.size() / 2);
    gradients_.load(source, rows, value_.size());
    if (std::isnan(value_[0])) start(criterion, source);
    is_rootless_.assign(value_.size(), 0);
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      bool has_moved = false;
      for (std::size_t j = 0; j < value_.size(); ++j) has_moved |= solve_for(j);
      if (value_.size() == 1 || !has_moved || is_solved()) break;
      if (std::ranges::count(is_rootless_, 1) == 0) take_newton_steps();
    }
    check_gradients(criterion);
  }

  /// Writes what the solved node's split is to part, row after row: the gradients, times the
  /// inverse Jacobian if there are several. Where it has none, the slopes stand for it.
  void write_statistics(double* statistics) {
    const std::size_t k = value_.size();
    const std::size_t n = gradients_.rows().size();
    const bool has_inverse = k > 1 && is_solved() && inverse_.find(gradients_, value_, slopes_);
    gradients_.at(value_);
    if (k == 1) {
      std::copy_n(gradients_.of(0), n, statistics);
      return;
    }
    for (std::size_t j = 0; j < k; ++j) {
      const double slope = std::isnan(slopes_[j]) ? 1 : slopes_[j];
      for (std::size_t i = 0; i < n; ++i) {
        const auto gradient = [&](std::size_t parameter) { return gradients_.of(parameter)[i]; };
        statistics[(i * k) + j] = has_inverse ? inverse_.times(j, gradient) : gradient(j) / slope;
      }
    }
  }

  /// The last parameter after one Newton step by a statistic. Over a side's rows, it averages to
  /// about that side's own value.
  [[nodiscard]] double stepped_value(double last_statistic) const {
    const double slope = value_.size() > 1 ? 1 : slopes_[0];
    return value_.back() - (std::isnan(slope) ? 0 : last_statistic / slope);
  }

 private:
  static constexpr int kMostSweeps = 32;

  void start(const Criterion& criterion, const GradientSource& source) {
    source.write_start(gradients_.rows(), value_);
    for (const double guess : value_) {
      if (!std::isfinite(guess))
        refuse(criterion.name(), ".start must be finite, but gave ", guess);
    }
    check_gradients(criterion);
  }

  void check_gradients(const Criterion& criterion) {
    const std::span<const Residual> residuals = gradients_.at(value_);
    for (std::size_t j = 0; j < value_.size(); ++j) {
      if (std::isfinite(residuals[j].size)) continue;
      const std::span own(gradients_.of(j), gradients_.rows().size());
      const auto worst = std::ranges::max_element(
          own, {}, [](double x) { return std::isnan(x) ? kInfinity : std::abs(x); });
      const Row row = gradients_.rows()[static_cast<std::size_t>(worst - own.begin())];
      refuse(criterion.name(), ".gradient gave ", *worst, " for row ", row.index, ", where y is ",
             row.y, " and the value is ", value_[j],
             "; gradients must be finite at the first guess, which start(rows) can set");
    }
  }

  bool is_solved() {
    return std::ranges::all_of(gradients_.at(value_), [](const Residual& residual) {
      return residual.cancels() || residual.size == 0;
    });
  }

  /// Returns whether the parameter moved by more than a search leaves open.
  bool solve_for(std::size_t j) {
    const Residual start = gradients_.at(value_)[j];
    if (is_rootless_[j] != 0 || start.size == 0) return false;
    double target = 0;
    RootFinder finder([&](double at) {
      value_[j] = at;
      const Residual residual = gradients_.at(value_)[j];
      return Residual{at, residual.mean - target, residual.size + std::abs(target)};
    });
    const bool is_first = std::isnan(slopes_[j]);
    if (is_first) slopes_[j] = finder.find_slope(start, gradients_.range_of_y());
    std::optional<double> root = start.at;
    if (!start.cancels())
      root = std::isnan(slopes_[j]) ? std::nullopt : finder.find_root(start, slopes_[j]);

    if (!root) {
      // As if the node had one more row, which holds it to its parent's value.
      is_rootless_[j] = 1;
      target = start.mean / static_cast<double>(gradients_.rows().size() + 1);
      if (!std::isnan(slopes_[j]))
        root = finder.find_root({start.at, start.mean - target, start.size}, slopes_[j]);
    } else if (*root != start.at) {
      // The slope on the way from a wild first guess says nothing of that near the root.
      const double slope =
          is_first ? finder.find_slope({*root, 0, 0}, gradients_.range_of_y()) : kNaN;
      const double change = start.mean / (start.at - *root) / slopes_[j];
      slopes_[j] = std::isnan(slope) ? slopes_[j] * std::clamp(change, 0x1p-8, 16.0) : slope;
    }
    value_[j] = root.value_or(start.at);
    return std::abs((value_[j] - start.at) * slopes_[j]) > 0x1p-34 * start.size;
  }

  /// Halves each step until it leaves less of the gradients, and stops where none does.
  void take_newton_steps() {
    for (int i = 0; i < 16 && !is_solved() && inverse_.find(gradients_, value_, slopes_); ++i) {
      const std::span<const Residual> residuals = gradients_.at(value_);
      before_.assign(residuals.begin(), residuals.end());
      const double most = distance_from_root(before_);
      const auto helps = [&](double share) {
        for (std::size_t j = 0; j < value_.size(); ++j) {
          value_[j] = before_[j].at -
                      (share * inverse_.times(j, [&](std::size_t at) { return before_[at].mean; }));
        }
        return distance_from_root(gradients_.at(value_)) < most;
      };
      if (helps(1) || helps(0.5) || helps(0.25) || helps(0.0625)) continue;
      std::ranges::transform(before_, value_.begin(), &Residual::at);
      return;
    }
  }

  [[nodiscard]] double distance_from_root(std::span<const Residual> residuals) const {
    double squares = 0;
    for (std::size_t j = 0; j < residuals.size(); ++j) {
      const double share = residuals[j].mean / before_[j].size;
      squares += share * share;
    }
    return squares;
  }

  NodeGradients gradients_;
  InverseJacobian inverse_;
  std::span<double> value_;
  std::span<double> slopes_;
  std::vector<char> is_rootless_;
  std::vector<Residual> before_;
};

}  // namespace hornbeam::detail
