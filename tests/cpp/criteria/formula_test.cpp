// Formulas that are data, and the recognition of those that are squared error.
#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/detail/formula/program.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

Expression random_expression(Random& random) {
  Expression expression{4, {0.5, -kInfinity, 0}, {}, {}};
  const auto any = [&] { return random.below(static_cast<std::uint32_t>(expression.size())); };
  for (int i = 0; i < 40; ++i) {
    const auto operation =
        static_cast<Operation>(random.below(1 + static_cast<int>(Operation::kErf)));
    expression.steps.push_back({operation, {any(), any(), any()}});
  }
  for (int i = 0; i < 6; ++i) expression.outputs.push_back(any());
  return expression;
}

TEST(Program, GivesWhatEachStepDoesToOneItem) {
  Random random(0);
  for (const std::size_t size : {1, 7, 8, 9, 255, 256, 600}) {
    const Expression expression = random_expression(random);
    std::vector<double> own(3 * size);
    for (double& number : own) number = (6 * random.uniform()) - 3;
    const double shared = 1.25;
    on_each_path([&](ForcedPath) {
      std::vector<double> found(expression.outputs.size() * size);
      Program(expression, 3).run({{{own.data(), size}, {&shared, 0}}}, size, found.data(), size);
      for (std::size_t i = 0; i < size; ++i) {
        std::vector<double> values{
            own[i], own[size + i], own[(2 * size) + i], shared, 0.5, -kInfinity, 0};
        for (const auto& [operation, at] : expression.steps)
          values.push_back(apply_operation(operation, values[at[0]], values[at[1]], values[at[2]]));
        for (std::size_t j = 0; j < expression.outputs.size(); ++j) {
          const double expected = values[expression.outputs[j]];
          const double answer = found[(j * size) + i];
          ASSERT_TRUE(answer == expected || (std::isnan(answer) && std::isnan(expected)));
        }
      }
    });
  }
}

TEST(Program, RefusesAStepThatNeedsItself) {
  EXPECT_TRUE(refuses("needs a later one", [] {
    static_cast<void>(Program({1, {}, {{Operation::kAdd, {0, 1, 1}}}, {1}}, 1));
  }));
}

/// Of the statistics y, its square and its sine.
class RationalImpurity : public BlockCriterion {
 public:
  using Function = std::function<double(double, double, double)>;
  explicit RationalImpurity(Function function) : function_(std::move(function)) {}

  [[nodiscard]] AdditiveTraits traits() const override { return {.is_rational = true}; }
  [[nodiscard]] std::size_t n_statistics(const Targets& /*targets*/) const override { return 3; }
  void write_values(const TotalsBlock& /*groups*/, std::span<double> /*values*/) const override {}

  void write_statistics(const Rows& rows, std::span<double> out) const override {
    for (std::size_t i = 0; const Row& row : rows) {
      for (const double statistic : {row.y, row.y * row.y, std::sin(row.y)}) out[i++] = statistic;
    }
  }
  void score_groups(const TotalsBlock& groups, std::span<double> out) const override {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = impurity(groups[i]);
  }
  void score_splits(const TotalsBlock& left, const TotalsBlock& right,
                    std::span<double> out) const override {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = -(left[i].weight() * impurity(left[i])) - (right[i].weight() * impurity(right[i]));
  }

 private:
  [[nodiscard]] double impurity(const Totals& totals) const {
    return function_(totals.mean(0), totals.mean(1), totals.mean(2));
  }
  Function function_;
};

std::vector<double> factors_of(const RationalImpurity::Function& function) {
  const std::vector<double> y{-2, -1, 0.5, 1, 3};
  const Targets targets(y);
  const RationalImpurity criterion(function);
  return QuadraticForm::factors_of(RowStatistics(criterion, targets), targets);
}

TEST(QuadraticForm, IsFoundOnlyWhereItHolds) {
  using X = double;
  const std::vector<double> factors =
      factors_of([](X y, X yy, X s) { return yy - (y * y) - (9 * s * s); });
  ASSERT_EQ(factors.size(), 3U);
  EXPECT_NEAR(factors[0], 1, 1e-12);
  EXPECT_EQ(factors[1], 0);
  EXPECT_NEAR(factors[2], 3, 1e-12);
  EXPECT_TRUE(factors_of([](X y, X, X s) { return -(y * y) - (s * s) - (y * s); }).empty());
  EXPECT_TRUE(factors_of([](X y, X, X s) { return (s * s) - (y * y); }).empty());
  EXPECT_TRUE(factors_of([](X y, X, X) { return -(y * y) - (1e-8 * y * y * y); }).empty());
  EXPECT_TRUE(factors_of([](X, X yy, X) { return -yy * yy; }).empty());  // -1 and 1 would be alike.
}

}  // namespace
}  // namespace hornbeam::test
