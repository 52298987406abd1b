// Finds where a mean of gradients changes its sign, along one parameter.
//
// The mean may be flat, jump, have poles or never reach zero, so no step is trusted: the search
// moves on until it has passed a change of sign, and then stays between the two ends.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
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
  [[nodiscard]] bool has_one_sign() const { return std::abs(mean) >= size; }
  [[nodiscard]] bool opposes(const Residual& other) const {
    return (mean < 0 && other.mean > 0) || (mean > 0 && other.mean < 0);
  }
};

/// Where the mean jumps across zero, it does so between two neighbouring doubles.
struct Root {
  double at;
  double beyond = at;
  double share_beyond = 0;  ///< With which the gradients of the two mix to a mean of zero.
};

/// `Evaluate` gives the Residual at a value.
template <class Evaluate>
class RootFinder {
 public:
  explicit RootFinder(Evaluate evaluate) : evaluate_(std::move(evaluate)) {}

  /// The slope across the nearest change of sign, or NaN. Its sign is that across the widest, since
  /// the nearest may be a maximum of the loss between two groups of rows.
  double find_slope(const Residual& start, double scale) {
    constexpr int kMostWidenings = 80;
    constexpr int kMostAfterChange = 14;
    double distance = 0x1p-20 * std::min(start.at == 0 ? 1 : std::abs(start.at), scale);
    double slope = kNaN;
    for (int i = 0, end = kMostWidenings; i < end; ++i, distance *= 4) {
      const Residual low = evaluate_(start.at - distance);
      const Residual high = evaluate_(start.at + distance);
      for (const auto& [a, b] : {std::pair{low, start}, {start, high}, {low, high}}) {
        const double own = (b.mean - a.mean) / (b.at - a.at);
        if (!std::isnan(slope) || !a.opposes(b) || !std::isnormal(own)) continue;
        slope = own;
        end = i + kMostAfterChange;
      }
      if (!low.opposes(high)) continue;
      slope = std::copysign(slope, high.mean);
      if (!std::isnan(slope) && low.has_one_sign() && high.has_one_sign()) break;
    }
    return slope;
  }

  /// Looks in the direction that a slope suggests.
  std::optional<Root> find_root(const Residual& start, double slope) {
    // The secant takes the first steps. It would creep along an asymptote for ever.
    constexpr int kSecantSteps = 6;
    constexpr int kShortSteps = 12;
    constexpr int kMostSteps = 32;
    std::optional<std::pair<Residual, Residual>> skipped;
    Residual near = start;
    double step = -start.mean / slope;
    step = std::copysign(std::max(std::abs(step), 0x1p-52 * std::abs(start.at)), step);
    for (int i = 0; i < kMostSteps; ++i) {
      const Residual far = evaluate_(near.at + step);
      if (far.cancels()) return Root{far.at};
      if (far.opposes(start)) return narrow(near, far);
      has_approached_ |= std::abs(far.mean) < std::abs(start.mean) / 2;
      if (!skipped && !is_closer(far, near)) skipped = {near, far};
      if (!std::isfinite(far.mean)) break;
      const double secant = far.mean / (near.mean - far.mean);
      step *= i < kSecantSteps && secant > 0 ? std::min(secant, 4.0) : (i < kShortSteps ? 4 : 64);
      near = far;
    }
    return skipped ? search_between(skipped->first, skipped->second) : std::nullopt;
  }

  /// Whether a search came much closer to zero than it started, as along an asymptote.
  [[nodiscard]] bool has_approached() const { return has_approached_; }

 private:
  static bool is_closer(const Residual& far, const Residual& near) {
    return far.size > 0 && std::abs(far.mean) <= std::abs(near.mean);
  }

  /// A step may have passed a root and then a pole, or left the reach of all rows.
  std::optional<Root> search_between(Residual near, Residual far) {
    constexpr int kMostHalvings = 40;
    for (int i = 0; i < kMostHalvings; ++i) {
      const Residual middle = evaluate_(std::midpoint(near.at, far.at));
      if (middle.cancels()) return Root{middle.at};
      if (middle.opposes(near)) return narrow(near, middle);
      (is_closer(middle, near) ? near : far) = middle;
    }
    return std::nullopt;
  }

  /// Takes secants while those halve their steps, as in Brent's method, and else the middle. There
  /// is no root if the sign changes at a pole.
  std::optional<Root> narrow(Residual near, Residual far) {
    constexpr int kPlainHalvings = 12;
    const double most_size = 0x1p20 * std::max(near.size, far.size);
    const auto is_inside = [&](double at) {
      return std::min(near.at, far.at) < at && at < std::max(near.at, far.at);
    };
    Residual older = near;
    Residual newer = far;
    double older_step = kInfinity;
    for (int n_halvings = 0; near.mean != 0;) {
      const double last_step = newer.at - older.at;
      double at = newer.at - (last_step * (newer.mean / (newer.mean - older.mean)));
      if (at == newer.at) at = std::nextafter(at, at == near.at ? far.at : near.at);
      if (!is_inside(at) || !(std::abs(at - newer.at) < older_step / 2)) {
        at = n_halvings++ < kPlainHalvings ? std::midpoint(near.at, far.at)
                                           : median_double(near.at, far.at);
      }
      if (!is_inside(at)) break;
      older_step = std::abs(last_step);
      older = std::exchange(newer, evaluate_(at));
      if (newer.cancels() || newer.size == 0) return Root{at};
      (near.opposes(newer) || std::isnan(newer.mean) ? far : near) = newer;
    }
    if (!(std::min(near.size, far.size) <= most_size)) return std::nullopt;
    if (near.mean == 0 || !std::isfinite(far.size)) return Root{near.at};
    // Of two neighbours the even one is the rounder, as a target at which the mean jumps may be.
    if (std::bit_cast<std::uint64_t>(near.at) % 2 == 1) std::swap(near, far);
    return Root{near.at, far.at, near.mean / (near.mean - far.mean)};
  }

  /// The middle one of all doubles in between, which ends a search within 64 halvings.
  static double median_double(double a, double b) {
    const auto rank = [](double x) {
      const auto magnitude = std::bit_cast<std::int64_t>(std::abs(x));
      return x < 0 ? -magnitude : magnitude;
    };
    const std::int64_t middle = std::midpoint(rank(a), rank(b));
    return middle < 0 ? -std::bit_cast<double>(-middle) : std::bit_cast<double>(middle);
  }

  Evaluate evaluate_;
  bool has_approached_ = false;
};

}  // namespace hornbeam::detail
