// Each loss as a textbook states it, sharing no code with the criteria.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace hornbeam::test::plain {

struct Point {
  double y;
  double weight;
};

using Points = std::span<const Point>;

/// Weight times impurity, for one output.
using Loss = double (*)(Points);

inline double weight(Points points) {
  double sum = 0;
  for (const Point& point : points) sum += point.weight;
  return sum;
}

template <class Term>
double sum(Points points, const Term& term) {
  double total = 0;
  for (const Point& point : points) total += point.weight * term(point.y);
  return total;
}

inline double mean(Points points) {
  return sum(points, [](double y) { return y; }) / weight(points);
}

inline std::vector<double> shares(Points points) {
  std::vector<double> shares;
  const double total = weight(points);
  for (const Point& point : points) {
    const auto label = static_cast<std::size_t>(point.y);
    if (label >= shares.size()) shares.resize(label + 1);
    shares[label] += point.weight;
  }
  for (double& share : shares) share /= total;
  return shares;
}

inline double gini(Points points) {
  double impurity = 0;
  for (const double share : shares(points)) impurity += share * (1 - share);
  return weight(points) * impurity;
}

inline double entropy(Points points) {
  double bits = 0;
  for (const double share : shares(points)) bits -= share > 0 ? share * std::log2(share) : 0;
  return weight(points) * bits;
}

inline double squared_error(Points points) {
  return sum(points, [centre = mean(points)](double y) { return (y - centre) * (y - centre); });
}

/// One of the targets is always a median.
inline double absolute_error(Points points) {
  double least = HUGE_VAL;
  for (const Point& centre : points) {
    least = std::min(least, sum(points, [&](double y) { return std::abs(y - centre.y); }));
  }
  return least;
}

inline double poisson(Points points) {
  return sum(points, [rate = mean(points)](double y) {
    return (y > 0 ? y * std::log(y / rate) : 0) - y + rate;
  });
}

inline double gamma(Points points) {
  return sum(points, [centre = mean(points)](double y) { return std::log(centre / y); });
}

/// The variance of a coin that shows y - 1 out of 9.
inline double coin_variance(Points points) {
  const double chance = (mean(points) - 1) / 9;
  return weight(points) * chance * (1 - chance);
}

inline double share_of_odd(Points points) {
  return sum(points, [](double y) { return static_cast<int>(y) % 2; }) / weight(points);
}

inline double majority_error(Points points) {
  return std::min(sum(points, [](double y) { return static_cast<int>(y) % 2; }),
                  sum(points, [](double y) { return 1 - (static_cast<int>(y) % 2); }));
}

/// The Brier score of the K events y > 2, y > 3, and so on.
template <int K>
double ranked_probability(Points points) {
  double loss = 0;
  for (int bar = 2; bar < 2 + K; ++bar) {
    const double above = sum(points, [bar](double y) { return y > bar ? 1 : 0; });
    loss += above * (1 - (above / weight(points)));
  }
  return loss;
}

}  // namespace hornbeam::test::plain
