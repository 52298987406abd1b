// What a model would predict for each row, were some of its features set to other values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/explain/grid_sums.hpp"
#include "hornbeam/detail/support/limits.hpp"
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

/// Calls `use(read)`, where `read(row, feature)` counts rows from `first_row`.
template <class Use>
void with_reader(const TableView& table, std::size_t first_row, const Use& use) {
  const MatrixView* dense = table.dense();
  if (dense == nullptr) {
    return use(
        [&](std::size_t row, std::size_t feature) { return table(first_row + row, feature); });
  }
  dense->with_values([&](const auto* values) {
    use([view = *dense, first = values + dense->offset(first_row, 0)](std::size_t row,
                                                                      std::size_t feature) {
      return double{first[view.offset(row, feature)]};
    });
  });
}

/// Adds up `width` numbers of the leaves, which `for_each(tree, leaf, use)` gives by slot, and has
/// `finish(sums)` make values of them.
template <class ForEach, class Finish>
PartialDependence depend_on_grid(const Forest& forest, const TableView& X, const Grid& grid,
                                 std::size_t width, const ForEach& for_each, const Finish& finish,
                                 const Execution& execution) {
  constexpr std::size_t kMostSums = std::size_t{1} << 17;  // Of one block, to stay in the cache.
  constexpr std::size_t kRowsPerFinish = 64;
  constexpr double kNanosecondsPerLeaf = 2;
  check_features(forest.shape(), X.n_features());
  check_grid(grid, X);
  Job job(execution);
  const TableView table = X.by(Compressed::kRows);
  const std::size_t n_rows = X.n_rows();
  const std::size_t n_values = forest.shape().n_values;
  const std::size_t row_size = grid.n_points() * n_values;
  const auto n_cases = static_cast<double>(n_rows * grid.n_points());
  PartialDependence result{std::vector<double>(n_rows * row_size), std::vector<double>(row_size)};
  std::vector<GridWalk> walks(job.workers_for(
      n_rows, kNanosecondsPerLeaf * n_cases * static_cast<double>(forest.n_trees())));
  std::vector<GridSums> sums_by_worker(walks.size());

  for (std::size_t first = 0; first < grid.n_points(); first += PointSet::kMostPoints) {
    const std::size_t n_points = std::min(PointSet::kMostPoints, grid.n_points() - first);
    const GridPoints points(
        X.n_features(), grid.features,
        std::span(grid.points)
            .subspan(first * grid.features.size(), n_points * grid.features.size()));
    const auto do_block = [&](RowRange block, std::size_t worker) {
      GridSums& sums = sums_by_worker[worker];
      sums.reset(block.size, n_points, width);
      with_reader(table, block.first, [&](const auto& read) {
        for (const SharedTree& tree : forest.trees()) {
          const auto add = [&](std::span<const GridVisit> leaves) {
            sums.add(tree->compact(), leaves, for_each);
            job.checkpoint();
          };
          walks[worker].walk(tree->compact(), points, static_cast<std::uint32_t>(block.size), read,
                             add);
        }
      });
      for (std::size_t row = 0; row < block.size; row += kRowsPerFinish) {
        const std::vector<double> values =
            finish(sums.of({row, std::min(kRowsPerFinish, block.size - row)}));
        double* to = &result.individual[((block.first + row) * row_size) + (first * n_values)];
        for (std::size_t at = 0, i = 0; at < values.size(); at += n_points * n_values, ++i)
          std::copy_n(&values[at], n_points * n_values, to + (i * row_size));
      }
      job.advance(static_cast<double>(block.size * n_points) / n_cases);
    };
    const std::size_t most_rows = kMostSums / (padded_to_lanes(n_points) * width);
    for_each_row_block(job, n_rows, std::max(most_rows, kRowsPerFinish), walks.size(), do_block);
  }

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
