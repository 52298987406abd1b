// Fits a survival forest.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "hornbeam/criteria/log_rank.hpp"
#include "hornbeam/detail/support/sort_by_key.hpp"
#include "hornbeam/detail/train/reordered_rows.hpp"
#include "hornbeam/model/survival_forest.hpp"
#include "hornbeam/train/grow.hpp"

namespace hornbeam {
namespace detail {

/// A node keeps its rows in the table's order. So the table is sorted by time once, and no node
/// has to be. `timeline` may be that of more rows than these.
template <template <class> class BuiltIn>
Forest grow_survival_trees(const TableView& X, const Targets& y, const Timeline& timeline,
                           const ForestOptions& options) {
  check_targets(y, X.n_rows());
  Timeline::check(y);
  require(std::ranges::all_of(options.tree.monotonic_cst, std::logical_not{}),
          "a survival forest takes no monotonic_cst");
  Job job(options.execution);
  std::vector<RowIndex> order(X.n_rows());
  std::iota(order.begin(), order.end(), RowIndex{0});
  sort_by_key(order, [&](std::size_t row) {
    return RealKey{y.y[(2 * row) + 1], y.y[2 * row] == 0 ? 1.0 : 0.0};
  });
  const ReorderedRows sorted(X, y, order, job);
  ModelPlan plan = plan_of(options, LeafContents::kEvents);
  plan.timeline = &timeline;
  const auto grow = [&](const auto& criterion) {
    const BuiltIn<BlockCriterion> splitter;
    const Training training(plan, sorted.table(), sorted.targets(), criterion,
                            plan_search(splitter, criterion), options.tree, job);
    const Forest trees = grow_forest(training, options, TreeRows(training, options, y, order));
    return with_description(trees, describe_forest(training, options, y));
  };
  return timeline.n_causes == 1 ? grow(LogRank<>(timeline)) : grow(LogRank<true>(timeline));
}

/// With delayed entry a small leaf has stretches with nobody at risk, which would count as safe.
inline std::size_t usual_survival_leaf(bool has_entries) { return has_entries ? 30 : 3; }

}  // namespace detail

/// The usual options of a survival forest, to be changed and passed on.
inline ForestOptions survival_options(const Targets& y) {
  return {.tree = {.min_samples_split = 6,
                   .min_samples_leaf = detail::usual_survival_leaf(!y.side_data.empty())}};
}

/// `y` is as data/survival.hpp says. A `max_features` of 0 takes the square root of their number.
inline SurvivalForest grow_survival_forest(const TableView& X, const Targets& y,
                                           ForestOptions options) {
  if (options.tree.max_features == 0)
    options.tree.max_features =
        static_cast<std::size_t>(std::sqrt(static_cast<double>(X.n_features())));
  const Timeline timeline = Timeline::of(y);
  Forest forest = detail::grow_survival_trees<BestSplitter>(X, y, timeline, options);
  Description description = forest.description();
  detail::add_array<double>(description, SurvivalForest::kTimes, timeline.times);
  detail::add_array<std::uint8_t>(description, SurvivalForest::kIsEventTime,
                                  timeline.is_event_time);
  forest.describe(std::move(description));
  return SurvivalForest(std::move(forest));
}

inline SurvivalForest grow_survival_forest(const TableView& X, const Targets& y) {
  return grow_survival_forest(X, y, survival_options(y));
}

}  // namespace hornbeam
