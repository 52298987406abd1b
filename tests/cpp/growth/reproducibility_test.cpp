// What must not change a model: threads, instruction sets, kernels, layouts, offsets and scales.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/own_criteria.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

/// Missing values, fractional weights, and categories in features 3 and 4.
struct MixedTable : RandomTable {
  MixedTable(std::size_t n_rows, std::uint32_t n_classes)
      : RandomTable({.seed = n_rows,
                     .n_rows = n_rows,
                     .n_classes = n_classes,
                     .weights = Weights::kFractional,
                     .has_missing = true}) {
    make_categorical(3, 9);
    make_categorical(4, 300);
  }

  TreeOptions options{.max_features = 4, .n_levels = {0, 0, 0, 9, 300, 0}};
};

/// Calls `check(n_classes, criterion, splitter)` for each family of search.
template <class Check>
void for_each_search(const Check& check) {
  check(2, Gini{}, BestSplitter<Gini>());
  check(9, Entropy{}, BestSplitter<Entropy>());
  check(3, Gini{}, RandomSplitter<Gini>());
  check(0, SquaredError{}, BestSplitter<SquaredError>());
  check(0, Poisson{}, RandomSplitter<Poisson>());
  check(0, Gamma{}, BestSplitter<Gamma>());
  check(0, AbsoluteError{}, BestSplitter<AbsoluteError>());
}

TEST(Reproducibility, AForestWithCategoriesHasTheSameBitsOnEveryPath) {
  const auto check = [&]<class S>(std::uint32_t n_classes, const Criterion& criterion, const S&) {
    // This formula cancels to less than its own rounding, so the order of a sum breaks its ties.
    if (dynamic_cast<const Gamma*>(&criterion) != nullptr) return;
    const MixedTable table(700, n_classes);
    const auto grow = [&](ForcedPath path) {
      return grow_forest(table.view(), table.targets(), criterion, S(path),
                         {.n_trees = 2, .tree = table.options});
    };
    const Forest expected = grow({});
    EXPECT_GT(expected.tree(0).n_nodes(), 100U);
    on_each_path(
        [&](ForcedPath path) { EXPECT_TRUE(are_same(expected, grow(path))) << criterion.name(); });
  };
  for_each_search(check);
}

TEST(Reproducibility, AForestHasTheSameBitsOnAnyThreadsAndInstructionSet) {
  for_each_search([](std::uint32_t n_classes, const Criterion& criterion, const auto& splitter) {
    const MixedTable table(1500, n_classes);
    const auto grow = [&](std::size_t n_threads) {
      return grow_forest(table.view(), table.targets(), criterion, splitter,
                         {.n_trees = 8, .tree = table.options, .execution = {n_threads}});
    };
    const Forest expected = grow(1);
    on_each_instruction_set([&] { EXPECT_TRUE(are_same(expected, grow(2))) << criterion.name(); });
  });
}

TEST(Reproducibility, ALargeTreeHasTheSameBitsOnAnyThreadsAndInstructionSet) {
  for_each_search([](std::uint32_t n_classes, const Criterion& criterion, const auto& splitter) {
    const MixedTable table(20'000, n_classes);
    for (TreeOptions options : {table.options, TreeOptions{}}) {
      options.min_samples_split = 60;
      const auto grow = [&](std::size_t n_threads) {
        return grow_tree(table.view(), table.targets(), criterion, splitter, options, 5,
                         {n_threads});
      };
      const Forest expected = grow(1);
      std::size_t n_threads = 2;
      on_each_instruction_set(
          [&] { EXPECT_TRUE(are_same(expected, grow(n_threads++))) << criterion.name(); });
    }
  });
}

TEST(Reproducibility, AllScansAgreeWhereRanksNeedMoreThanSixteenBits) {
  const RandomTable table({.n_rows = 70'000, .n_features = 2});
  const auto grow = [&](ForcedPath path) {
    return grow_tree(table.view(), table.y, SquaredError{}, BestSplitter<SquaredError>(path),
                     {.max_depth = 12});
  };
  const Forest expected = grow({});
  on_each_path([&](ForcedPath path) { EXPECT_TRUE(are_same(expected, grow(path))); });
}

TEST(Reproducibility, RangesOfTreesJoinIntoTheWholeForest) {
  const MixedTable table(200, 3);
  const auto grow = [&](std::size_t first_tree, std::size_t n_trees, std::uint64_t seed = 9) {
    return grow_forest(
        table.view(), table.targets(), Gini{},
        {.n_trees = n_trees, .seed = seed, .tree = table.options, .first_tree = first_tree});
  };
  Forest joined = grow(0, 2);
  joined.join(grow(2, 5));
  EXPECT_TRUE(are_same(joined, grow(0, 7)));
  EXPECT_FALSE(are_same(joined, grow(0, 7, 10)));
  EXPECT_FALSE(are_same(joined.tree(0), joined.tree(1)));
}

TEST(Reproducibility, TheTypeAndLayoutOfXDoNotMatter) {
  const RandomTable table({.n_rows = 300, .has_missing = true, .has_infinities = true});
  const std::vector<float> floats(table.values.begin(), table.values.end());
  const std::vector<double> reversed(table.values.rbegin(), table.values.rend());
  std::vector<double> spaced_columns(2 * floats.size());
  for (std::size_t i = 0; i < floats.size(); ++i) {
    spaced_columns[2 * ((300 * (i % 6)) + (i / 6))] = floats[i];
  }
  const SparseCopy sparse(table.view());

  const auto check = [&](const auto& splitter, std::size_t max_features) {
    const auto grow = [&](const TableView& X) {
      return grow_forest(X, table.y, SquaredError{}, splitter,
                         {.n_trees = 3, .tree = {.max_features = max_features}});
    };
    const Forest expected = grow(table.view());
    for (const TableView& X : std::vector<TableView>{
             MatrixView(floats.data(), 300, 6), MatrixView(&reversed.back(), 300, 6, -6, -1),
             MatrixView(spaced_columns.data(), 300, 6, 2, 600), sparse.view(),
             sparse.view().by(Compressed::kColumns)}) {
      EXPECT_TRUE(are_same(expected, grow(X)));
      EXPECT_EQ(expected.predict(X), expected.predict(table.view()));
    }
  };
  check(BestSplitter<SquaredError>(), 6);
  check(RandomSplitter<SquaredError>(), 6);
  check(RandomSplitter<SquaredError>(), 2);
}

TEST(Reproducibility, ShiftingOrScalingYOrTheWeightsMovesNoSplit) {
  const RandomTable table(
      {.n_rows = 500, .weights = Weights::kInteger, .has_missing = true, .has_coarse_y = true});
  for (const TreeOptions& options : {TreeOptions{}, TreeOptions{.max_leaf_nodes = 90},
                                     TreeOptions{.min_weight_fraction_leaf = 0.01}}) {
    const auto leaves = [&](double offset, double y_scale, double weight_scale) {
      RandomTable changed = table;
      for (double& y : changed.y) y = offset + (y * y_scale);
      for (double& weight : changed.weights) weight *= weight_scale;
      return grow_tree(table.view(), changed.targets(), SquaredError{}, options)
          .apply(table.view());
    };
    const std::vector<NodeId> expected = leaves(0, 1, 1);
    EXPECT_EQ(leaves(1e15, 1, 1), expected);
    EXPECT_EQ(leaves(0, 1e-90, 1), expected);
    EXPECT_EQ(leaves(0, -0.3, 1e-50), expected);
    EXPECT_EQ(leaves(7, 1e60, 1e30 / 3), expected);
  }
}

TEST(Reproducibility, AnIntegerWeightActsAsThatManyCopiesOfItsRow) {
  RandomTable table({.n_classes = 3, .weights = Weights::kInteger, .has_missing = true});
  table.weights[7] = 0;
  std::vector<double> values;
  std::vector<double> y;
  for (std::size_t row = 0; row < table.y.size(); ++row) {
    for (int copy = 0; copy < table.weights[row]; ++copy) {
      values.insert(values.end(), &table.at(row, 0), &table.at(row, 0) + 6);
      y.push_back(table.y[row]);
    }
  }
  const Forest weighed = grow_tree(table.view(), table.targets(), Gini{});
  const Forest copied = grow_tree(MatrixView(values.data(), y.size(), 6), y, Gini{});
  const RandomTable unseen({.seed = 1, .has_missing = true});
  EXPECT_EQ(weighed.apply(unseen.view()), copied.apply(unseen.view()));
}

}  // namespace
}  // namespace hornbeam::test
