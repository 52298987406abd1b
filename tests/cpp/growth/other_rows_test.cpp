// Trees whose leaves are filled from other rows than those that chose their splits.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/own_criteria.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

struct BothTrees {
  Forest plain;
  Forest refilled;
};

/// The even rows choose the splits, and those for which `fills(row)` fill the second tree.
template <class C, class Fills>
BothTrees grow_both(const TableView& X, const Targets& y, const C& criterion,
                    const TreeOptions& options, ModelKind kind, const Fills& fills) {
  Job job({.n_threads = 1});
  const BestSplitter<C> splitter;
  const Training training({kind}, X, y, criterion, plan_search(splitter, criterion), options, job);
  const auto keep = [](const auto& is_kept) {
    return RowWeighting{[is_kept](std::span<double> weights) {
      for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = is_kept(row) ? 1 : 0;
    }};
  };
  Workspace workspace(training, 1);
  workspace.grow_splits(keep([](std::size_t row) { return row % 2 == 0; }), {3}, 1);
  Forest plain(workspace.fill_nodes());
  workspace.replay_splits(plain.tree(0), keep(fills));
  return {plain, Forest(workspace.fill_nodes())};
}

/// Each leaf of the plain tree that an odd row reaches lives on, and holds the mean of such rows.
void expect_means_of_odd_rows(const TableView& X, std::span<const double> y,
                              const BothTrees& trees) {
  const std::vector<NodeId> leaves = trees.plain.apply(X);
  std::map<NodeId, std::vector<double>> targets;
  for (std::size_t row = 1; row < y.size(); row += 2) targets[leaves[row]].push_back(y[row]);
  const Tree& tree = trees.refilled.tree(0);
  EXPECT_EQ(tree.n_leaves(), targets.size());
  EXPECT_LT(tree.n_leaves(), trees.plain.tree(0).n_leaves());
  const std::vector<NodeId> own_leaves = trees.refilled.apply(X);
  for (std::size_t row = 1; row < y.size(); row += 2) {
    const std::vector<double>& own = targets[leaves[row]];
    double mean = 0;
    for (const double target : own) mean += target / static_cast<double>(own.size());
    ASSERT_EQ(tree.stats(own_leaves[row]).n_rows, own.size()) << "row " << row;
    ASSERT_NEAR(tree.value(own_leaves[row]).back(), mean, 1e-12) << "row " << row;
  }
}

const auto is_odd = [](std::size_t row) { return row % 2 == 1; };

TEST(OtherRows, FillTheLeavesThatTheyReachAndTheRestArePruned) {
  for (const ModelKind kind : {ModelKind::kSingleTree, ModelKind::kForest}) {
    const auto check = [kind](const auto& criterion, std::uint32_t n_classes) {
      RandomTable table({.n_rows = 900, .n_classes = n_classes, .has_missing = true});
      const SparseCopy sparse(table.view());
      expect_means_of_odd_rows(
          sparse.view(), table.y,
          grow_both(sparse.view(), table.targets(), criterion, {}, kind, is_odd));
      table.make_categorical(3, 9);
      table.make_categorical(4, 100);
      expect_means_of_odd_rows(table.view(), table.y,
                               grow_both(table.view(), table.targets(), criterion,
                                         {.n_levels = {0, 0, 0, 9, 100, 0}}, kind, is_odd));
    };
    check(SquaredError{}, 0);
    check(Gamma{}, 0);
    check(RunningVariance{}, 0);
    check(Entropy{}, 2);
  }
}

TEST(OtherRows, TheSameRowsGiveTheSameTree) {
  const RandomTable table({.n_rows = 900, .has_missing = true, .has_infinities = true});
  const auto trees = grow_both(table.view(), table.targets(), Poisson{}, {}, ModelKind::kForest,
                               [](std::size_t row) { return row % 2 == 0; });
  EXPECT_TRUE(are_same(trees.plain, trees.refilled));
}

TEST(OtherRows, OneRowLeavesOneLeafAndNoneIsRefused) {
  const RandomTable table({});
  const auto grow = [&](std::size_t only) {
    return grow_both(table.view(), table.targets(), SquaredError{}, {}, ModelKind::kForest,
                     [only](std::size_t row) { return row == only; });
  };
  EXPECT_EQ(grow(7).refilled.predict(table.view()), std::vector(table.y.size(), table.y[7]));
  EXPECT_TRUE(refuses("need rows", [&] { grow(table.y.size()); }));
}

}  // namespace
}  // namespace hornbeam::test
