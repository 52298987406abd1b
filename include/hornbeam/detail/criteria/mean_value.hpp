// What a node predicts unless its criterion says otherwise.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/support/cpu.hpp"

namespace hornbeam::detail {

struct WeightedMean {
  double mean;
  double weight;
};

/// Summed as distances from the first row, so that equal targets give back their value exactly and
/// a large offset costs no digits.
inline WeightedMean weighted_mean(const Rows& rows, std::size_t output) {
  const double first = rows[0].targets[output];
  if (rows.size() == 1) return {first, rows[0].weight};
  double weight = 0;
  double distance = 0;
  for (const Row& row : rows) {
    weight += row.weight;
    distance += row.weight * (row.targets[output] - first);
  }
  return {first + (distance / weight), weight};
}

/// The weighted sum of `loss(y)` for one output. The losses are worked out a vector at a time.
template <class Loss>
double weighted_loss(const Rows& rows, std::size_t output, const Loss& loss) {
  constexpr std::size_t kRowsAtOnce = 64;
  double sum = 0;
  for (std::size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    const std::size_t size = std::min(kRowsAtOnce, rows.size() - first);
    std::array<double, kRowsAtOnce> numbers;  // NOLINT(*-member-init)
    const std::span<double> padded(numbers.data(), (size + 7) & ~std::size_t{7});
    for (std::size_t i = 0; i < padded.size(); ++i)
      padded[i] = rows[first + std::min(i, size - 1)].targets[output];
    vectorized([padded, loss] {
      tabulate(padded, [&](std::size_t, double y) HORNBEAM_FLATTEN { return loss(y); });
    });
    for (std::size_t i = 0; i < size; ++i) sum += rows[first + i].weight * padded[i];
  }
  return sum;
}

/// Writes each class's share of the weight, output after output, and returns the weight.
inline double class_shares(const Rows& rows, std::span<double> shares) {
  const Targets& targets = rows.targets();
  if (targets.n_outputs == 1 && shares.size() == 2) {
    // Sums in registers: adding to the same place in memory row after row is four times slower.
    double zeros = 0;
    double ones = 0;
    for (const Row& row : rows) {
      zeros += row.weight * (1 - row.y);
      ones += row.weight * row.y;
    }
    shares[0] = zeros / (zeros + ones);
    shares[1] = ones / (zeros + ones);
    return zeros + ones;
  }
  std::ranges::fill(shares, 0.0);
  double weight = 0;
  for (std::size_t output = 0; output < targets.n_outputs; ++output) {
    const std::span<double> own = shares.first(targets.n_classes[output]);
    weight = 0;
    for (const Row& row : rows) {
      own[static_cast<unsigned>(static_cast<int>(row.targets[output]))] += row.weight;
      weight += row.weight;
    }
    for (double& share : own) share /= weight;
    shares = shares.subspan(own.size());
  }
  return weight;
}

/// The weighted mean of each output, or for a classifier the class shares.
inline void mean_value(const Rows& rows, std::span<double> value) {
  if (rows.targets().has_classes()) {
    class_shares(rows, value);
    return;
  }
  for (std::size_t output = 0; output < value.size(); ++output) {
    value[output] = weighted_mean(rows, output).mean;
  }
}

}  // namespace hornbeam::detail
