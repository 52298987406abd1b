// How far the mean of each level can be trusted.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/formula/exp.hpp"
#include "hornbeam/detail/levels/observations.hpp"
#include "hornbeam/detail/ranks/ranker.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// A standard normal draw, by Marsaglia's polar method.
inline double draw_normal(Random random) {
  while (true) {
    const double u = (2 * random.uniform()) - 1;
    const double v = (2 * random.uniform()) - 1;
    const double square = (u * u) + (v * v);
    if (square > 0 && square < 1) return u * std::sqrt(-2 * log(square) / square);
  }
}

/// A one-way analysis of variance with random effects, of centred observations of one dimension.
///
/// It analyses each row's weight times its value. Without an effect those are alike in all levels
/// whatever the weights, also ones that follow the target.
class VarianceComponents {
 public:
  /// The observations are the best of `n_searched` dimensions, which chance alone would flatter.
  VarianceComponents(const Observations& observed, std::size_t n_searched)
      : sizes_(observed.n_levels()) {
    const auto between_freedom = static_cast<double>(observed.n_levels() - 1);
    const auto within_freedom = static_cast<double>(observed.size() - observed.n_levels());
    if (between_freedom == 0 || within_freedom == 0) return;

    double n_rows = 0;
    double weight = 0;
    for (std::size_t i = 0; i < observed.size(); ++i) {
      n_rows += observed.rows_behind(i);
      weight += observed.weights[i];
    }
    double between = 0;
    double squared_sizes = 0;
    for (std::size_t level = 0; level < observed.n_levels(); ++level) {
      between += add_level(observed, level, n_rows / weight);
      squared_sizes += sizes_[level] * sizes_[level];
    }
    within_ /= within_freedom;

    // Two standard deviations of the logarithm of F, above the largest eigenvalue of noise.
    const double search = 1 + std::sqrt(static_cast<double>(n_searched - 1) / between_freedom);
    const double chance =
        search * search * exp(2 * std::sqrt((2 / between_freedom) + (2 / within_freedom)));
    const double usual_size = (n_rows - (squared_sizes / n_rows)) / between_freedom;
    between_variance_ = ((between / between_freedom) - (chance * within_)) / usual_size;
  }

  /// Whether the levels differ by more than chance.
  [[nodiscard]] bool has_effect() const { return between_variance_ > 0; }

  /// Shrinks each level's mean by its trust, and adds half its uncertainty as noise. So the order
  /// gives little of the rows' own targets away, and differs from tree to tree where it is unsure.
  [[nodiscard]] std::vector<double> shrink(std::vector<double> means, std::span<const Rank> levels,
                                           std::uint64_t key) const {
    for (std::size_t i = 0; i < means.size(); ++i) {
      const double shrinkage = within_ / ((sizes_[i] * between_variance_) + within_);
      const double noise = draw_normal(Random(derive_key(key, levels[i])));
      means[i] =
          ((1 - shrinkage) * means[i]) + (0.5 * std::sqrt(between_variance_ * shrinkage) * noise);
    }
    return means;
  }

 private:
  /// Adds a level's squares about its own mean, and returns those of that mean.
  double add_level(const Observations& observed, std::size_t level, double weight_scale) {
    const auto term = [&](std::size_t i) {
      return weight_scale * observed.weights[i] * observed.values[i];
    };
    double size = 0;
    double sum = 0;
    for (std::size_t i = observed.starts[level]; i < observed.starts[level + 1]; ++i) {
      size += observed.rows_behind(i);
      sum += term(i);
    }
    const double mean = sum / size;
    double squares = 0;
    for (std::size_t i = observed.starts[level]; i < observed.starts[level + 1]; ++i) {
      const double distance = term(i) - (observed.rows_behind(i) * mean);
      squares += distance * distance / observed.rows_behind(i);
    }
    sizes_[level] = size;
    within_ += squares;
    return sum * mean;
  }

  std::vector<double> sizes_;
  double within_ = 0;  ///< The variance of rows about their level.
  double between_variance_ =
      0;  ///< The variance of the levels' true means, less what chance explains.
};

}  // namespace hornbeam::detail
