// Grows, scores, inspects and saves a forest. docs/cpp.md walks through it.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <vector>

namespace {

constexpr std::size_t kRows = 500;
constexpr std::size_t kFeatures = 3;

/// Flats, by area, age and district. The price follows from them, and a few ages are missing.
struct Flats {
  explicit Flats(std::uint64_t seed) {
    hornbeam::Random random(seed);
    for (std::size_t row = 0; row < kRows; ++row) {
      const double area = 30 + (90 * random.uniform());
      const double age = 80 * random.uniform();
      const double district = random.below(4);
      values.insert(values.end(), {area, row % 20 == 0 ? hornbeam::kNaN : age, district});
      prices.push_back((area * (district == 2 ? 6 : 4)) - age);
    }
  }

  std::vector<double> values;
  std::vector<double> prices;
};

double mean_error(const std::vector<double>& predicted, const std::vector<double>& truth) {
  double sum = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) sum += std::abs(predicted[row] - truth[row]);
  return sum / static_cast<double>(truth.size());
}

bool regresses(const std::vector<double>& values, const std::vector<double>& y) {
  const hornbeam::MatrixView X(values.data(), kRows, kFeatures);
  const hornbeam::ForestOptions options{
      .n_trees = 30, .seed = 7, .tree = {.min_samples_leaf = 2, .n_levels = {0, 0, 4}}};
  const hornbeam::Forest forest = hornbeam::grow_forest(X, y, hornbeam::SquaredError{}, options);
  const std::vector<double> predicted = forest.predict(X);

  const auto left_out = hornbeam::out_of_bag_values(forest, X, hornbeam::bagging_of(y, options));
  const auto importances = hornbeam::impurity_importances(forest);

  hornbeam::save(forest, "flats.hbm");
  const hornbeam::Forest served = hornbeam::load("flats.hbm");

  std::cout << "Mean error: " << mean_error(predicted, y) << " in training, "
            << mean_error(left_out, y) << " out of bag\n"
            << "Importance of the area: " << importances[0] << '\n';
  return mean_error(left_out, y) < 20 && importances[0] > 0.5 && served.predict(X) == predicted;
}

bool classifies(const hornbeam::MatrixView& X, const std::vector<double>& prices) {
  std::vector<int> is_dear;
  std::vector<double> weights;
  for (const double price : prices) {
    is_dear.push_back(price > 450 ? 1 : 0);
    weights.push_back(price > 450 ? 3 : 1);
  }

  hornbeam::Targets y(is_dear);
  y.weights = weights;
  const hornbeam::Forest extra_trees =
      hornbeam::grow_forest(X, y, hornbeam::Gini{}, hornbeam::RandomSplitter<hornbeam::Gini>(),
                            {.n_trees = 30, .bootstrap = false});
  const std::vector<double> shares = extra_trees.predict_values(X);  // rows x classes

  const hornbeam::Forest stump = hornbeam::grow_tree(X, y, hornbeam::Gini{}, {.max_depth = 1});
  const hornbeam::SplitRule rule = stump.tree(0).rule(0);
  std::cout << "Is feature " << rule.feature << " at most " << rule.threshold << "?\n";

  return rule.feature == 0 && shares[1] == is_dear[0];
}

}  // namespace

int main() try {
  const Flats flats(1);
  const bool works = regresses(flats.values, flats.prices) &&
                     classifies({flats.values.data(), kRows, kFeatures}, flats.prices);
  return works ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
