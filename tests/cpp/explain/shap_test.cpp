#include "hornbeam/explain/shap.hpp"
#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/criteria/gini.hpp"
#include "hornbeam/train/grow.hpp"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam {
namespace {

using namespace detail;

/// Each split has a leaf on its left, and takes the features in turn.
Forest chains(std::size_t n_trees, std::uint32_t depth, std::uint32_t n_features) {
  Random random(depth);
  TreeWriter writer({.n_features = n_features, .n_values = 2}, {});
  for (std::uint32_t level = 0; level <= depth; ++level) {
    if (level < depth) {
      writer.add_split({level % n_features, random.uniform() / depth, level % 3 == 0});
    }
    writer.add_leaf({.weight = 1}, {std::vector{random.uniform(), level % 2 == 0 ? 0.0 : 1.0}});
  }
  return Forest(std::vector(n_trees, detail::share(std::move(writer).finish())));
}

std::vector<double> random_values(std::size_t size) {
  Random random(1);
  std::vector<double> values(size);
  for (double& value : values) value = random.below(100) == 0 ? kNaN : random.uniform();
  return values;
}

TEST(Quadrature, IntegratesEveryPowerBelowTwiceItsPoints) {
  for (const std::size_t n_points : {1U, 2U, 3U, 8U, 61U, 750U}) {
    std::vector<double> integrals(2 * n_points);
    for (std::size_t index = 0; index < n_points; ++index) {
      auto [position, term] = gauss_legendre_point(index, n_points);
      for (double& integral : integrals) {
        integral += term;
        term *= position;
      }
    }
    for (std::size_t power = 0; power < integrals.size(); ++power) {
      ASSERT_NEAR(integrals[power] * static_cast<double>(power + 1), 1, 1e-12) << n_points;
    }
  }
}

TEST(Shap, AddsUpWithTheSameBitsOnAnyInstructionSetAndThreads) {
  constexpr std::size_t kRows = 75;
  constexpr std::size_t kFeatures = 37;
  const Forest forest = chains(20, 100, kFeatures);
  const std::vector<double> values = random_values(kRows * kFeatures);
  const MatrixView X(values.data(), kRows, kFeatures);
  const std::vector<double> shap = shap_values(forest, X, {.n_threads = 1});

  std::vector<double> rest = forest.predict_values(X);
  for (std::size_t i = 0; i < shap.size(); ++i)
    rest[(i / (2 * kFeatures) * 2) + (i % 2)] -= shap[i];
  const std::vector<double> expected = expected_values(forest);
  for (std::size_t i = 0; i < rest.size(); ++i) ASSERT_NEAR(rest[i], expected[i % 2], 1e-12);

  const InstructionSet chosen = instruction_set();
  for (const InstructionSet limit : {InstructionSet::kBaseline, InstructionSet::kAvx2, chosen}) {
    limit_instruction_set(limit);
    EXPECT_EQ(shap_values(forest, X, {.n_threads = 3}), shap);
  }
}

TEST(Shap, OfOneRowIsThatOfABlock) {
  test::RandomTable table(
      {.n_features = 14, .n_classes = 3, .weights = test::Weights::kSkewed, .has_missing = true});
  table.make_categorical(1, 5);
  ForestOptions options{.n_trees = 4};
  options.tree.n_levels.resize(14);
  options.tree.n_levels[1] = 5;
  const Forest forest = grow_forest(table.view(), table.targets(), Gini{}, options);
  const std::vector<double> all = shap_values(forest, table.view());
  for (std::size_t row = 0; row < 20; ++row) {
    const MatrixView one(&table.at(row, 0), 1, 14);
    const std::vector<double> own = shap_values(forest, one);
    for (std::size_t i = 0; i < own.size(); ++i)
      ASSERT_NEAR(own[i], all[(row * own.size()) + i], 1e-13);
    test::on_each_instruction_set(
        [&] { EXPECT_EQ(shap_values(forest, one, {.n_threads = 3}), own); });
  }
}

TEST(Shap, CanBeCancelledInsideOneTree) {
  constexpr std::size_t kFeatures = 2000;
  const Forest forest = chains(1, 50'000, kFeatures);
  const std::vector<double> values = random_values(8 * kFeatures);
  std::vector<double> shares;
  const Execution execution{.on_progress = [&](double share) {
    shares.push_back(share);
    return shares.size() < 4;
  }};
  EXPECT_THROW(shap_values(forest, MatrixView(values.data(), 8, kFeatures), execution), Cancelled);
  EXPECT_EQ(shares, std::vector(4, 0.0));
}

}  // namespace
}  // namespace hornbeam
