#include "models.hpp"

#include <atomic>
#include <cmath>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace {

struct Gamma : hornbeam::AdditiveCriterion<Gamma, 2> {
  Sums statistics(const hornbeam::Row& row) const { return {row.y, std::log(row.y)}; }
  double impurity(const Totals& totals) const { return std::log(totals.mean(0)) - totals.mean(1); }
};

struct OwnSplitter : hornbeam::RandomSplitter<hornbeam::SquaredError> {};

}  // namespace

std::map<std::string, hornbeam::Forest> grow_models() {
  using namespace hornbeam;
  std::vector<double> values;
  std::vector<double> y;
  std::vector<double> weights;
  std::vector<double> doses;
  std::vector<double> outcomes;
  for (int i = 0; i < 90; ++i) {
    values.insert(values.end(), {1.0 * i, 1.0 * (i % 4)});
    y.push_back(1 + (i * (i % 4) % 3));
    weights.push_back(1 + (i % 5));
    doses.push_back(i % 7);
    outcomes.insert(outcomes.end(), {1.0 * (i % 3), y.back() + 0.5});
  }
  const MatrixView X(values.data(), y.size(), 2);
  Targets weighted(y);
  weighted.weights = weights;
  const TreeOptions limits{
      .max_depth = 5, .ccp_alpha = 1e-4 / 3, .monotonic_cst = {1, 0}, .n_levels = {0, 4}};

  Forest named = grow_tree(X, y, Gini{});
  Description about = named.description();
  about.feature_names = {"age", "region"};
  about.classes = {{.labels = {{"none"}, {"low"}, {"middle"}, {"high"}}}};
  named.describe(about);

  return {
      {"forest", grow_forest(X, weighted, SquaredError{},
                             {.n_trees = 5, .seed = 7, .tree = limits, .max_samples = 60})},
      {"extra_trees", grow_forest(X, y, SquaredError{}, RandomSplitter<SquaredError>(),
                                  {.n_trees = 1, .bootstrap = false})},
      {"tree", grow_tree(X, y, SquaredError{}, {.min_samples_leaf = 3}, 9)},
      {"gamma", grow_forest(X, y, Gamma{}, {.n_trees = 3})},
      {"own_splitter", grow_tree(X, y, SquaredError{}, OwnSplitter{})},
      {"named", named},
      {"causal", grow_causal_forest(X, y, {.received = doses}, {.n_trees = 12}).forest()},
      {"generalized", grow_generalized_forest(X, y, SquaredError{}, {.n_trees = 12}).forest()},
      {"survival", grow_survival_forest(X, Targets(outcomes, 2)).forest()},
  };
}

hornbeam::Forest grow_from(const hornbeam::TableView& X, const hornbeam::Targets& y,
                           const hornbeam::Criterion& criterion,
                           const hornbeam::BestSplitter<hornbeam::SquaredError>& splitter,
                           const hornbeam::Execution& execution) {
  return hornbeam::grow_forest(X, y, criterion, splitter, {.n_trees = 4, .execution = execution});
}

int region_size([[maybe_unused]] hornbeam::detail::Job& job) {
  std::atomic<int> size = 1;
#ifdef _OPENMP
  job.for_each(8, job.workers_for(8, 1e9), [&](auto, auto) { size = omp_get_num_threads(); });
#endif
  return size;
}
