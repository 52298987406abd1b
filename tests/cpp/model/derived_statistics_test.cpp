// What a tree derives for its splits, against the same numbers from the rows that reach them.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

const detail::SplitStatistics& stored(const Forest& forest) {
  return forest.tree(0).compact().split_statistics;
}

/// Weighted sums over the rows of a node. A class counts as a vector with one 1.
struct Moments {
  double weight = 0;
  double squares = 0;
  std::uint32_t n_rows = 0;
  std::vector<double> sums;

  [[nodiscard]] double loss() const {
    return squares - (std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / weight);
  }
};

std::vector<Moments> moments_by_node(const Forest& forest, const RandomTable& table) {
  const Targets targets = table.targets();
  const std::vector<double> weights = targets.weights_or_ones();
  const bool has_classes = forest.shape().is_classifier();
  std::vector<Moments> nodes(forest.tree(0).n_nodes(),
                             {.sums = std::vector(forest.shape().n_values, 0.0)});
  const DecisionPaths paths = decision_paths(forest, table.view());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const double number = has_classes ? 1 : targets.y[row];
    for (auto i = paths.starts[row]; i < paths.starts[row + 1] && weights[row] > 0; ++i) {
      Moments& node = nodes[paths.nodes[i]];
      node.weight += weights[row];
      node.squares += weights[row] * number * number;
      node.sums[has_classes ? static_cast<std::size_t>(targets.y[row]) : 0] +=
          weights[row] * number;
      ++node.n_rows;
    }
  }
  return nodes;
}

void expect_statistics_of_rows(const Forest& forest, const RandomTable& table) {
  const Tree& tree = forest.tree(0);
  const std::vector<Moments> nodes = moments_by_node(forest, table);
  for (NodeId id = 0; id < tree.n_nodes(); ++id) {
    const Moments& node = nodes[id];
    ASSERT_EQ(tree.stats(id).n_rows, node.n_rows);
    ASSERT_NEAR(tree.stats(id).weight, node.weight, 1e-10);
    ASSERT_NEAR(tree.stats(id).impurity, node.loss() / node.weight, 1e-10);
    for (std::size_t slot = 0; slot < node.sums.size(); ++slot) {
      ASSERT_NEAR(tree.value(id)[slot], node.sums[slot] / node.weight, 1e-12);
    }
    if (tree.is_leaf(id)) continue;
    const double removed =
        node.loss() - nodes[Tree::left(id)].loss() - nodes[tree.right(id)].loss();
    ASSERT_NEAR(tree.gain(id), removed / nodes[0].weight, 1e-10);
  }
}

TEST(DerivedStatistics, AreThoseOfTheRowsForMeansAndShares) {
  for (const std::uint32_t n_classes : {0U, 2U, 4U, 11U}) {
    for (const std::size_t min_samples_leaf : {1U, 6U}) {
      const RandomTable table(
          {.n_rows = 400, .n_classes = n_classes, .weights = Weights::kFractional});
      const TreeOptions options{.min_samples_leaf = min_samples_leaf};
      const Forest forest = n_classes == 0
                                ? grow_tree(table.view(), table.targets(), SquaredError{}, options)
                                : grow_tree(table.view(), table.targets(), Gini{}, options);
      EXPECT_EQ(stored(forest).derived, detail::kAllColumns);
      expect_statistics_of_rows(forest, table);
    }
  }
}

TEST(DerivedStatistics, LeaveStoredWhatDoesNotFollowFromTheLeaves) {
  const RandomTable classes({.n_classes = 3});
  const Forest entropy = grow_tree(classes.view(), classes.targets(), Entropy{});
  EXPECT_EQ(stored(entropy).derived, detail::kAllColumns - detail::kImpurityColumn);

  const RandomTable table({.n_rows = 201});
  const Forest median = grow_tree(table.view(), table.targets(), AbsoluteError{});
  std::vector<double> sorted(table.targets().y.begin(), table.targets().y.end());
  std::ranges::sort(sorted);
  EXPECT_EQ(median.tree(0).value(0)[0], sorted[100]);
  EXPECT_TRUE(stored(median).weights.empty());
}

TEST(DerivedStatistics, DoNotStandInForOrdinaryNodesBesideAHugeTarget) {
  const RandomTable table({.n_rows = 200});
  std::vector<double> y(table.targets().y.begin(), table.targets().y.end());
  const auto derived = [&](const auto& criterion, const TreeOptions& options) {
    return stored(grow_tree(table.view(), y, criterion, options)).derived;
  };
  std::size_t highest = 0;
  for (std::size_t row = 0; row < y.size(); ++row) {
    if (table.view()(row, 0) > table.view()(highest, 0)) highest = row;
  }
  for (const double huge : {1e7, 1e14}) {
    y[highest] = huge;
    EXPECT_EQ(derived(SquaredError{}, {}), detail::kAllColumns);
    EXPECT_EQ(derived(AbsoluteError{}, {}) & detail::kValueColumn, 0U);
    const TreeOptions constrained{.monotonic_cst = {1, 1, 0, 0, 0, 0}};
    EXPECT_EQ(derived(SquaredError{}, constrained) & detail::kImpurityColumn, 0U);
  }
  for (std::size_t row = 0; row < y.size(); row += 2) y[row] += 1e13;
  EXPECT_EQ(derived(SquaredError{}, {}) & detail::kImpurityColumn, 0U);
}

TEST(DerivedStatistics, AreTheSameBitsWhetherALoaderDerivesOrReadsThem) {
  const RandomTable numbers({.weights = Weights::kFractional});
  const RandomTable classes({.n_classes = 7, .weights = Weights::kFractional});
  for (const Forest& forest : {grow_tree(numbers.view(), numbers.targets(), SquaredError{}),
                               grow_tree(classes.view(), classes.targets(), Gini{}),
                               grow_tree(classes.view(), classes.targets(), Entropy{})}) {
    const std::string bytes = to_bytes(forest);
    EXPECT_EQ(to_bytes(from_bytes(bytes)), bytes);

    std::string sections(detail::unframe(bytes));
    sections.at(sections.find("drvd") + 6) = 0;  // After the section's size and the count of trees.
    const Forest read = from_bytes(detail::frame(sections));
    EXPECT_EQ(stored(read).derived, 0U);
    EXPECT_EQ(to_bytes(read), detail::frame(sections, 1));
  }
}

}  // namespace
}  // namespace hornbeam::test
