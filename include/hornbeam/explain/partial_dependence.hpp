// What a model would predict for each row, were some of its features set to other values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "hornbeam/detail/explain/grid_walk.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/model/generalized_forest.hpp"

namespace hornbeam {

/// The values to try.
struct Grid {
  std::vector<std::size_t> features;
  std::vector<double> points;  ///< Row-major, with a value for each of the features.

  [[nodiscard]] std::size_t n_points() const {
    return features.empty() ? 0 : points.size() / features.size();
  }
};

/// Both are row-major.
struct PartialDependence {
  std::vector<double> individual;  ///< (rows, points, values)
  std::vector<double> average;     ///< (points, values)
};

namespace detail {

inline void check_grid(const Grid& grid, const TableView& X) {
  require(!grid.features.empty() && !grid.points.empty() &&
              grid.points.size() % grid.features.size() == 0,
          "a grid needs features, and points with a value for each of them");
  require(grid.n_points() <= kMostItems && X.n_rows() > 0, "there are no rows, or too many points");
  for (const std::size_t feature : grid.features) {
    require(feature < X.n_features() && std::ranges::count(grid.features, feature) == 1, "feature ",
            feature, " of the grid does not exist, or comes twice");
  }
}

/// Adds up `width` numbers of the leaves, which `for_each(tree, leaf, use)` gives by slot, and has
/// `finish(sums, out)` make values of them.
template <class ForEach, class Finish>
PartialDependence depend_on_grid(const Forest& forest, const TableView& X, const Grid& grid,
                                 std::size_t width, const ForEach& for_each, const Finish& finish,
                                 const Execution& execution) {
  constexpr std::size_t kMostSums = std::size_t{1} << 18;  // Of one block, to stay in the cache.
  constexpr double kNanosecondsPerLeaf = 3;
  check_features(forest.shape(), X.n_features());
  check_grid(grid, X);
  Job job(execution);
  const TableView table = X.by(Compressed::kRows);
  const std::size_t n_rows = X.n_rows();
  const std::size_t n_points = grid.n_points();
  const std::size_t row_size = n_points * forest.shape().n_values;
  PartialDependence result{std::vector<double>(n_rows * row_size), std::vector<double>(row_size)};
  std::vector walks(
      job.workers_for(
          n_rows, kNanosecondsPerLeaf * static_cast<double>(n_rows * n_points * forest.n_trees())),
      GridWalk(X.n_features(), grid.features, grid.points));

  const auto walk_block = [&](RowRange block, GridWalk& walk, const auto& read) {
    std::vector<double> sums(block.size * n_points * width);
    for (const SharedTree& tree : forest.trees()) {
      const auto add = [&](LeafIndex leaf, GridWalk::Indices rows, GridWalk::Indices points) {
        for_each(tree->compact(), leaf, [&](std::size_t slot, double number) {
          for (const std::size_t row : rows) {
            double* own = &sums[(row * n_points * width) + slot];
            for (const std::size_t point : points) own[point * width] += number;
          }
        });
      };
      walk.walk(tree->compact(), block.size, read, add, job);
      job.checkpoint();
    }
    std::ranges::copy(finish(std::move(sums)), &result.individual[block.first * row_size]);
    job.advance(static_cast<double>(block.size) / static_cast<double>(n_rows));
  };
  const std::size_t most_rows = std::max<std::size_t>(kMostSums / (n_points * width), 64);
  for_each_row_block(job, n_rows, most_rows, walks.size(), [&](RowRange block, std::size_t worker) {
    if (const MatrixView* dense = table.dense()) {
      dense->with_values([&](const auto* values) {
        walk_block(block, walks[worker],
                   [values, block, view = *dense](std::size_t row, std::size_t feature) {
                     return double{values[view.offset(block.first + row, feature)]};
                   });
      });
    } else {
      walk_block(block, walks[worker], [&](std::size_t row, std::size_t feature) {
        return table(block.first + row, feature);
      });
    }
  });

  for (std::size_t first = 0; first < result.individual.size(); first += row_size) {
    for (std::size_t i = 0; i < row_size; ++i) result.average[i] += result.individual[first + i];
  }
  for (double& sum : result.average) sum /= static_cast<double>(n_rows);
  return result;
}

}  // namespace detail

/// Each number of `individual` is what `predict_values` gives for that row at that point.
inline PartialDependence partial_dependence(const Forest& forest, const TableView& X,
                                            const Grid& grid, const Execution& execution = {}) {
  forest.require_mean_of_trees("partial_dependence");
  const auto for_each = [](const detail::CompactTree& tree, detail::LeafIndex leaf,
                           const auto& use) { tree.leaf_values.for_each(leaf, use); };
  const auto finish = [&](std::vector<double> sums) {
    for (double& sum : sums) sum /= static_cast<double>(forest.n_trees());
    return sums;
  };
  return detail::depend_on_grid(forest, X, grid, forest.shape().n_values, for_each, finish,
                                execution);
}

inline PartialDependence partial_dependence(const GeneralizedForest& model, const TableView& X,
                                            const Grid& grid, const Execution& execution = {}) {
  const std::size_t k = detail::n_means_of(model.forest());
  const auto for_each = [k](const detail::CompactTree& tree, detail::LeafIndex leaf,
                            const auto& use) {
    for (std::size_t j = 0; j <= k; ++j) use(j, tree.leaf_totals[(leaf * (1 + k)) + j]);
  };
  const auto finish = [&](const std::vector<double>& sums) {
    return model.estimand().values_of(sums, k, model.shape().n_values);
  };
  return detail::depend_on_grid(model.forest(), X, grid, 1 + k, for_each, finish, execution);
}

}  // namespace hornbeam
