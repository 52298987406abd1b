// A forest's variance from pairs of trees that share a half of the rows: the bootstrap of little
// bags (Sexton and Laake, 2009; Athey, Tibshirani and Wager, 2019).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <vector>

#include "hornbeam/detail/formula/exp.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// The indices of the trees whose pairs are whole, pair after pair.
inline std::vector<std::size_t> paired_trees(std::span<const SharedTree> trees) {
  std::vector<std::size_t> paired;
  for (std::size_t i = 1; i < trees.size(); ++i) {
    if (!trees[i]->compact().bag.is_paired_with(trees[i - 1]->compact().bag)) continue;
    paired.insert(paired.end(), {i - 1, i});
    ++i;
  }
  return paired;
}

/// The mean of a normal variable of mean z and variance 1, given that it is positive.
inline double mean_if_positive(double z) {
  if (z > 9) return z;
  if (z < -3) {  // Laplace's continued fraction, which does not cancel.
    double tail = 0;
    for (int n = 60; n >= 1; --n) tail = n / (tail - z);
    return tail;
  }
  double ratio = std::sqrt(std::numbers::pi / 2) * exp(z * z / 2);  // Becomes cdf / pdf.
  double term = z;
  for (int n = 3; std::abs(term) > 0x1p-56 * ratio; n += 2) {
    ratio += term;
    term *= z * z / n;
  }
  return z + (1 / ratio);
}

/// Gathers the influences of a row's leaves on its pooled value.
class LittleBags {
 public:
  void add_pair(double first, double second) {
    between_ += (first + second) * (first + second);
    within_ += (first - second) * (first - second);
  }

  /// The pairs differ by their halves and by the chance within them, which their trees show. What
  /// is left may be negative by chance, so it is replaced by its posterior mean under a flat prior.
  [[nodiscard]] double standard_error(std::size_t n_pairs) const {
    const auto n = static_cast<double>(n_pairs);
    const double noise = std::max(between_, within_) * std::sqrt(2 / n);
    if (noise == 0) return 0;
    return std::sqrt(noise * mean_if_positive((between_ - within_) / noise) / (4 * n));
  }

 private:
  double between_ = 0;
  double within_ = 0;
};

}  // namespace hornbeam::detail
