// Criteria that are given by their gradient.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

struct LogCosh : GradientCriterion<LogCosh> {
  static double gradient(const Row& row, double value) { return std::tanh(value - row.y); }
};

struct MeanAndSquare : GradientCriterion<MeanAndSquare, 2> {
  static Values start(const Rows& /*rows*/) { return {0, 1}; }
  static Values gradient(const Row& row, const Values& value) {
    const double miss = value[0] - row.y;
    return {miss, value[1] - (miss * miss)};
  }
  [[nodiscard]] std::vector<std::string> output_names() const override {
    return {"mean", "variance"};
  }
};

TEST(Gradient, EachLeafSolvesItsOwnRowsEquations) {
  const RandomTable table({.n_rows = 500, .weights = Weights::kFractional, .has_missing = true});
  const Forest model =
      grow_tree(table.view(), table.targets(), MeanAndSquare{}, {.min_samples_leaf = 10});
  const std::vector<NodeId> leaves = model.apply(table.view());
  const std::vector<double> values = model.predict(table.view());
  std::map<NodeId, std::array<double, 2>> sums;
  for (std::size_t row = 0; row < leaves.size(); ++row) {
    const double miss = values[2 * row] - table.y[row];
    sums[leaves[row]][0] += table.weights[row] * miss;
    sums[leaves[row]][1] += table.weights[row] * (values[(2 * row) + 1] - (miss * miss));
  }
  EXPECT_GT(sums.size(), 20U);
  for (const auto& [leaf, both] : sums) EXPECT_LT(std::abs(both[0]) + std::abs(both[1]), 1e-8);
  EXPECT_EQ(model.description().facts.at("output_name.1"), "variance");
}

TEST(Gradient, EveryPathAgreesWithTheScanOfRows) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const RandomTable table({.seed = seed,
                             .n_rows = 600,
                             .weights = static_cast<Weights>(seed),
                             .has_missing = seed == 1});
    const auto grow = [&](const auto& splitter) {
      return grow_tree(table.view(), table.targets(), LogCosh{}, splitter, {.min_samples_leaf = 5});
    };
    expect_paths_to_agree<LogCosh>(grow, 1e-8);
  }
}

TEST(Gradient, HuberIsSquaredErrorWhileNoMissReachesDelta) {
  for (const std::size_t n_outputs : {1, 3}) {
    const RandomTable table({.n_rows = 300, .n_outputs = n_outputs});
    const auto predict = [&](const auto& criterion) {
      return grow_tree(table.view(), table.targets(), criterion, {.min_samples_leaf = 4})
          .predict(table.view());
    };
    const std::vector<double> found = predict(Huber(1e6));
    const std::vector<double> expected = predict(SquaredError{});
    for (std::size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i], expected[i], 1e-9);
  }
}

TEST(Gradient, SlipsAreRefusedByName) {
  struct Unstarted : GradientCriterion<Unstarted, 2> {
    static Values gradient(const Row& /*row*/, const Values& value) { return value; }
  };
  struct Lazy : GradientCriterion<Lazy, kDynamic> {
    static void gradient(const Row& /*row*/, std::span<const double> /*value*/,
                         std::span<double> /*out*/) {}
  };
  struct Dosed : GradientCriterion<Dosed> {
    static double gradient(const Row& row, double value) { return value - row.side_data[0]; }
  };
  const RandomTable table({});
  const auto refuses_with = [&](const char* text, const auto& criterion) {
    return refuses(text, [&] { grow_tree(table.view(), table.y, criterion); });
  };
  EXPECT_TRUE(refuses_with("Unstarted needs start(rows)", Unstarted{}));
  EXPECT_TRUE(refuses_with("Lazy.gradient must write n_values numbers", Lazy{}));
  EXPECT_TRUE(refuses_with("Dosed reads side_data[0]", Dosed{}));
}

}  // namespace
}  // namespace hornbeam::test
