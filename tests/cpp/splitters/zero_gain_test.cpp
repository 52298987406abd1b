// Nodes in which no split gains anything.
#include <gtest/gtest.h>

#include <algorithm>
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

/// Three continuous features, and a target that is 1 in a twentieth of the rows and else 0.
struct ZeroGain : testing::Test {
  static constexpr std::size_t kRows = 3000;

  ZeroGain() {
    Random random(1);
    for (std::size_t i = 0; i < 3 * kRows; ++i) values.push_back(random.uniform());
    for (std::size_t i = 0; i < kRows; ++i) y.push_back(random.below(20) == 0 ? 1 : 0);
  }

  static std::size_t depth_of(const Forest& model) { return model.tree(0).depth(); }

  template <class C>
  void expect_no_chain(const C& criterion) const {
    const MatrixView X(values.data(), kRows, 3);
    const SparseCopy sparse(X);
    EXPECT_LT(depth_of(grow_tree(X, y, criterion)), 40) << criterion.name();
    EXPECT_LT(depth_of(grow_tree(sparse.view(), y, criterion)), 40) << criterion.name();

    // Beside one dominant row, the weights of all cuts' sides look alike to a careless measure.
    std::vector<double> weights(kRows, 0.1);
    weights[static_cast<std::size_t>(std::ranges::find(y, 0) - y.begin())] = 1e11;
    Targets weighted(y);
    weighted.weights = weights;
    EXPECT_LT(depth_of(grow_tree(X, weighted, criterion)), 100) << criterion.name();
  }

  std::vector<double> values;
  std::vector<double> y;
};

TEST_F(ZeroGain, GrowsNoChain) {
  expect_no_chain(AbsoluteError{});
  expect_no_chain(Quantile(0.3));
  expect_no_chain(MajorityError{});
  expect_no_chain(MajorityFlip{});
}

TEST_F(ZeroGain, TheScaleOfTheWeightsDecidesNothing) {
  const MatrixView X(values.data(), kRows, 3);
  for (const double scale : {1e-30, 0.1, 7e20}) {
    const std::vector<double> weights(kRows, scale);
    Targets weighted(y);
    weighted.weights = weights;
    EXPECT_EQ(grow_tree(X, weighted, AbsoluteError{}).apply(X),
              grow_tree(X, y, AbsoluteError{}).apply(X));
    EXPECT_EQ(grow_tree(X, weighted, MajorityError{}).apply(X),
              grow_tree(X, y, MajorityError{}).apply(X));
  }
}

/// Each value of a feature holds every class once, so all cuts gain nothing for Gini.
TEST_F(ZeroGain, ALatinSquareIsCutInTheMiddleAndLearnt) {
  for (const std::uint32_t n_classes : {2U, 4U, 8U}) {
    constexpr std::size_t kSide = 16;
    values.clear();
    y.clear();
    for (std::size_t cell = 0; cell < kSide * kSide; ++cell) {
      const std::size_t row = cell / kSide;
      const std::size_t column = cell % kSide;
      values.insert(values.end(), {static_cast<double>(row), static_cast<double>(column)});
      y.push_back(static_cast<double>((row + column) % n_classes));
    }
    const MatrixView X(values.data(), y.size(), 2);
    const Forest expected = grow_tree(X, y, Gini{}, BestByRows());
    EXPECT_EQ(expected.tree(0).rule(0).threshold, 7.5);
    const std::vector<double> shares = expected.predict_values(X);
    for (std::size_t row = 0; row < y.size(); ++row) {
      EXPECT_EQ(shares[(row * n_classes) + static_cast<std::size_t>(y[row])], 1);
    }
    on_each_path([&](ForcedPath path) {
      EXPECT_TRUE(are_same(expected, grow_tree(X, y, Gini{}, BestSplitter<Gini>(path)), kRounding));
    });
  }
}

/// Each of many values holds both classes, so the bounded scan must look inside its bins.
TEST_F(ZeroGain, TheBoundedScanFindsTheMiddle) {
  values.clear();
  y.clear();
  for (int value = 0; value < 1002; ++value) {
    values.insert(values.end(), 2, value);
    y.insert(y.end(), {0, 1});
  }
  const MatrixView X(values.data(), y.size(), 1);
  const auto root_threshold = [&]<class C>(const C& criterion) {
    const BestSplitter<C> bounded(ForcedPath{Scan::kBoundedBins});
    return grow_tree(X, y, criterion, bounded, {.max_depth = 1}).tree(0).rule(0).threshold;
  };
  EXPECT_EQ(root_threshold(Gini{}), 500.5);
  EXPECT_EQ(root_threshold(SquaredError{}), 500.5);
}

}  // namespace
}  // namespace hornbeam::test
