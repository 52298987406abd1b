// Finds where a mean of gradients changes its sign, along one parameter.
//
// The mean may be flat, jump, have poles or never reach zero, so no step is trusted: the search
// moves on until it has passed a change of sign, and then stays between the two ends.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

#include "hornbeam/data/special_values.hpp"

namespace hornbeam::detail {

/// The rows' gradients at one value of a parameter.
struct Residual {
  static constexpr double kTolerance = 0x1p-40;

  double at;
  double mean;
  double size;  ///< The mean of their magnitudes.

  /// Gradients that all vanish prove nothing: they also do so far from any row, or by underflow.
  [[nodiscard]] bool cancels() const {
    return std::abs(mean) <= kTolerance * size && size > 0 && size < kInfinity;
  }
  [[nodiscard]] bool opposes(const Residual& other) const {
    return (mean < 0 && other.mean > 0) || (mean > 0 && other.mean < 0);
  }
};

/// `Evaluate` gives the Residual at a value.
template <class Evaluate>
class RootFinder {
 public:
  explicit RootFinder(Evaluate evaluate) : evaluate_(std::move(evaluate)) {}

  /// The slope across the nearest change of sign on either side, or NaN. The search starts far
  /// below both the value's size and `scale`.
  double find_slope(const Residual& start, double scale) {
    double distance = 0x1p-20 * std::min(start.at == 0 ? 1 : std::abs(start.at), scale);
    for (int i = 0; i < 80; ++i, distance *= 4) {
      const Residual low = evaluate_(start.at - distance);
      const Residual high = evaluate_(start.at + distance);
      for (const auto& [a, b] : {std::pair{low, start}, {start, high}, {low, high}}) {
        const double slope = (b.mean - a.mean) / (b.at - a.at);
        if (a.opposes(b) && std::isnormal(slope)) return slope;
      }
    }
    return kNaN;
  }

  /// Looks in the direction that a slope suggests.
  std::optional<double> find_root(const Residual& start, double slope) {
    std::optional<std::pair<Residual, Residual>> skipped;
    Residual near = start;
    double step = -start.mean / slope;
    step = std::copysign(std::max(std::abs(step), 0x1p-52 * std::abs(start.at)), step);
    for (int i = 0; i < 32; ++i) {
      const Residual far = evaluate_(near.at + step);
      if (far.cancels()) return far.at;
      if (far.opposes(start)) return narrow(near, far);
      if (!skipped && !is_closer(far, near)) skipped = {near, far};
      if (!std::isfinite(far.mean)) break;
      // The secant takes the first steps. It would creep along an asymptote for ever.
      const double secant = far.mean / (near.mean - far.mean);
      step *= i < 6 && secant > 0 ? std::min(secant, 4.0) : (i < 12 ? 4 : 64);
      near = far;
    }
    return skipped ? search_between(skipped->first, skipped->second) : std::nullopt;
  }

 private:
  static bool is_closer(const Residual& far, const Residual& near) {
    return far.size > 0 && std::abs(far.mean) <= std::abs(near.mean);
  }

  /// A step may have passed a root and then a pole, or left the reach of all rows.
  std::optional<double> search_between(Residual near, Residual far) {
    for (int i = 0; i < 40; ++i) {
      const Residual middle = evaluate_((near.at / 2) + (far.at / 2));
      if (middle.cancels()) return middle.at;
      if (middle.opposes(near)) return narrow(near, middle);
      (is_closer(middle, near) ? near : far) = middle;
    }
    return std::nullopt;
  }

  /// Takes secants while those halve their steps, as in Brent's method, and else the middle.
  double narrow(Residual near, Residual far) {
    const double least_width = Residual::kTolerance * std::abs(far.at - near.at);
    const auto is_inside = [&](double at) {
      return std::min(near.at, far.at) < at && at < std::max(near.at, far.at);
    };
    Residual older = near;
    Residual newer = far;
    double older_step = kInfinity;
    while (near.mean != 0 && std::abs(far.at - near.at) > least_width) {
      const double last_step = newer.at - older.at;
      double at = newer.at - (last_step * (newer.mean / (newer.mean - older.mean)));
      if (!is_inside(at) || !(std::abs(at - newer.at) < older_step / 2))
        at = (near.at / 2) + (far.at / 2);
      if (!is_inside(at)) break;
      older_step = std::abs(last_step);
      older = std::exchange(newer, evaluate_(at));
      if (newer.cancels() || newer.size == 0) return at;
      (near.opposes(newer) || std::isnan(newer.mean) ? far : near) = newer;
    }
    return std::abs(far.mean) < std::abs(near.mean) ? far.at : near.at;
  }

  Evaluate evaluate_;
};

}  // namespace hornbeam::detail
