// Finds the value at which a node's weighted gradients sum to zero.
//
// Each parameter is solved in turn, which is safe for flat and jumping gradients. Where several
// depend on each other, Newton's method finishes the work.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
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
    const std::span<const Residual> residuals = gradients_.at(value_);
    inherited_.assign(residuals.begin(), residuals.end());
    if (!converge(0)) {
      // As if the node had one more row, which holds it to its parent's value.
      std::ranges::transform(inherited_, value_.begin(), &Residual::at);
      converge(1 / static_cast<double>(rows.size() + 1));
    }
    check_gradients(criterion);
  }

  /// Writes what the solved node's split is to part, row after row: the gradients, times the
  /// inverse Jacobian if there are several. Where it has none, the slopes stand for it.
  void write_statistics(double* statistics) {
    const std::size_t k = value_.size();
    const std::size_t n = gradients_.rows().size();
    const bool has_inverse =
        k > 1 && is_solved() &&
        (find_inverse(InverseJacobian::kNear) || find_inverse(InverseJacobian::kFar));
    gradients_.at(value_);
    for (std::size_t j = 0; j < k; ++j) {
      const double* own = gradients_.of(j);
      const double factor = factor_of(j);
      for (std::size_t i = 0; i < n; ++i) {
        const auto gradient = [&](std::size_t parameter) { return gradients_.of(parameter)[i]; };
        statistics[(i * k) + j] = has_inverse ? inverse_.times(j, gradient) : own[i] * factor;
      }
    }
    for (std::size_t j = 0; !has_inverse && j < k; ++j) mix_across_jump(j, statistics);
  }

  /// The last parameter after one Newton step by a statistic. Over a side's rows, it averages to
  /// about that side's own value.
  [[nodiscard]] double stepped_value(double last_statistic) const {
    const double slope = value_.size() > 1 ? 1 : slopes_[0];
    return value_.back() - (std::isnan(slope) ? 0 : last_statistic / slope);
  }

 private:
  enum class Progress : std::uint8_t { kSettled, kMoved, kAsymptote };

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

  /// Seeks the value that leaves a share of the inherited mean gradients. Returns false if that
  /// recedes for ever, as a logit does where the classes can be parted.
  bool converge(double share_left) {
    constexpr int kMostSweeps = 32;
    constexpr int kMostNewtonSteps = 12;  // Along an asymptote, twice as many would seem to arrive.
    share_left_ = share_left;
    roots_.assign(value_.size(), {kNaN});
    sizes_.assign(value_.size(), 0.0);
    if (value_.size() == 1) return solve_for(0) != Progress::kAsymptote;
    int n_newton_steps = 0;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      Progress progress = Progress::kSettled;
      for (std::size_t j = 0; j < value_.size(); ++j) progress = std::max(progress, solve_for(j));
      if (progress == Progress::kAsymptote) return false;
      if (progress == Progress::kSettled && sweep > 0) return true;
      if (n_newton_steps == kMostNewtonSteps) return false;
      if (sweep == 0)
        std::ranges::transform(gradients_.at(value_), sizes_.begin(), &Residual::size);
      while (n_newton_steps < kMostNewtonSteps && !is_solved() &&
             (take_newton_step(InverseJacobian::kNear) || take_newton_step(InverseJacobian::kFar)))
        ++n_newton_steps;
      if (is_solved()) return true;
    }
    return false;
  }

  /// At the current value, less what is to be left.
  Residual residual_of(std::size_t j) {
    const Residual own = gradients_.at(value_)[j];
    const double left = share_left_ * inherited_[j].mean;
    return {own.at, own.mean - left, own.size + std::abs(left)};
  }

  /// What the mean gradient moves by when a parameter moves in its last bits.
  [[nodiscard]] double rounding_of(std::size_t j) const {
    return std::isnan(slopes_[j]) ? 0 : 0x1p-50 * std::abs(value_[j] * slopes_[j]);
  }

  /// Where a few rows are fitted exactly, their gradients vanish in place of cancelling.
  bool is_solved() {
    for (std::size_t j = 0; j < value_.size(); ++j) {
      const Residual own = residual_of(j);
      const double size = std::max(own.size, sizes_[j]);
      if (!(std::abs(own.mean) <= (Residual::kTolerance * size) + rounding_of(j))) return false;
    }
    return true;
  }

  /// Moves one parameter to its root, if it has one, and updates its slope.
  Progress solve_for(std::size_t j) {
    const Residual start = residual_of(j);
    if (start.size == 0) return Progress::kSettled;
    RootFinder finder([this, j](double at) {
      value_[j] = at;
      return residual_of(j);
    });
    double& slope = slopes_[j];
    const bool is_first = std::isnan(slope);
    if (is_first) slope = finder.find_slope(start, gradients_.range_of_y());
    std::optional<Root> root;
    if (start.cancels()) root = Root{start.at};
    // An equation that is no gradient, as an instrument's is, can slope either way.
    for (int side = 0; side < 2 && !root && !std::isnan(slope); ++side) {
      root = finder.find_root(start, slope);
      if (!root) slope = -slope;
    }
    roots_[j] = root.value_or(Root{start.at});

    const double step = roots_[j].at - start.at;
    if (step != 0) {
      // The slope on the way from a wild first guess says nothing of that near the root.
      const double near =
          is_first ? finder.find_slope({roots_[j].at, 0, 0}, gradients_.range_of_y()) : kNaN;
      slope = std::isnan(near) ? slope * std::clamp(-start.mean / step / slope, 0x1p-8, 16.0)
                               : std::copysign(near, slope);
    }
    value_[j] = roots_[j].at;
    if (!root && finder.has_approached()) return Progress::kAsymptote;
    const double scale = (start.size / std::abs(slope)) + std::abs(start.at - inherited_[j].at);
    const bool has_moved = std::abs(step) > (0x1p-26 * scale) + (0x1p-50 * std::abs(start.at));
    return has_moved ? Progress::kMoved : Progress::kSettled;
  }

  bool find_inverse(InverseJacobian::Reach reach) {
    return inverse_.find(gradients_, value_, slopes_, sizes_, reach);
  }

  /// Shortens the step until it leaves less of the gradients, and returns whether any did. A long
  /// step is trusted only where they are linear, as they also fade far from all rows.
  bool take_newton_step(InverseJacobian::Reach reach) {
    constexpr double kLongStep = 4;  // In natural units.
    if (!find_inverse(reach)) return false;
    before_.clear();
    for (std::size_t j = 0; j < value_.size(); ++j) before_.push_back(residual_of(j));
    const double most = distance_from_root();
    const auto step_of = [&](std::size_t j) {
      return inverse_.times(j, [&](std::size_t at) { return before_[at].mean; });
    };
    const auto left_after = [&](double share) {
      for (std::size_t j = 0; j < value_.size(); ++j)
        value_[j] = before_[j].at - (share * step_of(j));
      return std::sqrt(distance_from_root() / most);
    };
    double length = 0;
    for (std::size_t j = 0; j < value_.size(); ++j)
      length = std::max(length,
                        std::abs(step_of(j) * slopes_[j]) / std::max(before_[j].size, sizes_[j]));
    const bool is_trusted = length <= kLongStep || std::abs(left_after(0.5) - 0.5) < 0.01;
    for (const double share : {1.0, 0.5, 0.25, 0.0625}) {
      if (left_after(is_trusted ? share : share * kLongStep / length) < 0.99) return true;
    }
    std::ranges::transform(before_, value_.begin(), &Residual::at);
    return false;
  }

  double distance_from_root() {
    double squares = 0;
    for (std::size_t j = 0; j < value_.size(); ++j) {
      const double share = residual_of(j).mean / std::max(before_[j].size, sizes_[j]);
      squares += share * share;
    }
    return squares;
  }

  [[nodiscard]] double factor_of(std::size_t j) const {
    return value_.size() == 1 || std::isnan(slopes_[j]) ? 1 : 1 / slopes_[j];
  }

  /// On one side of a jump all gradients may be equal, which would hide the rows that lie on it.
  void mix_across_jump(std::size_t j, double* statistics) {
    const Root& root = roots_[j];
    if (root.share_beyond == 0 || root.at != value_[j]) return;
    value_[j] = root.beyond;
    gradients_.at(value_);
    value_[j] = root.at;
    for (std::size_t i = 0; i < gradients_.rows().size(); ++i) {
      double& own = statistics[(i * value_.size()) + j];
      own += root.share_beyond * ((gradients_.of(j)[i] * factor_of(j)) - own);
    }
  }

  NodeGradients gradients_;
  InverseJacobian inverse_;
  std::span<double> value_;
  std::span<double> slopes_;
  double share_left_ = 0;

  // By parameter.
  std::vector<Residual> inherited_;  ///< At the parent's value.
  std::vector<Residual> before_;     ///< A Newton step.
  std::vector<double> sizes_;        ///< Of the gradients after the first sweep.
  std::vector<Root> roots_;
};

}  // namespace hornbeam::detail
