// Criteria that have a value alone, and the limits on a split's sides.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

struct Mean : AdditiveCriterion<Mean, 1> {
  static Sums statistics(const Row& row) { return {row.y}; }
  static double value(const Totals& totals) { return totals.mean(0); }
};

TEST(Influence, OnAMeanGivesTheSplitsOfSquaredError) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const RandomTable table({.seed = seed,
                             .n_rows = 900,
                             .weights = static_cast<Weights>(seed),
                             .has_missing = seed == 1});
    const auto grow = [&](const auto& criterion, const auto& splitter) {
      return grow_tree(table.view(), table.targets(), criterion, splitter,
                       {.min_samples_leaf = 4, .min_child_fraction = 0.1});
    };
    const Forest expected = grow(SquaredError{}, BestByRows());
    on_each_path([&](ForcedPath path) {
      const Forest found = grow(Mean{}, BestSplitter<Mean>(path));
      ASSERT_EQ(found.apply(table.view()), expected.apply(table.view()));
      EXPECT_NEAR(found.tree(0).gain(0), expected.tree(0).gain(0), 1e-8);
    });
  }
}

TEST(MinChildFraction, HoldsOnEveryPath) {
  const auto check = [&]<class C>(const C& criterion, std::uint32_t n_classes) {
    const RandomTable table({.n_rows = 3000, .n_classes = n_classes, .has_missing = true});
    const auto grow = [&](const auto& splitter) {
      return grow_tree(table.view(), table.targets(), criterion, splitter,
                       {.min_child_fraction = 0.3});
    };
    expect_paths_to_agree<C>(grow);
    const Forest model = grow(BestSplitter<C>());
    const Tree& tree = model.tree(0);
    EXPECT_GT(tree.n_leaves(), 100U);
    for (NodeId node = 0; node < tree.n_nodes(); ++node) {
      if (tree.is_leaf(node)) continue;
      const auto smaller =
          std::min(tree.stats(node + 1).n_rows, tree.stats(tree.right(node)).n_rows);
      ASSERT_GE(10 * smaller, 3 * tree.stats(node).n_rows);
    }
  };
  check(SquaredError{}, 0);
  check(Gini{}, 3);
}

/// Some rows of a study, with the textbook's influence of each on the slope of y in w.
struct NaiveNode {
  NaiveNode(const Targets& targets, std::vector<std::size_t> own) : rows(std::move(own)) {
    const auto mean = [&](const auto& of) {
      double sum = 0;
      weight = 0;
      for (const std::size_t row : rows) {
        weight += weights.emplace_back(targets.weights.empty() ? 1 : targets.weights[row]);
        sum += weights.back() * of(row);
      }
      return sum / weight;
    };
    const double mean_w = mean([&](auto row) { return targets.side_data[row]; });
    const double mean_y = mean([&](auto row) { return targets.y[row]; });
    const auto w = [&](std::size_t row) { return targets.side_data[row] - mean_w; };
    const auto y = [&](std::size_t row) { return targets.y[row] - mean_y; };
    const double variance = mean([&](auto row) { return w(row) * w(row); });
    const double slope = mean([&](auto row) { return w(row) * y(row); }) / variance;
    for (const std::size_t row : rows) {
      influences.push_back(w(row) * (y(row) - (slope * w(row))) / variance);
      is_below.push_back(w(row) < 0);
    }
  }

  /// -1 unless each side keeps `fewest` rows of both kinds.
  [[nodiscard]] double gain(const MatrixView& X, std::size_t feature, double threshold,
                            std::size_t fewest) const {
    std::array<std::size_t, 4> counts{};
    double left_weight = 0;
    double left_sum = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_left = X(rows[i], feature) <= threshold;
      ++counts.at((is_left ? 2 : 0) + (is_below[i] ? 1 : 0));
      left_weight += is_left ? weights[i] : 0;
      left_sum += is_left ? weights[i] * influences[i] : 0;
    }
    if (std::ranges::min(counts) < fewest) return -1;
    return left_sum * left_sum * weight / (left_weight * (weight - left_weight));
  }

  std::vector<std::size_t> rows;
  std::vector<double> weights;
  double weight = 0;
  std::vector<double> influences;
  std::vector<bool> is_below;
};

void expect_best_balanced_splits(const MatrixView& X, const Targets& y, const Tree& tree,
                                 std::size_t fewest) {
  std::vector<std::vector<std::size_t>> rows_of(tree.n_nodes());
  for (std::size_t row = 0; row < X.n_rows(); ++row) rows_of[0].push_back(row);
  for (NodeId id = 0; id < tree.n_nodes(); ++id) {
    const NaiveNode node(y, rows_of[id]);
    double best = -1;
    for (std::size_t feature = 0; feature < X.n_features(); ++feature) {
      for (const std::size_t row : node.rows)
        best = std::max(best, node.gain(X, feature, X(row, feature), fewest));
    }
    ASSERT_EQ(tree.is_leaf(id), best < 0) << "node " << id;
    if (tree.is_leaf(id)) continue;
    const SplitRule rule = tree.rule(id);
    EXPECT_NEAR(node.gain(X, rule.feature, rule.threshold, fewest), best, 2e-3 * best);
    EXPECT_NEAR(tree.gain(id) * tree.stats(0).weight, best, 2e-3 * best);
    for (const std::size_t row : node.rows)
      rows_of[X(row, rule.feature) <= rule.threshold ? id + 1 : tree.right(id)].push_back(row);
  }
}

TEST(TreatmentEffect, MakesTheBestSplitThatKeepsBothArmsOnEachSide) {
  for (const std::size_t fewest : {1, 4}) {
    const RandomTable table({.n_rows = 600,
                             .n_features = 3,
                             .weights = fewest == 1 ? Weights::kInteger : Weights::kNone});
    Random random(fewest);
    std::vector<double> treated(table.y.size());
    for (double& own : treated) own = random.uniform() < 0.2 ? 1 : 0;
    Targets y = table.targets();
    y.side_data = treated;
    const auto grow = [&](ForcedPath path) {
      return grow_tree(table.view(), y, TreatmentEffect{}, BestSplitter<TreatmentEffect>(path),
                       {.min_samples_leaf = fewest});
    };
    const Forest model = grow({});
    expect_best_balanced_splits(table.view(), y, model.tree(0), fewest);
    on_each_instruction_set(
        [&] { on_each_path([&](ForcedPath path) { EXPECT_TRUE(are_same(model, grow(path))); }); });
    EXPECT_TRUE(refuses("balances a statistic",
                        [&] { grow_tree(table.view(), y, TreatmentEffect{}, BestByRows()); }));
  }
}

}  // namespace
}  // namespace hornbeam::test
