// Forests that pool means: their answers, their errors and their files.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

struct MeanSquare : AdditiveCriterion<MeanSquare, 2> {
  static Sums statistics(const Row& row) { return {row.y, row.y * row.y}; }
  [[nodiscard]] double value(const Totals& totals) const {
    return factor * totals.mean(1) / totals.mean(0);
  }
  double factor = 1;
};

TEST(GeneralizedForest, GivesTheValueUnderItsWeights) {
  const RandomTable table({.weights = Weights::kFractional, .has_missing = true});
  GeneralizedOptions options{.n_trees = 20};
  for (const double alpha : {0.0, 1e-3}) {
    options.tree.ccp_alpha = alpha;
    options.honest = alpha == 0;
    const auto model =
        grow_generalized_forest(table.view(), table.targets(), MeanSquare{}, options);
    const ForestWeights matrix = forest_weights(model.forest(), table.view(), table.view());
    const std::vector<double> predicted = model.predict(table.view());
    for (std::size_t row = 0; row < predicted.size(); ++row) {
      double sum = 0;
      double squares = 0;
      for (auto i = static_cast<std::size_t>(matrix.starts[row]);
           std::cmp_less(i, matrix.starts[row + 1]); ++i) {
        const double y = table.y[matrix.training_rows[i]];
        sum += matrix.weights[i] * y;
        squares += matrix.weights[i] * y * y;
      }
      ASSERT_NEAR(predicted[row], squares / sum, 1e-12);
    }
  }
}

TEST(GeneralizedForest, HasTheErrorsOfLittleBags) {
  const RandomTable table({});
  const auto model =
      grow_generalized_forest(table.view(), table.y, SquaredError{}, {.n_trees = 41});
  const Estimates found = model.predict_with_errors(table.view());
  const std::vector<NodeId> leaves = model.forest().apply(table.view());
  for (std::size_t row = 0; row < table.y.size(); ++row) {
    const auto miss = [&](std::size_t tree) {
      return model.forest().tree(tree).value(leaves[(row * 41) + tree])[0] - found.values[row];
    };
    double between = 0;
    double within = 0;
    for (std::size_t tree = 0; tree < 40; tree += 2) {
      between += std::pow((miss(tree) + miss(tree + 1)) / 2, 2) / 20;
      within += std::pow((miss(tree) - miss(tree + 1)) / 2, 2) / 20;
    }
    const double noise = std::max(between, within) * std::sqrt(2.0 / 20);
    const double variance = noise * mean_if_positive((between - within) / noise);
    ASSERT_NEAR(found.standard_errors[row], std::sqrt(variance), 1e-8);
  }
  for (int step = -100; step < 120; ++step) {
    const double z = step / 10.0;
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    EXPECT_NEAR(mean_if_positive(z), z + (density / (std::erfc(-z / std::sqrt(2)) / 2)), 1e-9) << z;
  }
}

TEST(GeneralizedForest, NeedsItsOwnCriterionAfterLoadingAndIsNeverAveraged) {
  const RandomTable table({});
  const auto model = grow_generalized_forest(table.view(), table.y, MeanSquare{}, {.n_trees = 12});
  const Forest loaded = from_bytes(to_bytes(model.forest()));
  EXPECT_EQ(
      GeneralizedForest(loaded, MeanSquare{}).predict_with_errors(table.view()).standard_errors,
      model.predict_with_errors(table.view()).standard_errors);
  EXPECT_TRUE(refuses("only the name", [&] { static_cast<void>(GeneralizedForest(loaded)); }));
  MeanSquare other;
  other.factor = 2;
  EXPECT_TRUE(refuses("another value", [&] { GeneralizedForest(loaded, other); }));
  EXPECT_TRUE(refuses("another value", [&] { GeneralizedForest(loaded, TreatmentEffect{}); }));
  EXPECT_TRUE(refuses("pooled", [&] { static_cast<void>(loaded.predict(table.view())); }));
  EXPECT_TRUE(refuses("pooled", [&] { shap_values(loaded, table.view()); }));
  Forest plain = grow_forest(table.view(), table.y, SquaredError{}, {.n_trees = 2});
  EXPECT_TRUE(refuses("lack means", [&] { static_cast<void>(GeneralizedForest(plain)); }));
  EXPECT_TRUE(refuses("same statistics", [&] { plain.join(loaded); }));
  EXPECT_TRUE(refuses("function of means",
                      [&] { grow_generalized_forest(table.view(), table.y, Huber{}); }));
}

TEST(CausalForest, FindsAnEffectThatConfoundingHidesAndKeepsItInItsFile) {
  RandomTable table({.n_rows = 2000, .n_features = 2});
  Random random(1);
  std::vector<double> treated;
  std::vector<double> y;
  for (std::size_t row = 0; row < table.y.size(); ++row) {
    treated.push_back(random.uniform() < 0.5 + (0.6 * table.at(row, 0)) ? 1 : 0);
    y.push_back((2 * treated.back()) - (5 * table.at(row, 0)) + random.uniform());
  }
  const auto grow = [&](std::size_t n_threads) {
    return grow_causal_forest(table.view(), y, {treated},
                              {.n_trees = 40, .execution = {n_threads}});
  };
  const CausalForest model = grow(2);
  const auto [effect, error, clipped] = model.average_effect();
  EXPECT_NEAR(effect, 2, 3 * error);
  EXPECT_LT(error, 0.03);
  EXPECT_LT(clipped, 0.01);
  const std::string bytes = to_bytes(model.forest());
  EXPECT_EQ(CausalForest(from_bytes(bytes)).average_effect().standard_error, error);
  on_each_instruction_set([&] { EXPECT_EQ(to_bytes(grow(1).forest()), bytes); });
  const auto loss = [&](double guess) {
    return r_loss(table.view(), y, {treated}, std::vector(y.size(), guess));
  };
  EXPECT_LT(loss(2), std::min(loss(1.7), loss(2.3)));
}

}  // namespace
}  // namespace hornbeam::test
