// Categorical features, and features under a monotonic constraint.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/naive_splitter.hpp"
#include "helpers/own_criteria.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

constexpr std::uint32_t kLevels = 8;

/// The least loss over all ways to part the levels of a table's only column, and its missing
/// values, in two.
double least_loss_of_any_subset(const RandomTable& table, plain::Loss loss) {
  double least = kInfinity;
  for (unsigned subset = 0; subset < (1U << kLevels); ++subset) {
    std::array<std::vector<plain::Point>, 2> sides;
    for (std::size_t row = 0; row < table.y.size(); ++row) {
      const double code = table.values[row];
      const unsigned side = std::isnan(code) ? 0 : (subset >> static_cast<unsigned>(code)) % 2;
      sides[side].push_back({table.y[row], table.weights[row]});
    }
    if (sides[0].empty() || sides[1].empty()) continue;
    least = std::min(least, loss(sides[0]) + loss(sides[1]));
  }
  return least;
}

TEST(Categories, ATreeFindsTheBestSubsetOfLevels) {
  const auto check = [](std::uint32_t n_classes, const auto& criterion, plain::Loss loss) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      RandomTable table({.seed = seed,
                         .n_features = 1,
                         .n_classes = n_classes,
                         .weights = Weights::kFractional,
                         .has_missing = seed % 2 == 1});
      table.make_categorical(0, kLevels);
      const Tree tree =
          grow_tree(table.view(), table.targets(), criterion, {.n_levels = {kLevels}}).tree(0);
      EXPECT_NEAR(tree.stats(0).weight * (tree.stats(0).impurity - tree.gain(0)),
                  least_loss_of_any_subset(table, loss), 1e-9);
    }
  };
  check(2, Gini{}, plain::gini);
  check(2, Entropy{}, plain::entropy);
  check(0, SquaredError{}, plain::squared_error);
}

TEST(Categories, TrainingRowsReachTheLeavesThatCountedThem) {
  RandomTable table({.n_rows = 800, .n_classes = 5, .has_missing = true});
  table.make_categorical(1, 12);
  table.make_categorical(4, 255);
  const TreeOptions options{.n_levels = {0, 12, 0, 0, 255, 0}};
  const ForestOptions one_tree{.n_trees = 1, .tree = options, .bootstrap = false};
  for (const Forest& model :
       {grow_tree(table.view(), table.y, Gini{}, options),
        grow_tree(table.view(), table.y, Gini{}, RandomSplitter<Gini>(), options),
        grow_forest(table.view(), table.y, Gini{}, one_tree)}) {
    const Tree& tree = model.tree(0);
    EXPECT_FALSE(tree.compact().splits.orders().empty());
    std::vector<std::uint32_t> counts(tree.n_nodes());
    for (const NodeId leaf : model.apply(table.view())) ++counts[leaf];
    for (NodeId node = 0; node < tree.n_nodes(); ++node) {
      EXPECT_EQ(counts[node], tree.is_leaf(node) ? tree.stats(node).n_rows : 0);
    }
  }
}

TEST(Categories, ManyClassesOrderLevelsAlongTheirPrincipalAxis) {
  // Even levels hold class 0 and odd ones class 1. The last class says nothing of them.
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < 60; ++row) {
    x.push_back(row % 6);
    y.push_back(row < 12 ? 2 : row % 2);
  }
  const MatrixView X(x.data(), 60, 1);
  const std::vector<double> classes =
      grow_tree(X, y, Gini{}, {.max_depth = 1, .n_levels = {6}}).predict(X);
  for (std::size_t level = 0; level < 6; ++level) EXPECT_EQ(classes[level], level % 2);
}

TEST(Categories, AnUnseenLevelGoesAsAMissingValueDoes) {
  const std::vector<double> x{0, 0, 0, 1, 1, kNaN};
  const Forest tree = grow_tree(MatrixView(x.data(), 6, 1), std::vector<double>{1, 1, 1, 5, 5, 5},
                                SquaredError{}, {.n_levels = {3}});
  const std::vector<double> unseen{2, 3, -1, 0.5, 1e300, kNaN};
  EXPECT_EQ(tree.predict(MatrixView(unseen.data(), 6, 1)), std::vector<double>(6, 5));
}

TEST(Categories, AColumnOfIdsIsNeverSplitOn) {
  RandomTable table({.n_rows = 400});
  for (std::size_t row = 0; row < 400; ++row) table.at(row, 2) = static_cast<double>(row % 350);
  const Forest forest = grow_forest(table.view(), table.y, SquaredError{},
                                    {.n_trees = 5, .tree = {.n_levels = {0, 0, 350, 0, 0, 0}}});
  EXPECT_EQ(impurity_importances(forest)[2], 0);
}

TEST(Categories, OrderedLevelsSplitAsTheirCodesDoOnAnyThreads) {
  RandomTable table({.n_rows = 20'000, .n_features = 3, .has_missing = true});
  table.make_categorical(0, 50);
  table.make_categorical(2, 7);
  const auto grow = [&](const TreeOptions& options, std::size_t n_threads) {
    return grow_tree(table.view(), table.y, SquaredError{}, options, 0, {n_threads});
  };
  const Forest by_codes = grow({.monotonic_cst = {1, 0, 0}, .n_levels = {0, 0, 7}}, 1);
  const Forest ordered =
      grow({.monotonic_cst = {1, 0, 0}, .n_levels = {50, 0, 7}, .ordered_features = {0}}, 2);
  EXPECT_EQ(ordered.apply(table.view()), by_codes.apply(table.view()));
  EXPECT_THROW(grow({.n_levels = {50, 0, 7}, .ordered_features = {1}}, 1), std::invalid_argument);
}

TEST(Categories, TrustFollowsTheAnalysisOfVariance) {
  // Between the levels the mean square is 200 and within them 2, with 2 and 3 degrees of freedom.
  const std::vector<std::uint32_t> starts{0, 2, 4, 6};
  const std::vector<double> weights(6, 1.0);
  detail::Observations observed{starts, weights};
  observed.values = {-11, -9, -1, 1, 9, 11};
  const double spread = (200 - (2 * std::exp(2 * std::sqrt(1 + (2.0 / 3))))) / 2;
  const double trust = 2 * spread / ((2 * spread) + 2);

  const detail::VarianceComponents components(observed, 1);
  double mean = 0;
  double variance = 0;
  for (std::uint64_t key = 0; key < 10'000; ++key) {
    const double position = components.shrink({-10, 0, 10}, std::vector<Rank>{0, 1, 2}, key)[2];
    mean += position / 10'000;
    variance += (position - (10 * trust)) * (position - (10 * trust)) / 10'000;
  }
  EXPECT_NEAR(mean, 10 * trust, 0.015);
  EXPECT_NEAR(variance, 0.25 * spread * (1 - trust), 0.015);
  observed.values = {-4, -2, -1, 1, 2, 4};
  EXPECT_FALSE(detail::VarianceComponents(observed, 1).has_effect());
}

TEST(Categories, ANumberCannotBeDescribedAsACategory) {
  const std::vector<double> x{0, 1, 2};
  const auto grow = [&](const TreeOptions& options) {
    return grow_tree(MatrixView(x.data(), 3, 1), x, SquaredError{}, options);
  };
  const Description labelled{.columns = {ColumnCoding(std::vector<Label>{{"S"}, {" M"}, {"L"}})}};
  Forest of_numbers = grow({});
  EXPECT_THROW(of_numbers.describe(labelled), std::invalid_argument);

  Forest of_levels = grow({.n_levels = {3}});
  of_levels.describe(labelled);
  EXPECT_THROW(of_levels.join(of_numbers), std::invalid_argument);
  EXPECT_EQ(labelled.columns[0].code("M"), 1);
  EXPECT_EQ(labelled.columns[0].code("L\r\n"), 2);
  EXPECT_TRUE(std::isnan(ColumnCoding(ColumnCoding::Kind::kEmpty).code("S")));
}

const std::vector<int> directions{1, -1, 0, 0, 1, 0};

/// Sweeps each constrained feature from some rows, and counts the steps that go the wrong way.
int count_violations(const Forest& model, const RandomTable& table) {
  int n_violations = 0;
  for (const std::size_t feature : {0, 1, 4}) {
    std::vector<double> steps;
    for (std::size_t row = 0; row < table.y.size(); ++row) {
      if (!std::isnan(table.view()(row, feature))) steps.push_back(table.view()(row, feature));
    }
    std::ranges::sort(steps);
    for (std::size_t row = 0; row < table.y.size(); row += 3) {
      std::vector<double> sweep;
      for (const double step : steps) {
        for (std::size_t j = 0; j < 6; ++j) {
          sweep.push_back(j == feature ? step : table.view()(row, j));
        }
      }
      const std::vector<double> values =
          model.predict_values(MatrixView(sweep.data(), steps.size(), 6));
      const std::size_t width = model.shape().n_values;
      for (std::size_t i = (2 * width) - 1; i < values.size(); i += width) {
        n_violations += directions[feature] * (values[i] - values[i - width]) < 0 ? 1 : 0;
      }
    }
  }
  return n_violations;
}

template <class C>
void expect_monotonic(std::uint32_t n_classes) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    const RandomTable table({.seed = seed,
                             .n_rows = 150,
                             .n_classes = n_classes,
                             .weights = static_cast<Weights>(seed % 3),
                             .has_missing = seed % 2 == 1,
                             .has_coarse_y = seed % 4 == 0});
    const auto violations = [&](const auto& splitter, const std::vector<int>& constraints) {
      const TreeOptions options{.min_samples_leaf = 1 + (seed % 2), .monotonic_cst = constraints};
      return count_violations(
          grow_tree(table.view(), table.targets(), C{}, splitter, options, seed), table);
    };
    SCOPED_TRACE(testing::Message() << C{}.name() << ", seed " << seed);
    EXPECT_GT(violations(BestSplitter<C>(), {}), 0);
    EXPECT_EQ(violations(BestSplitter<C>(), directions), 0);
    EXPECT_EQ(violations(RandomSplitter<C>(), directions), 0);
  }
}

TEST(Monotonic, PredictionsNeverGoAgainstAConstraint) {
  expect_monotonic<Gini>(2);
  expect_monotonic<SquaredError>(0);
  expect_monotonic<Poisson>(0);
  expect_monotonic<AbsoluteError>(0);
  expect_monotonic<RunningVariance>(0);
}

TEST(Monotonic, TheSplitIsTheBestThatTheConstraintsAdmit) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const RandomTable table({.seed = seed,
                             .n_rows = 300,
                             .weights = Weights::kFractional,
                             .has_missing = seed % 2 == 1});
    const auto grow = [&](const auto& splitter) {
      return grow_tree(table.view(), table.targets(), SquaredError{}, splitter,
                       {.monotonic_cst = directions});
    };
    const Forest expected = grow(NaiveSplitter(plain::squared_error));
    EXPECT_TRUE(are_same(expected, grow(BestByRows()), kRounding));
    const Forest random = grow(RandomByRows());
    on_each_path([&](ForcedPath path) {
      EXPECT_TRUE(are_same(expected, grow(BestSplitter<SquaredError>(path)), kRounding));
      EXPECT_TRUE(are_same(random, grow(RandomSplitter<SquaredError>(path)), kRounding));
    });
  }
}

}  // namespace
}  // namespace hornbeam::test
