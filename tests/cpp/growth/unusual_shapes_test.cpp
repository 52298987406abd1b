// Tables so wide, or with so many classes, that the grower leaves its usual paths.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

/// The best and the random search each give the tree that they give by rows.
template <class C>
void expect_as_by_rows(const RandomTable& table, const C& criterion, const TreeOptions& options) {
  const auto grow = [&](const auto& splitter) {
    return grow_tree(table.view(), table.targets(), criterion, splitter, options);
  };
  EXPECT_TRUE(are_same(grow(detail::BestByRows()), grow(BestSplitter<C>()), kRounding));
  EXPECT_TRUE(are_same(grow(detail::RandomByRows()), grow(RandomSplitter<C>()), kRounding));
}

TEST(UnusualShapes, PairsOfRowsThatFewFeaturesTellApart) {
  RandomTable table({.n_rows = 60, .n_features = 300});
  for (std::size_t row = 1; row < 60; row += 2) {
    std::copy_n(&table.at(row - 1, 0), 300, &table.at(row, 0));
    for (std::size_t i = 0; i < row % 3; ++i) table.at(row, (7 * row * (i + 1)) % 300) += 0.125;
  }
  for (const std::size_t max_features : {5, 40, 300})
    expect_as_by_rows(table, SquaredError{}, {.max_features = max_features});
}

TEST(UnusualShapes, MoreFeaturesThanAnExtraTreeHasLanesFor) {
  constexpr std::size_t kFeatures = 1'100'000;
  // Only the last feature tells the first row, which has the other y, from the second.
  std::vector<float> values(4 * kFeatures, 0);
  std::fill_n(&values[2 * kFeatures], kFeatures, 1);
  std::fill_n(&values[3 * kFeatures], kFeatures, NAN);
  values[kFeatures - 1] = NAN;
  values[(3 * kFeatures) - 1] = values.back() = 0;
  const std::vector<double> y{9, 0, 0, 0};
  const Forest tree = grow_tree(MatrixView(values.data(), 4, kFeatures), y, SquaredError{},
                                RandomSplitter<SquaredError>(), {.max_depth = 1});
  EXPECT_EQ(tree.predict(MatrixView(values.data(), 4, kFeatures)), y);
}

TEST(UnusualShapes, ManyOutputs) {
  for (const std::size_t n_outputs : {3, 6, 7, 40}) {
    for (const Weights weights : {Weights::kInteger, Weights::kFractional}) {
      const RandomTable table(
          {.n_rows = 700, .n_outputs = n_outputs, .weights = weights, .has_missing = true});
      expect_as_by_rows(table, SquaredError{}, {.min_samples_leaf = 1 + (n_outputs % 4)});
    }
  }
}

TEST(UnusualShapes, FarMoreClassesThanANodeHasRows) {
  for (const Weights weights : {Weights::kInteger, Weights::kFractional}) {
    for (const std::size_t n_outputs : {1, 2}) {
      const RandomTable table(
          {.n_rows = 300, .n_classes = 3000, .n_outputs = n_outputs, .weights = weights});
      expect_as_by_rows(table, Gini{}, {});
      expect_as_by_rows(table, Entropy{}, {});
    }
  }
}

TEST(UnusualShapes, ManyClassesInLargeNodes) {
  for (const Weights weights : {Weights::kNone, Weights::kFractional}) {
    for (const std::uint32_t n_classes : {12, 17}) {
      const RandomTable table({.n_rows = 40'000,
                               .n_features = 2,
                               .n_classes = n_classes,
                               .weights = weights,
                               .has_missing = n_classes == 17});
      expect_as_by_rows(table, Gini{}, {.max_depth = 2});
    }
  }
}

TEST(UnusualShapes, NoiseInLargeNodes) {
  RandomTable table({.n_rows = 60'000, .n_features = 7, .has_missing = true});
  Random random(3);
  for (double& y : table.y) y = random.below(2);
  expect_as_by_rows(table, Gini{}, {.max_depth = 2});
  expect_as_by_rows(table, SquaredError{}, {.max_depth = 2});
}

TEST(UnusualShapes, AnOutlierInTheFirstRowDecidesNoTieOfAnExtraTree) {
  // Every feature isolates the first row, so all tie.
  RandomTable table({.n_rows = 50'000, .n_features = 12});
  std::fill_n(table.values.begin(), 12, 1e9);
  table.y[0] = 1.2e6;
  const auto grow = [&](const auto& splitter) {
    return grow_forest(table.view(), table.y, SquaredError{}, splitter,
                       {.n_trees = 8, .tree = {.max_depth = 1}, .bootstrap = false});
  };
  for (std::size_t row = 0; row < table.y.size(); ++row) table.at(row, 5) = row == 0 ? -1 : 1;
  const Forest expected = grow(detail::RandomByRows());
  on_each_instruction_set(
      [&] { EXPECT_TRUE(are_same(expected, grow(RandomSplitter<SquaredError>()), kRounding)); });
}

TEST(UnusualShapes, RowsThatJustFitAVectorOrJustDoNot) {
  for (const std::size_t n_features : {2, 4, 5, 8, 9, 16, 17}) {
    const RandomTable table({.n_rows = 400, .n_features = n_features, .n_classes = 3});
    const std::vector<float> floats(table.values.begin(), table.values.end());
    for (const std::size_t max_features : {std::size_t{1}, n_features / 2, n_features}) {
      const auto grow = [&](const TableView& X, const auto& splitter) {
        return grow_tree(X, table.targets(), Gini{}, splitter, {.max_features = max_features});
      };
      const Forest expected = grow(table.view(), detail::RandomByRows());
      on_each_instruction_set([&] {
        for (const TableView& X :
             {TableView(table.view()), TableView(MatrixView(floats.data(), 400, n_features))}) {
          EXPECT_TRUE(are_same(expected, grow(X, RandomSplitter<Gini>()), kRounding))
              << max_features << " of " << n_features;
        }
      });
    }
  }
}

/// Poisson's loss, with the guards that a careful author would write.
struct GuardedPoisson : AdditiveCriterion<GuardedPoisson, 1> {
  static constexpr bool kConvex = true;
  Sums statistics(const Row& row) const { return {row.y}; }
  double impurity(const Totals& totals) const {
    if (totals.sum(0) < 0) return kInfinity;
    if (totals.weight() <= 0 || totals.sum(0) == 0) return 0;
    return 100 - (totals.mean(0) * log(totals.mean(0)));
  }
};

TEST(UnusualShapes, AConvexFormulaMayGuardAgainstEmptySides) {
  RandomTable table({.n_rows = 3000, .n_features = 1});
  std::ranges::fill(table.y, 1e-3);
  const auto lowest = std::ranges::min_element(table.values) - table.values.begin();
  table.y[static_cast<std::size_t>(lowest)] = 20;
  on_each_path([&](detail::ForcedPath path) {
    const Forest tree = grow_tree(table.view(), table.y, GuardedPoisson{},
                                  BestSplitter<GuardedPoisson>(path), {.max_depth = 1});
    EXPECT_DOUBLE_EQ(tree.predict(table.view())[static_cast<std::size_t>(lowest)], 20);
  });
}

}  // namespace
}  // namespace hornbeam::test
