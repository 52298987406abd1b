// A fit refuses what it cannot use, and says why.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/own_criteria.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using Numbers = std::vector<double>;

struct BadInput : testing::Test {
  template <class C = SquaredError>
  void expect_refusal(std::string_view phrase, const Targets& targets,
                      const ForestOptions& options = {}) const {
    EXPECT_TRUE(refuses(phrase, [&] { grow_forest(X, targets, C{}, options); })) << phrase;
  }

  template <class Member, class Value>
  [[nodiscard]] Targets y_with(Member Targets::* member, const Value& value) const {
    Targets targets(y);
    targets.*member = value;
    return targets;
  }

  Numbers values{0, 0.5, 1, 1.5, 2, 2.5};
  MatrixView X{values.data(), 3, 2};
  Numbers y{0, 1, 1};
};

TEST_F(BadInput, Tables) {
  const auto fit = [&](const TableView& table, const TreeOptions& options = {}) {
    grow_tree(table, y, SquaredError{}, options);
  };
  EXPECT_TRUE(refuses("no values", [&] { fit(MatrixView(static_cast<float*>(nullptr), 3, 2)); }));
  EXPECT_TRUE(refuses("0 rows", [&] { fit(MatrixView(values.data(), 0, 2)); }));
  EXPECT_TRUE(refuses("0 features", [&] { fit(MatrixView(values.data(), 3, 0)); }));
  EXPECT_TRUE(refuses("needs from 1", [&] { fit(MatrixView(values.data(), 3, kNoLimit, 0, 0)); }));
  EXPECT_TRUE(refuses("sparse", [&] { fit(SparseCopy(X).view(), {.n_levels = {3, 0}}); }));
  expect_refusal("1 counts for 2 features", y, {.tree = {.n_levels = {3}}});
  expect_refusal("row 2 holds 2", y, {.tree = {.n_levels = {2, 0}}});
  expect_refusal("row 0 holds 0.5", y, {.tree = {.n_levels = {0, 3}}});
  expect_refusal("at most", y, {.tree = {.n_levels = {~0U, 0}}});
}

TEST_F(BadInput, MalformedSparseTables) {
  const auto is_refused = [](std::vector<std::int64_t> starts, std::vector<std::int32_t> indices) {
    return refuses("malformed",
                   [&] { SparseView(Compressed::kRows, 2, 3, starts, indices, Numbers{1, 2}); });
  };
  EXPECT_FALSE(is_refused({0, 2, 2}, {0, 2}));
  EXPECT_TRUE(is_refused({}, {0, 2}));
  EXPECT_TRUE(is_refused({0, 2}, {0, 2}));
  EXPECT_TRUE(is_refused({1, 2, 2}, {0, 2}));
  EXPECT_TRUE(is_refused({0, 9, 2}, {0, 2}));
  EXPECT_TRUE(is_refused({0, 2, 3}, {0, 2}));
  EXPECT_TRUE(is_refused({0, 2, 2}, {0}));
  EXPECT_TRUE(is_refused({0, 2, 2}, {1, 1}));
  EXPECT_TRUE(is_refused({0, 2, 2}, {-1, 2}));
  EXPECT_TRUE(is_refused({0, 2, 2}, {0, 3}));
}

TEST_F(BadInput, Targets) {
  using Counts = std::vector<std::uint32_t>;
  expect_refusal("y has 2 values", Numbers{0, 1});
  expect_refusal("0 outputs", Targets(y, 0));
  expect_refusal("row 1 has nan", Numbers{0, kNaN, 1});
  expect_refusal("rescale y", Numbers{0, 1e200, 1});
  expect_refusal<Poisson>("negative", Numbers{0, -1, 1});
  expect_refusal<Poisson>("not strictly positive", Numbers{0, 0, 0});
  for (const double label : {-1.0, 0.5, 1e12}) {
    expect_refusal<Gini>("class indices", Numbers{0, label, 1});
  }
  expect_refusal<Gini>("class indices", y_with(&Targets::n_classes, Counts{1}));
  expect_refusal<Gini>("one count for each output", y_with(&Targets::n_classes, Counts{2, 2}));
  expect_refusal<Gini>("at most", y_with(&Targets::n_classes, Counts{~0U}));
  expect_refusal("for regression", y_with(&Targets::n_classes, Counts{2}));
  expect_refusal("side_data has 2", y_with(&Targets::side_data, Numbers{1, 2}));
  expect_refusal("2 group labels", y_with(&Targets::groups, Counts{1, 2}));
  expect_refusal("need bootstrap", y_with(&Targets::groups, Counts{1, 2, 3}), {.bootstrap = false});
  EXPECT_TRUE(refuses("single tree",
                      [&] { grow_tree(X, y_with(&Targets::groups, Counts{1, 2, 3}), Gini{}); }));
}

TEST_F(BadInput, Weights) {
  expect_refusal("2 weights for 3 rows", y_with(&Targets::weights, Numbers{1, 1}));
  for (const double weight : {-1.0, kNaN, kInfinity}) {
    expect_refusal("row 1 has", y_with(&Targets::weights, Numbers{1, weight, 1}));
  }
  expect_refusal("all weights are zero", y_with(&Targets::weights, Numbers{0, 0, 0}));
  expect_refusal("rescale the weights", y_with(&Targets::weights, Numbers{1, 1e200, 1}));
  expect_refusal("rescale the weights", y_with(&Targets::weights, Numbers{0, 1e-200, 0}));
}

TEST_F(BadInput, Options) {
  expect_refusal("n_trees", y, {.n_trees = 0});
  expect_refusal("n_trees", y, {.n_trees = kNoLimit});
  expect_refusal("max_samples", y, {.max_samples = kNoLimit});
  expect_refusal("needs bootstrap", y, {.bootstrap = false, .max_samples = 2});
  expect_refusal("class weights", y, {.balance_each_tree = true});
  expect_refusal("max_depth", y, {.tree = {.max_depth = 0}});
  expect_refusal("min_samples_split", y, {.tree = {.min_samples_split = 1}});
  expect_refusal("min_samples_leaf", y, {.tree = {.min_samples_leaf = 0}});
  expect_refusal("max_leaf_nodes", y, {.tree = {.max_leaf_nodes = 1}});
  expect_refusal("min_weight_fraction_leaf", y, {.tree = {.min_weight_fraction_leaf = 0.6}});
  for (const double bad : {-1.0, kNaN}) {
    expect_refusal("min_weight_fraction_leaf", y, {.tree = {.min_weight_fraction_leaf = bad}});
    expect_refusal("min_impurity_decrease", y, {.tree = {.min_impurity_decrease = bad}});
    expect_refusal("ccp_alpha", y, {.tree = {.ccp_alpha = bad}});
  }
}

TEST_F(BadInput, MonotonicConstraints) {
  const ForestOptions rising{.tree = {.monotonic_cst = {1, 0}}};
  expect_refusal("1 entries for 2 features", y, {.tree = {.monotonic_cst = {1}}});
  expect_refusal("-1, 0 or 1", y, {.tree = {.monotonic_cst = {2, 0}}});
  expect_refusal("no order", y, {.tree = {.monotonic_cst = {1, 0}, .n_levels = {3, 0}}});
  expect_refusal("multiple outputs", Targets(values, 2), rising);
  expect_refusal<Gini>("multiclass", Numbers{0, 1, 2}, rising);
}

TEST_F(BadInput, BagsOfAnotherFit) {
  const Forest forest = grow_forest(X, y, Gini{});
  EXPECT_TRUE(refuses("no bags", [&] { bagging_of(y, {.bootstrap = false}); }));
  EXPECT_TRUE(
      refuses("fitted on 6", [&] { out_of_bag_values(forest, X, bagging_of(values, {})); }));
}

struct NoGain : AdditiveCriterion<NoGain, 1> {
  static Sums statistics(const Row& row) { return {row.y}; }
  static double gain(const Totals& /*left*/, const Totals& /*right*/) { return kNaN; }
};

struct NoImpurity : PlainVariance {
  [[nodiscard]] double node_impurity(const Rows& /*rows*/) const override { return kNaN; }
};

struct NoValue : PlainVariance {
  void node_value(const Rows& /*rows*/, std::span<double> value) const override { value[0] = kNaN; }
};

struct OneValue : PlainVariance {
  [[nodiscard]] std::size_t n_values(const Targets& /*targets*/) const override { return 1; }
};

TEST_F(BadInput, ACriterionsBadAnswerNamesItsMethod) {
  expect_refusal<Gamma>("Gamma.statistics gave -inf for row 0", y);
  expect_refusal<NoGain>("NoGain.gain gave NaN", y);
  expect_refusal<NoImpurity>("NoImpurity.node_impurity gave NaN", y);
  expect_refusal<NoValue>("NoValue.node_value gave NaN", y);
  expect_refusal<OneValue>("but 2 are needed",
                           y_with(&Targets::n_classes, std::vector<std::uint32_t>{2}));
}

TEST_F(BadInput, Splitters) {
  struct Fixed : Splitter {
    explicit Fixed(SplitRecord answer) : split(answer) {}
    SplitRecord node_split(const Node& node) override {
      return split.is_found() ? split : evaluate(node, split);
    }
    SplitRecord split;
  };
  const auto fit = [&](const auto& splitter) { grow_tree(X, y, Gini{}, splitter); };
  EXPECT_TRUE(refuses("feature 2", [&] { fit(Fixed({.feature = 2, .improvement = 1})); }));
  EXPECT_TRUE(refuses("feature 2", [&] { fit(Fixed({.feature = 2})); }));
  EXPECT_TRUE(refuses("one side empty", [&] { fit(Fixed({.threshold = 9, .improvement = 1})); }));
  EXPECT_TRUE(refuses("another kind", [&] { fit(BestSplitter<SquaredError>()); }));
}

TEST_F(BadInput, ACriterionsOwnExceptionLeavesAThreadedFit) {
  struct Failing : PlainVariance {
    [[nodiscard]] double node_impurity(const Rows& /*rows*/) const override {
      throw std::domain_error("mine");
    }
  };
  const RandomTable table({});
  EXPECT_THROW(grow_forest(table.view(), table.y, Failing{}, {.execution = {2}}),
               std::domain_error);
}

}  // namespace
}  // namespace hornbeam::test
