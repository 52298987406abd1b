// Criteria whose statistics depend on the node.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

/// Each row's distance from its node's mean, clipped to 1.
void write_clipped_residuals(const Rows& node, std::span<double> residuals) {
  const double mean = weighted_mean(node, 0).mean;
  for (std::size_t i = 0; i < node.size(); ++i)
    residuals[i] = std::clamp(node[i].y - mean, -1.0, 1.0);
}

template <bool IsQuadratic>
struct ClippedResiduals : AdditiveCriterion<ClippedResiduals<IsQuadratic>, 1> {
  static constexpr bool kCentred = true;
  static constexpr bool kQuadratic = IsQuadratic;

  static void relabel(const Rows& node, std::span<double> out) {
    write_clipped_residuals(node, out);
  }
  static double side_score(const Totals& side) { return side.sum(0) * side.mean(0); }
  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    return SquaredError().node_impurity(rows);
  }
};

/// Expects each split to be the one that squared error makes of its node's residuals alone.
void expect_splits_of_residuals(const RandomTable& table, const Forest& model) {
  const Tree& tree = model.tree(0);
  const std::size_t n_features = table.spec.n_features;
  std::vector<std::vector<std::size_t>> rows_of(tree.n_nodes());
  for (std::size_t row = 0; row < table.y.size(); ++row) rows_of[0].push_back(row);
  for (NodeId node = 0; node < tree.n_nodes(); ++node) {
    if (tree.is_leaf(node)) continue;
    std::vector<double> values;
    std::vector<double> y;
    for (const std::size_t row : rows_of[node]) {
      values.insert(values.end(), &table.values[row * n_features],
                    &table.values[row * n_features] + n_features);
      y.push_back(table.y[row]);
      const bool is_left = table.view()(row, tree.rule(node).feature) <= tree.rule(node).threshold;
      rows_of[is_left ? tree.left(node) : tree.right(node)].push_back(row);
    }
    std::vector<double> residuals(y.size());
    const Targets targets(y);
    write_clipped_residuals(AllRows(targets).rows(), residuals);
    const Forest stump = grow_tree(MatrixView(values.data(), y.size(), n_features), residuals,
                                   SquaredError{}, {.max_depth = 1});
    const double share = static_cast<double>(y.size()) / static_cast<double>(table.y.size());
    EXPECT_NEAR(tree.gain(node), stump.tree(0).gain(0) * share, 1e-12) << "node " << node;
  }
}

TEST(Relabel, EachSplitIsTheBestForItsOwnNodesStatistics) {
  const RandomTable table({.n_rows = 700});
  const Forest model = grow_tree(table.view(), table.y, ClippedResiduals<true>{});
  EXPECT_EQ(model.predict(table.view()), table.y);
  EXPECT_FALSE(are_same(model, grow_tree(table.view(), table.y, SquaredError{}), kRounding));
  expect_splits_of_residuals(table, model);
}

TEST(Relabel, EveryPathAgreesWithTheScanOfRows) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const RandomTable table({.seed = seed,
                             .n_rows = 700,
                             .weights = static_cast<Weights>(seed),
                             .has_missing = seed == 1});
    const auto check = [&]<class C>(const C& criterion) {
      expect_paths_to_agree<C>([&](const auto& splitter) {
        return grow_tree(table.view(), table.targets(), criterion, splitter,
                         {.min_samples_split = 8});
      });
    };
    check(ClippedResiduals<true>{});
    check(ClippedResiduals<false>{});
  }
}

TEST(Relabel, AFaultyAnswerIsRefusedByName) {
  struct Faulty : AdditiveCriterion<Faulty, 1> {
    void relabel(const Rows& /*node*/, std::span<double> out) const {
      std::ranges::fill(out.subspan(n_skipped), number);
    }
    static double impurity(const Totals& totals) { return totals.mean(0); }
    std::size_t n_skipped = 0;
    double number = kInfinity;
  };
  const RandomTable table({});
  Faulty faulty;
  EXPECT_TRUE(
      refuses("relabel gave inf for row 0", [&] { grow_tree(table.view(), table.y, faulty); }));
  faulty.n_skipped = 1;
  EXPECT_TRUE(refuses("relabel must write 1 numbers for each row",
                      [&] { grow_tree(table.view(), table.y, faulty); }));
}

}  // namespace
}  // namespace hornbeam::test
