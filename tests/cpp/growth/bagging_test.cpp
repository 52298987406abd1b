// Bags, groups, weights, and the predictions of the trees that left a row out.
#include "hornbeam/sampling/bagging.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

using Counts = std::vector<std::uint32_t>;

std::size_t total(const Counts& counts) { return std::reduce(counts.begin(), counts.end()); }

TEST(Bagging, DrawsAsManyAsAskedAndLeavesOutAThird) {
  const Counts counts = Bagging(10'000, {}, {}, 0).counts({1});
  EXPECT_EQ(total(counts), 10'000U);
  EXPECT_NEAR(std::ranges::count(counts, 0U), 10'000 / std::exp(1), 150);
  EXPECT_EQ(total(Bagging(100, {}, {}, 7).counts({1})), 7U);
  EXPECT_EQ(Bagging(50, std::vector(50, 0.3), {}, 0).counts({1}),
            Bagging(50, {}, {}, 0).counts({1}));
}

TEST(Bagging, WeightsAreExactChancesAndHeavyRowsOfLikeWeightAreLeftOutAtTimes) {
  constexpr std::uint32_t kBags = 20'000;
  const std::vector<double> weights{500, 90, 60, 30, 4, 4, 2, 1, 0};
  const Bagging bagging(9, weights, {}, 691);
  std::vector<double> draws(9);
  std::vector<double> absences(9);
  for (std::uint32_t seed = 0; seed < kBags; ++seed) {
    const Counts counts = bagging.counts({seed});
    ASSERT_EQ(total(counts), 691U);
    for (std::size_t row = 0; row < 9; ++row) {
      draws[row] += static_cast<double>(counts[row]) / kBags;
      absences[row] += counts[row] == 0 ? 1.0 / kBags : 0;
    }
  }
  for (std::size_t row = 0; row < 9; ++row) {
    const double variance = weights[row] + (0.15 * weights[row] * weights[row]);
    EXPECT_NEAR(draws[row], weights[row], 4 * std::sqrt(variance / kBags)) << "row " << row;
    EXPECT_EQ(absences[row] > 0.06, row > 0) << "row " << row;
  }
}

TEST(Bagging, NeverSetsAsideAllTheWeight) {
  const Bagging bagging(3, std::vector<double>{0, 1, 0}, {}, 0);
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    EXPECT_EQ(bagging.counts({seed}), (Counts{0, 3, 0}));
    EXPECT_EQ(bagging.counts({seed, BagRule::kAnyTenth}), (Counts{0, 3, 0}));
  }
}

TEST(Bagging, DrawsWholeGroupsWhateverTheirLabels) {
  const std::vector<double> weights{1, 1, 3, 1, 1};
  const Bagging bagging(5, weights, Counts{9, 4, 9, 4, 0}, 0);
  const Bagging relabelled(5, weights, Counts{0, 4'000'000'000, 0, 4'000'000'000, 1}, 0);
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    const Counts counts = bagging.counts({seed});
    EXPECT_EQ(counts, (Counts{counts[0], counts[1], counts[0], counts[1], counts[4]}));
    EXPECT_EQ(counts[0] + counts[1] + counts[4], 3U);
    EXPECT_EQ(counts, relabelled.counts({seed}));
    std::vector<double> in_tree(5);
    bagging.weigh({seed}, in_tree);
    EXPECT_EQ(in_tree[0], 0.5 * counts[0]);
    EXPECT_EQ(in_tree[2], 1.5 * counts[0]);
  }
}

TEST(Bagging, WithoutReplacementAllRowsThatHaveWeightAreAsLikely) {
  const Bagging bagging(9, std::vector<double>{1, 0, 9, 1, 1, 2, 1, 1, 1}, {}, 3);
  for (const BagRule rule : {BagRule::kSubsample, BagRule::kWithinHalf}) {
    Counts n_bags(9);
    for (std::uint32_t seed = 0; seed < 8000; ++seed) {
      const Counts counts = bagging.counts({seed, rule});
      ASSERT_EQ(total(counts), 3U);
      std::ranges::transform(counts, n_bags, n_bags.begin(), std::plus{});
    }
    for (std::size_t row = 0; row < 9; ++row) EXPECT_NEAR(n_bags[row], row == 1 ? 0 : 3000, 200);
  }
}

TEST(Bagging, PairedTreesShareAHalfAndDivideItInTheirOwnWays) {
  const Bagging bagging(100, {}, {}, 50);
  const auto bag = [](std::uint32_t seed) { return BagKey{seed, BagRule::kWithinHalf, true}; };
  EXPECT_EQ(bagging.counts(bag(6)), bagging.counts(bag(7)));
  EXPECT_NE(bagging.counts(bag(7)), bagging.counts(bag(8)));
  EXPECT_NE(bagging.roles(bag(6)), bagging.roles(bag(7)));
  EXPECT_EQ(std::ranges::count(bagging.roles(bag(6)), Role::kFills), 25);
}

TEST(Bagging, AForestsTreeIsTheSingleTreeOfItsSeedAndBag) {
  const RandomTable table({.n_features = 9, .n_classes = 3, .weights = Weights::kSomeZero});
  const ForestOptions options{.n_trees = 4, .seed = 2, .max_samples = 120};
  const Forest forest = grow_forest(table.view(), table.targets(), Gini{}, options);
  for (const SharedTree& tree : forest.trees()) {
    RandomTable bag = table;
    bagging_of(table.targets(), options).weigh(tree->compact().bag, bag.weights);
    const Forest alone =
        grow_tree(bag.view(), bag.targets(), Gini{}, {.max_features = 3}, tree->seed());
    EXPECT_TRUE(are_same(*tree, alone.tree(0)));
    EXPECT_EQ(tree->stats(0).weight, 120);
  }
}

TEST(Bagging, ATreeKeepsCountsThatNoByteHolds) {
  const RandomTable table({.n_rows = 20});
  for (const std::size_t n_draws : {200, 4'800, 30'000}) {
    const Forest forest =
        grow_forest(table.view(), table.y, SquaredError{}, {.n_trees = 3, .max_samples = n_draws});
    for (const auto& tree : forest.trees()) EXPECT_EQ(tree->stats(0).weight, n_draws);
  }
}

TEST(ClassWeights, BalanceTheClassesThatArePresent) {
  const std::vector<double> y{0, 0, 0, 2};
  Targets targets(y);
  targets.n_classes = {3};
  std::vector<double> weights{1, 1, 4, 2};
  apply_class_weights(targets, balanced_class_weights(targets, weights), weights);
  EXPECT_DOUBLE_EQ(weights[0] + weights[1] + weights[2], 4);
  EXPECT_DOUBLE_EQ(weights[3], 4);
}

TEST(ClassWeights, CanBeBalancedWithinEachTree) {
  const RandomTable table({.n_classes = 3});
  const Forest forest =
      grow_forest(table.view(), table.y, Gini{}, {.n_trees = 3, .balance_each_tree = true});
  for (const SharedTree& tree : forest.trees()) {
    for (const double share : tree->value(0)) EXPECT_NEAR(share, 1 / 3.0, 1e-12);
  }
}

TEST(OutOfBag, IsTheMeanOfTheTreesThatLeftARowOutOrElseNaN) {
  const RandomTable table({.n_rows = 400, .n_classes = 6, .has_missing = true});
  for (const std::size_t n_trees : {3, 70}) {
    const ForestOptions options{.n_trees = n_trees, .tree = {.max_depth = 4}};
    const Forest forest = grow_forest(table.view(), table.targets(), Gini{}, options);
    const Bagging bagging = bagging_of(table.targets(), options);

    std::vector<double> sums(400 * 6);
    Counts n_votes(400);
    for (const SharedTree& tree : forest.trees()) {
      const Counts counts = bagging.counts(tree->compact().bag);
      for (std::size_t row = 0; row < 400; ++row) {
        if (counts[row] > 0) continue;
        const auto value_of = [&](std::size_t feature) { return table.view()(row, feature); };
        const CompactTree& own = tree->compact();
        own.leaf_values.add_to(own.splits.find_leaf(own.splits.root(), value_of), &sums[6 * row]);
        ++n_votes[row];
      }
    }
    EXPECT_EQ(std::ranges::count(n_votes, 0U) > 0, n_trees == 3);

    const std::vector<double> values = out_of_bag_values(forest, table.view(), bagging, {2});
    for (std::size_t i = 0; i < sums.size(); ++i) {
      ASSERT_TRUE(n_votes[i / 6] == 0 ? std::isnan(values[i])
                                      : values[i] == sums[i] / n_votes[i / 6]);
    }
  }
}

TEST(OutOfBag, RefusesOtherRowsOrTargetsAlsoAfterLoading) {
  const RandomTable table({.n_rows = 200});
  const ForestOptions options{.n_trees = 3};
  const Forest forest =
      from_bytes(to_bytes(grow_forest(table.view(), table.y, SquaredError{}, options)));
  const Bagging bagging = bagging_of(table.y, options);
  RandomTable other = table;
  std::ranges::reverse(other.y);
  // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile libstdc++'s subrange.
  std::rotate(other.values.begin(), other.values.begin() + 6, other.values.end());
  EXPECT_NO_THROW(oob_permutation_importances(forest, table.view(), table.y, bagging));
  EXPECT_THROW(oob_permutation_importances(forest, table.view(), other.y, bagging),
               std::invalid_argument);
  EXPECT_THROW(out_of_bag_values(forest, other.view(), bagging), std::invalid_argument);
}

TEST(OutOfBag, AnEffectIsNotComparedWithY) {
  const RandomTable table({.n_rows = 200});
  std::vector<double> treated(200);
  std::fill_n(treated.begin(), 100, 1.0);
  Targets y(table.y);
  y.side_data = treated;
  const Forest forest = grow_forest(table.view(), y, Uplift(), {.n_trees = 2});
  EXPECT_THROW(oob_permutation_importances(forest, table.view(), y, bagging_of(y, {})),
               std::invalid_argument);
  EXPECT_THROW(QuantileForest(forest, forest.apply(table.view()), y), std::invalid_argument);
}

}  // namespace
}  // namespace hornbeam::test
