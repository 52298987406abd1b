// A splitter of your own, and criteria of every base class that it works with.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <vector>

#include "plugin/losses.hpp"

/// Tries only the minimum and the quartiles of each feature.
class QuartileSplitter : public hornbeam::Splitter {
 public:
  hornbeam::SplitRecord node_split(const hornbeam::Node& node) override {
    hornbeam::SplitRecord best;
    const auto consider = [&](std::uint32_t feature, double threshold, bool missing_left) {
      const hornbeam::SplitRecord split = evaluate(node, {feature, threshold, missing_left});
      if (split.improvement > best.improvement) best = split;
    };
    hornbeam::Random random(node.key);
    for_each_feature(node, random, [&](std::uint32_t feature) {
      const auto column = values(node, feature);
      sorted_.assign(column.begin(), column.end());
      const bool has_missing = std::erase_if(sorted_, [](double x) { return std::isnan(x); }) > 0;
      if (sorted_.empty()) return false;
      std::ranges::sort(sorted_);
      for (std::size_t quarter = 0; quarter < 4; ++quarter) {
        const double threshold = sorted_[sorted_.size() * quarter / 4];
        consider(feature, threshold, false);
        if (has_missing) consider(feature, threshold, true);
      }
      return has_missing || sorted_.front() < sorted_.back();
    });
    return best;
  }

 private:
  std::vector<double> sorted_;
};

int main() {
  // y is 1 where the first feature is high or missing. The second feature is noise.
  constexpr std::size_t kRows = 400;
  hornbeam::Random random(1);
  std::vector<double> table;
  std::vector<double> targets;
  for (std::size_t row = 0; row < kRows; ++row) {
    const double x = row % 10 == 0 ? hornbeam::kNaN : random.uniform();
    table.insert(table.end(), {x, random.uniform()});
    targets.push_back(x <= 0.6 ? 0 : 1);
  }
  const std::vector<double> years(kRows, 1.0);
  const hornbeam::MatrixView X(table.data(), kRows, 2);
  hornbeam::Targets y(targets);
  y.side_data = years;

  const auto learns = [&](const hornbeam::Criterion& criterion) {
    const auto forest = hornbeam::grow_forest(X, y, criterion, QuartileSplitter{}, {.n_trees = 10});
    const std::vector<double> predicted = forest.predict(X);
    double error = 0;
    for (std::size_t row = 0; row < kRows; ++row) error += std::abs(predicted[row] - targets[row]);
    std::printf("%s: mean absolute error %.4f\n", criterion.name().c_str(), error / kRows);
    return error / kRows < 0.05;
  };
  const bool all_learn = learns(losses::ClaimRate{}) && learns(losses::Cubic{}) &&
                         learns(losses::WorstCase{}) && learns(losses::FastWorstCase{}) &&
                         learns(losses::AboveTheMean{});
  return all_learn ? EXIT_SUCCESS : EXIT_FAILURE;
}
