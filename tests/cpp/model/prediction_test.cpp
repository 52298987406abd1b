// Every way of finding a leaf, against a walk by the public rules.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

NodeId leaf_by_rules(const Tree& tree, const MatrixView& X, std::size_t row) {
  NodeId node = 0;
  while (!tree.is_leaf(node)) {
    const SplitRule rule = tree.rule(node);
    node = tree.goes_left(rule, X(row, rule.feature)) ? Tree::left(node) : tree.right(node);
  }
  return node;
}

std::vector<double> predict_row_by_row(const Forest& forest, const MatrixView& X) {
  const std::size_t width = forest.shape().n_values;
  std::vector<double> values(X.n_rows() * width);
  std::vector<double> own(X.n_features());
  for (std::size_t row = 0; row < X.n_rows(); ++row) {
    for (std::size_t feature = 0; feature < own.size(); ++feature) own[feature] = X(row, feature);
    forest.predict_row(own, std::span(values).subspan(row * width, width));
  }
  return values;
}

void expect_walks_by_rules(const Forest& forest, const MatrixView& X) {
  const std::size_t width = forest.shape().n_values;
  std::vector<NodeId> leaves;
  std::vector<double> means(X.n_rows() * width);
  for (std::size_t row = 0; row < X.n_rows(); ++row) {
    for (const SharedTree& tree : forest.trees()) {
      const std::vector<double> value =
          tree->value(leaves.emplace_back(leaf_by_rules(*tree, X, row)));
      for (std::size_t slot = 0; slot < width; ++slot) means[(row * width) + slot] += value[slot];
    }
  }
  for (double& mean : means) mean /= static_cast<double>(forest.n_trees());
  on_each_instruction_set([&] {
    EXPECT_EQ(forest.apply(X), leaves);
    EXPECT_EQ(forest.predict_values(X), means);
    EXPECT_EQ(predict_row_by_row(forest, X), means);
  });
  EXPECT_EQ(forest.apply(SparseCopy(X).view()), leaves);
}

TEST(Tiles, ThresholdsRoundDownToTheLargestFloatUpToThem) {
  using Floats = std::numeric_limits<float>;
  for (const double size : {0.0, 5e-324, 1e-45, 1e-40, 0.1, 1.0, 3.4028235e38, 1e300, kInfinity}) {
    for (const double number : {size, -size}) {
      const float rounded = round_down(number);
      EXPECT_LE(rounded, number);
      EXPECT_TRUE(rounded == number || std::nextafter(rounded, Floats::infinity()) > number)
          << number;
    }
  }
  EXPECT_TRUE(std::isnan(round_down(kNaN)));
}

TEST(Prediction, FollowsTheRulesForEachWidthOfRow) {
  for (const std::size_t n_features : {1U, 8U, 9U, 16U, 17U, 24U, 25U, 32U, 33U, 300U, 1100U}) {
    const RandomTable table(
        {.n_rows = 300, .n_features = n_features, .has_missing = n_features % 2 == 0});
    const ForestOptions options{.n_trees = 9, .tree = {.max_features = 1}};
    expect_walks_by_rules(grow_forest(table.view(), table.targets(), SquaredError{}, options),
                          table.view());
  }
}

TEST(Prediction, TellsApartDoublesThatAreTheSameFloat) {
  constexpr std::size_t kRows = 600;
  constexpr std::size_t kFeatures = 4;
  for (const double scale : {1e-300, 1.0, -1e300}) {
    Random random(1);
    std::vector<double> values(kRows * kFeatures);
    for (double& value : values) value = scale * (random.below(4) + (random.below(9) * 1e-12));
    std::vector<double> y(kRows);
    for (double& target : y) target = random.uniform();
    const MatrixView X(values.data(), kRows, kFeatures);
    const Forest forest = grow_forest(X, y, SquaredError{}, {.n_trees = 3});
    expect_walks_by_rules(forest, X);

    const Tree& tree = forest.tree(0);
    for (NodeId node = 0; node < tree.n_nodes(); ++node) {
      if (tree.is_leaf(node)) continue;
      values[(random.below(kRows) * kFeatures) + tree.rule(node).feature] =
          tree.rule(node).threshold;
    }
    expect_walks_by_rules(forest, X);
  }
}

TEST(Prediction, FollowsTheRulesOfAChainAndOfManyTreesWithoutASplit) {
  constexpr std::uint32_t kDepth = 3000;
  TreeWriter writer({.n_features = 1, .n_values = 1}, {});
  for (std::uint32_t level = 0; level <= kDepth; ++level) {
    if (level < kDepth) writer.add_split({0, level + 0.5});
    writer.add_leaf({.weight = 1, .n_rows = 1}, {std::vector{1.0 * level}});
  }
  Forest forest(std::move(writer).finish());
  std::vector<double> values(700);
  for (std::size_t row = 0; row < values.size(); row += 97)
    values[row] = 5.0 * static_cast<double>(row);
  const MatrixView X(values.data(), values.size(), 1);
  forest.join(grow_forest(X, std::vector(values.size(), 2.0), SquaredError{}, {.n_trees = 140}));
  expect_walks_by_rules(forest, X);
}

TEST(Prediction, FollowsTheRulesForAnyCountAndLayoutOfRows) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    TableSpec spec{.seed = seed,
                   .n_classes = std::array{2U, 3U, 9U}[seed % 3],
                   .has_missing = seed % 2 == 0,
                   .has_infinities = seed % 4 < 2};
    const RandomTable table(spec);
    const Forest forest = grow_forest(table.view(), table.targets(), Gini{},
                                      {.n_trees = 3, .tree = {.min_samples_leaf = 1 + (seed / 6)}});
    spec.seed += 100;
    spec.has_missing = seed % 4 != 1;
    const RandomTable unseen(spec);
    const std::vector<float> floats(unseen.values.begin(), unseen.values.end());
    for (const std::size_t n_rows : {1U, 3U, 4U, 8U, 9U, 200U}) {
      expect_walks_by_rules(forest, {floats.data(), n_rows, 6});
      expect_walks_by_rules(forest, {unseen.values.data(), n_rows, 6, 1, 200});
    }
  }
}

TEST(Prediction, FollowsTheRulesOfCategoriesWithFewOrdersAndWithMany) {
  RandomTable table({.n_rows = 3000, .has_missing = true});
  table.make_categorical(1, 12);
  table.make_categorical(4, 60);
  const TreeOptions options{.n_levels = {0, 12, 0, 0, 60, 0}};
  const Forest forest =
      grow_forest(table.view(), table.targets(), SquaredError{}, {.n_trees = 4, .tree = options});
  const Forest tree = grow_tree(table.view(), table.targets(), SquaredError{}, options);
  ASSERT_GT(tree.tree(0).compact().splits.orders().size(), Splits::kMostStagedOrders);
  for (std::size_t row = 0; row < 4; ++row)
    table.at(row, 1) = std::array{-1.0, 0.5, 12.0, -0.0}[row];
  expect_walks_by_rules(forest, table.view());
  expect_walks_by_rules(tree, table.view());
}

TEST(Prediction, FollowsTheRulesWhereTreesStageDifferentCountsOfOrders) {
  RandomTable table({.n_rows = 400});
  table.make_categorical(1, 12);
  const TreeOptions options{.n_levels = {0, 12, 0, 0, 0, 0}};
  Forest forest = grow_tree(table.view(), table.targets(), SquaredError{}, options);
  ASSERT_GT(forest.tree(0).compact().splits.n_inputs(), kMostNarrowInputs);
  forest.join(
      grow_forest(table.view(), table.targets(), SquaredError{}, {.n_trees = 2, .tree = options}));
  expect_walks_by_rules(forest, table.view());
}

TEST(Prediction, FollowsTheRulesThroughSeveralBlocksOfAWideTable) {
  const RandomTable table({.n_rows = 300, .n_features = 700});
  const ForestOptions options{.n_trees = 6, .tree = {.max_features = 3}};
  const Forest forest = grow_forest(table.view(), table.targets(), SquaredError{}, options);
  ASSERT_LT(rows_per_block(forest.trees(), table.view()), 100U);
  expect_walks_by_rules(forest, table.view());
  expect_walks_by_rules(Forest({forest.trees().front()}), table.view());
}

}  // namespace
}  // namespace hornbeam::test
