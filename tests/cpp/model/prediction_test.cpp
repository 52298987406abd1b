// Every way of finding a leaf, against a walk by the public rules.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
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
  });
  EXPECT_EQ(forest.apply(SparseCopy(X).view()), leaves);
}

TEST(OrderKeys, OrderAsTheirValuesDoAndGiveThemBack) {
  using Limits = std::numeric_limits<double>;
  OrderKey last = order_key(kNaN);
  for (const double value : {-kInfinity, Limits::lowest(), -1.0, -Limits::denorm_min(), 0.0,
                             Limits::denorm_min(), 1.0, Limits::max(), kInfinity}) {
    EXPECT_GT(order_key(value), last);
    last = order_key(value);
    EXPECT_EQ(value_of_key(last), value);
  }
  EXPECT_EQ(order_key(-0.0), order_key(0.0));
  EXPECT_EQ(order_key(-kNaN), kMissingKey);
  EXPECT_TRUE(std::isnan(value_of_key(kMissingKey)));
}

TEST(Prediction, FollowsTheRulesForAnyCountAndLayoutOfRows) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    Recipe recipe{.seed = seed,
                  .n_classes = std::array{2U, 3U, 9U}[seed % 3],
                  .has_missing = seed % 2 == 0,
                  .has_infinities = seed % 4 < 2};
    const RandomTable table(recipe);
    const Forest forest = grow_forest(table.view(), table.targets(), Gini{},
                                      {.n_trees = 3, .tree = {.min_samples_leaf = 1 + (seed / 6)}});
    recipe.seed += 100;
    recipe.has_missing = seed % 4 != 1;
    const RandomTable unseen(recipe);
    const std::vector<float> floats(unseen.values.begin(), unseen.values.end());
    for (const std::size_t n_rows : {1U, 3U, 4U, 8U, 9U, 200U}) {
      expect_walks_by_rules(forest, {floats.data(), n_rows, 6});
      expect_walks_by_rules(forest, {unseen.values.data(), n_rows, 6, 1, 200});
    }
  }
}

TEST(Prediction, FollowsTheRulesOfCategoriesWithFewOrdersAndWithMany) {
  RandomTable table({.n_rows = 900, .has_missing = true});
  table.make_categorical(1, 12);
  table.make_categorical(4, 60);
  const TreeOptions options{.n_levels = {0, 12, 0, 0, 60, 0}};
  const Forest forest =
      grow_forest(table.view(), table.targets(), SquaredError{}, {.n_trees = 4, .tree = options});
  const Forest tree = grow_tree(table.view(), table.targets(), SquaredError{}, options);
  ASSERT_GT(tree.tree(0).orders().size(), 64U);
  for (std::size_t row = 0; row < 4; ++row)
    table.at(row, 1) = std::array{-1.0, 0.5, 12.0, -0.0}[row];
  expect_walks_by_rules(forest, table.view());
  expect_walks_by_rules(tree, table.view());
}

TEST(Prediction, FollowsTheRulesThroughSeveralBlocksOfAWideTable) {
  const RandomTable table({.n_rows = 300, .n_features = 700});
  const ForestOptions options{.n_trees = 6, .tree = {.max_features = 3}};
  const Forest forest = grow_forest(table.view(), table.targets(), SquaredError{}, options);
  ASSERT_LT(rows_per_block(forest.tree(0), table.view()), 100U);
  expect_walks_by_rules(forest, table.view());
  expect_walks_by_rules(Forest({forest.trees().front()}), table.view());
}

}  // namespace
}  // namespace hornbeam::test
