// Explains a forest, predicts an interval, and gives up on a fit that takes too long.
#include <chrono>
#include <cstddef>
#include <exception>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <vector>

namespace {

void explain(const hornbeam::MatrixView& X, const std::vector<double>& y) {
  const hornbeam::ForestOptions options{.n_trees = 20, .tree = {.min_samples_leaf = 5}};
  const auto forest = hornbeam::grow_forest(X, y, hornbeam::SquaredError{}, options);

  const auto shap = hornbeam::shap_values(forest, X);  // rows x features x values
  const auto bags = hornbeam::bagging_of(y, options);
  const auto drops = hornbeam::oob_permutation_importances(forest, X, y, bags);  // trees x features
  const hornbeam::QuantileForest quantiles(forest, forest.apply(X), y);
  const auto ends = quantiles.predict(X, std::vector{0.05, 0.95});  // rows x outputs x levels

  std::cout << "Row 0: " << hornbeam::expected_values(forest)[0] << " + " << shap[0] << " + "
            << shap[1] << ", likely between " << ends[0] << " and " << ends[1] << '\n'
            << "Tree 0 loses " << drops[0] << " and " << drops[1] << " of its R^2\n";
}

bool gives_up(const hornbeam::MatrixView& X, const std::vector<double>& y) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::milliseconds(200);
  hornbeam::ForestOptions options{.n_trees = 1'000'000};
  options.execution.on_progress = [deadline](double share) {
    std::cout << 100 * share << "% done\n";
    return Clock::now() < deadline;
  };
  try {
    hornbeam::grow_forest(X, y, hornbeam::SquaredError{}, options);
  } catch (const hornbeam::Cancelled&) {
    return true;
  }
  return false;
}

}  // namespace

int main() try {
  constexpr std::size_t kRows = 500;
  hornbeam::Random random(0);
  std::vector<double> values(2 * kRows);
  for (double& value : values) value = random.uniform();
  std::vector<double> y(kRows);
  for (std::size_t row = 0; row < kRows; ++row) y[row] = (3 * values[2 * row]) + random.uniform();

  const hornbeam::MatrixView X(values.data(), kRows, 2);
  explain(X, y);
  return gives_up(X, y) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
