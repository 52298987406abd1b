#include "hornbeam/explain/partial_dependence.hpp"
#include "hornbeam/criteria/gini.hpp"
#include "hornbeam/train/grow.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"

namespace hornbeam {
namespace {

TEST(PartialDependence, IsThePredictionAtEachPoint) {
  constexpr std::size_t kClasses = 3;
  constexpr std::size_t kPoints = 300;  // Two whole blocks and a part of one.
  test::RandomTable table({.n_classes = kClasses, .has_missing = true});
  const Forest forest = grow_forest(table.view(), table.targets(), Gini{}, {.n_trees = 4});
  Random random(1);
  Grid grid{{1, 0}, {}};
  for (std::size_t i = 0; i < 2 * kPoints; ++i)
    grid.points.push_back(table.at(random.below(table.y.size()), grid.features[i % 2]));
  grid.points[3] = kNaN;

  test::RandomTable changed = table;
  std::vector<double> expected(table.y.size() * kPoints * kClasses);
  for (std::size_t point = 0; point < kPoints; ++point) {
    for (std::size_t row = 0; row < table.y.size(); ++row) {
      changed.at(row, 1) = grid.points[2 * point];
      changed.at(row, 0) = grid.points[(2 * point) + 1];
    }
    const std::vector<double> values = forest.predict_values(changed.view());
    for (std::size_t row = 0; row < table.y.size(); ++row)
      std::copy_n(&values[row * kClasses], kClasses,
                  &expected[((row * kPoints) + point) * kClasses]);
  }
  test::on_each_instruction_set(
      [&] { EXPECT_EQ(partial_dependence(forest, table.view(), grid).individual, expected); });
}

}  // namespace
}  // namespace hornbeam
