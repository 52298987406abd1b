// Survival forests: their risk sets, their curves and their files.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

/// Tied times in no order, two causes, and rows that enter late or never.
struct Cohort {
  Cohort() {
    Random random(1);
    for (const double y : table.y) {
      const double time = std::floor(3 * y);
      outcomes.insert(outcomes.end(), {1.0 * random.below(3), time});
      entries.push_back(std::min<double>(random.below(5), time));
    }
  }

  [[nodiscard]] Targets targets() const {
    Targets y(outcomes, 2);
    y.weights = table.weights;
    y.side_data = entries;
    return y;
  }

  RandomTable table{{.n_rows = 600, .weights = Weights::kFractional, .has_missing = true}};
  std::vector<double> outcomes;
  std::vector<double> entries;
};

TEST(RiskSets, HoldWhatCountingGives) {
  const Cohort cohort;
  const Targets y = cohort.targets();
  const AllRows all(y);
  RiskSets sets;
  sets.assign(all.rows(), 2);
  ASSERT_GT(sets.size(), 10U);
  for (std::size_t step = 0; step < sets.size(); ++step) {
    double at_risk = 0;
    double second = 0;
    for (const Row& row : all.rows()) {
      const Outcome own(row);
      const bool is_at_risk = own.entry < sets.time(step) && sets.time(step) <= own.time;
      const RiskSets::Span span = sets.steps_of(row.index);
      ASSERT_EQ(span.begin <= step && step < span.end, is_at_risk);
      if (is_at_risk) at_risk += own.weight;
      if (own.time == sets.time(step) && own.event == 2) second += own.weight;
    }
    EXPECT_NEAR(sets.at_risk(step), at_risk, 1e-9);
    EXPECT_NEAR(sets.events(step, 2), second, 1e-9);
  }
}

TEST(SurvivalForest, IsTheSameEverywhereAndAfterLoading) {
  const Cohort cohort;
  const MatrixView X = cohort.table.view();
  const auto grow = [&](std::size_t n_threads) {
    ForestOptions options = survival_options(cohort.targets());
    options.n_trees = 6;
    options.execution.n_threads = n_threads;
    return grow_survival_forest(X, cohort.targets(), options);
  };
  const SurvivalForest model = grow(2);
  const std::string bytes = to_bytes(model.forest());
  on_each_instruction_set([&] { EXPECT_EQ(to_bytes(grow(1).forest()), bytes); });
  EXPECT_GT(concordance(cohort.targets(), model.predict(X)), 0.6);

  const SurvivalForest loaded(from_bytes(bytes));
  const std::vector times{12.0};
  const std::vector<double> survival = model.predict_survival(X, times);
  const std::vector<double> incidence = loaded.predict_cumulative_incidence(X, times);
  for (std::size_t row = 0; row < X.n_rows(); ++row)
    ASSERT_NEAR(survival[row] + incidence[2 * row] + incidence[(2 * row) + 1], 1, 1e-12);
}

TEST(SurvivalForest, RefusesOtherForestsAndTargets) {
  const RandomTable table({});
  const Forest plain = grow_forest(table.view(), table.y, SquaredError{}, {.n_trees = 2});
  EXPECT_TRUE(refuses("survival", [&] { static_cast<void>(SurvivalForest(plain)); }));
  EXPECT_TRUE(refuses("two numbers", [&] { grow_survival_forest(table.view(), table.y); }));
}

}  // namespace
}  // namespace hornbeam::test
