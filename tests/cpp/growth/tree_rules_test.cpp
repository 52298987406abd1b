// The shape of a single tree: thresholds, ties, missing values, stopping rules, best first and
// pruning.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

using Numbers = std::vector<double>;

Tree tree_of(const Numbers& X, const Targets& y, const TreeOptions& options = {},
             std::uint32_t seed = 0) {
  const MatrixView view(X.data(), y.n_rows(), X.size() / y.n_rows());
  return grow_tree(view, y, SquaredError{}, options, seed).tree(0);
}

TEST(Thresholds, LieMidwayOrElseAtTheLowerValue) {
  const auto between = [](double low, double high) {
    return tree_of({high, low}, Numbers{0, 1}).rule(0).threshold;
  };
  constexpr double kLargest = std::numeric_limits<double>::max();
  const double odd = std::nextafter(1.0, 2.0);
  EXPECT_EQ(between(1, 4), 2.5);
  EXPECT_EQ(between(odd, std::nextafter(odd, 2.0)), odd);
  EXPECT_EQ(between(0, std::numeric_limits<double>::denorm_min()), 0);
  EXPECT_DOUBLE_EQ(between(kLargest / 2, kLargest), 0.75 * kLargest);
  EXPECT_EQ(between(3, kInfinity), 3);
  EXPECT_EQ(between(-kInfinity, kInfinity), -kInfinity);
  EXPECT_EQ(tree_of({-0.0, 0.0}, Numbers{0, 1}).n_nodes(), 1U);
}

TEST(Thresholds, OfExtraTreesAreUniformBetweenTheFiniteExtremes) {
  const Numbers x{-kInfinity, 10, 11, 12, 20, kInfinity};
  const Forest stumps =
      grow_forest(MatrixView(x.data(), 6, 1), Numbers{0, 1, 2, 3, 4, 5}, SquaredError{},
                  RandomSplitter<SquaredError>(),
                  {.n_trees = 2000, .tree = {.max_depth = 1}, .bootstrap = false});
  std::vector<int> counts(5);
  for (const SharedTree& stump : stumps.trees()) {
    ++counts.at(static_cast<std::size_t>(std::floor((stump->rule(0).threshold - 10) / 2)));
  }
  for (const int count : counts) EXPECT_NEAR(count, 400, 70);
}

TEST(Ties, GoToTheLowestThresholdAndToADrawnFeature) {
  std::set<std::uint32_t> winners;
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    const SplitRule rule =
        tree_of({1, 1, 2, 2, 3, 3, 4, 4}, Numbers{0.1, 0.7, 0.7, 0.1}, {}, seed).rule(0);
    EXPECT_EQ(rule.threshold, 1.5);
    winners.insert(rule.feature);
  }
  EXPECT_EQ(winners.size(), 2U);
}

TEST(Ties, WithNoSplitAtAllStillSplitAsXorNeeds) {
  const Tree tree = tree_of({0, 0, 0, 1, 1, 0, 1, 1}, Numbers{0.1, 0.7, 0.7, 0.1});
  EXPECT_EQ(tree.n_leaves(), 4U);
  EXPECT_NEAR(tree.gain(0), 0, 1e-15);
}

TEST(MissingValues, TakeTheBetterSideOrOneOfTheirOwn) {
  const Numbers x{1, 2, 3, kNaN};
  EXPECT_EQ(tree_of(x, Numbers{0, 5, 5, 0}).rule(0), (SplitRule{0, 1.5, true}));
  EXPECT_EQ(tree_of(x, Numbers{0, 0, 5, 5}).rule(0), (SplitRule{0, 2.5, false}));
  EXPECT_EQ(tree_of(x, Numbers{0, 0, 0, 5}).rule(0), (SplitRule{0, kInfinity, false}));
  EXPECT_EQ(tree_of({kNaN, kNaN}, Numbers{0, 1}).n_nodes(), 1U);
}

TEST(MissingValues, FollowTheHeavierChildWhereTrainingSawNone) {
  const Numbers y{0, 1, 1};
  Targets targets(y);
  EXPECT_FALSE(tree_of({1, 2, 3}, targets).rule(0).missing_left);
  const Numbers weights{3, 1, 1};
  targets.weights = weights;
  EXPECT_TRUE(tree_of({1, 2, 3}, targets).rule(0).missing_left);
}

TEST(Constants, AreNotOfferedAgainBelowTheNodeThatFoundThem) {
  struct Halver : Splitter {
    SplitRecord node_split(const Node& node) override {
      Random random(node.key);
      for_each_feature(node, random, [&](std::uint32_t feature) {
        ++(*offers)[feature];
        return feature == 1;
      });
      return evaluate(node, {1, values(node, 1)[(node.rows.size() / 2) - 1]});
    }
    std::vector<int>* offers = nullptr;
  };
  const Numbers X{7, 0, 7, 1, 7, 2, 7, 3, 7, 4, 7, 5, 7, 6, 7, 7};
  std::vector<int> offers(2);
  Halver halver;
  halver.offers = &offers;
  grow_tree(MatrixView(X.data(), 8, 2), Numbers{0, 1, 2, 3, 4, 5, 6, 7}, SquaredError{}, halver);
  EXPECT_EQ(offers, (std::vector{1, 7}));
}

TEST(Constants, CountAsDrawnButNeverEndTheSearch) {
  // Of the two features that vary, 0 is the better. Drawing two of all four often misses it.
  const Numbers X{0, 0, 7, 7, 0, 0, 7, 7, 1, 0, 7, 7, 1, 1, 7, 7};
  int n_worse = 0;
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    const Tree tree = tree_of(X, Numbers{0, 0, 1, 1}, {.max_features = 2}, seed);
    ASSERT_FALSE(tree.is_leaf(0));
    n_worse += tree.rule(0).feature == 1 ? 1 : 0;
  }
  EXPECT_NEAR(n_worse, 600 * 5 / 12.0, 45);
}

struct Rules : testing::Test {
  [[nodiscard]] Tree grow(const TreeOptions& options) const {
    return tree_of(table.values, table.targets(), options);
  }

  /// The leaves that the full tree has if it keeps only the splits, from the root, that `keeps`.
  template <class Keeps>
  [[nodiscard]] std::vector<NodeId> leaves_keeping(const Keeps& keeps, NodeId root = 0) const {
    std::vector<NodeId> leaves;
    for (std::vector<NodeId> waiting{root}; !waiting.empty();) {
      const NodeId node = waiting.back();
      waiting.pop_back();
      if (full.is_leaf(node) || !keeps(node)) {
        leaves.push_back(node);
      } else {
        waiting.insert(waiting.end(), {full.right(node), Tree::left(node)});
      }
    }
    return leaves;
  }

  void expect_leaves(const Tree& tree, const std::vector<NodeId>& leaves_of_full) const {
    Numbers values;
    Numbers expected;
    for (NodeId node = 0; node < tree.n_nodes(); ++node) {
      if (tree.is_leaf(node)) values.push_back(tree.value(node)[0]);
    }
    for (const NodeId leaf : leaves_of_full) expected.push_back(full.value(leaf)[0]);
    ASSERT_EQ(values.size(), expected.size());
    for (std::size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(values[i], expected[i], 1e-13);
  }

  [[nodiscard]] double cost(const std::vector<NodeId>& leaves) const {
    double sum = 0;
    for (const NodeId leaf : leaves) sum += full.stats(leaf).impurity * full.stats(leaf).weight;
    return sum / full.stats(0).weight;
  }

  RandomTable table{{.n_rows = 120, .weights = Weights::kFractional, .has_missing = true}};
  Tree full = grow({});
};

TEST_F(Rules, AFullTreeGivesBackItsTargets) {
  EXPECT_EQ(Forest(full).predict(table.view()), table.y);
}

TEST_F(Rules, AGainIsTheFallInWeightedImpurity) {
  for (NodeId node = 0; node < full.n_nodes(); ++node) {
    if (full.is_leaf(node)) continue;
    EXPECT_NEAR(full.gain(node), cost({node}) - cost({Tree::left(node), full.right(node)}), 1e-12);
  }
}

TEST_F(Rules, EachLimitCutsTheFullTreeShort) {
  std::vector<int> depths(full.n_nodes());
  for (NodeId node = 0; node < full.n_nodes(); ++node) {
    if (!full.is_leaf(node)) depths[Tree::left(node)] = depths[full.right(node)] = depths[node] + 1;
  }
  expect_leaves(grow({.max_depth = 4}),
                leaves_keeping([&](NodeId node) { return depths[node] < 4; }));
  expect_leaves(grow({.min_samples_split = 9}),
                leaves_keeping([&](NodeId node) { return full.stats(node).n_rows >= 9; }));
  expect_leaves(grow({.min_impurity_decrease = full.gain(1)}),
                leaves_keeping([&](NodeId node) { return full.gain(node) >= full.gain(1); }));
  EXPECT_EQ(grow({.min_samples_leaf = kNoLimit}).n_nodes(), 1U);
}

TEST_F(Rules, BestFirstSplitsTheLeafThatGainsMost) {
  std::set<NodeId> split;
  const auto is_split = [&](NodeId node) { return split.contains(node); };
  const auto gain_of = [&](NodeId node) { return full.is_leaf(node) ? -1 : full.gain(node); };
  for (std::size_t n_leaves = 2; n_leaves <= 60; ++n_leaves) {
    split.insert(std::ranges::max(leaves_keeping(is_split), {}, gain_of));
    expect_leaves(grow({.max_leaf_nodes = n_leaves}), leaves_keeping(is_split));
  }
  EXPECT_TRUE(are_same(grow({.max_leaf_nodes = 1000}), full));
}

TEST_F(Rules, PruningCutsTheWeakestLinkAgainAndAgain) {
  const PruningPath path = pruning_path(full);
  std::set<NodeId> gone;
  const auto stands = [&](NodeId node) { return !gone.contains(node); };
  for (std::size_t step = 1; step < path.alphas.size(); ++step) {
    NodeId weakest = 0;
    double alpha = kInfinity;
    static_cast<void>(leaves_keeping([&](NodeId node) {
      if (!stands(node)) return false;
      const std::vector<NodeId> below = leaves_keeping(stands, node);
      const double own = (cost({node}) - cost(below)) / static_cast<double>(below.size() - 1);
      if (own < alpha) weakest = node;
      alpha = std::min(alpha, own);
      return true;
    }));
    gone.insert(weakest);
    EXPECT_NEAR(path.alphas[step], alpha, 1e-12);
    EXPECT_NEAR(path.impurities[step], cost(leaves_keeping(stands)), 1e-12);
    expect_leaves(grow({.ccp_alpha = path.alphas[step]}), leaves_keeping(stands));
  }
  EXPECT_TRUE(gone.contains(0));
}

}  // namespace
}  // namespace hornbeam::test
