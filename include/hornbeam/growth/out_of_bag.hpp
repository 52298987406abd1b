// Predicts each training row from the trees that did not see it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/growth/bagging.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/support/job.hpp"
#include "hornbeam/support/math.hpp"

namespace hornbeam {

/// Calls `use(tree, row, leaf)` for each tree and each row of the training table `X` that its bag
/// left out. A row meets its trees in order, and never on two threads at once.
template <class Use>
void for_each_out_of_bag(const Forest& forest, const TableView& X, const Bagging& bagging, Job& job,
                         const Use& use) {
  constexpr std::size_t kTreesAtOnce = 64;  // Their bags take 8 bytes a row.
  constexpr double kNanosecondsPerDraw = 4;
  require(X.n_rows() == bagging.n_rows(), "X has ", X.n_rows(),
          " rows, but the forest was fitted on ", bagging.n_rows());
  const TableView table = X.by(Compressed::kRows);
  for (std::size_t first = 0; first < forest.n_trees(); first += kTreesAtOnce) {
    const auto trees =
        forest.trees().subspan(first, std::min(kTreesAtOnce, forest.n_trees() - first));
    std::vector<std::vector<bool>> is_in_bag(trees.size());
    const double cost = kNanosecondsPerDraw * static_cast<double>(trees.size() * X.n_rows());
    job.for_each(trees.size(), job.workers_for(trees.size(), cost),
                 [&](std::size_t tree, std::size_t) {
                   const std::vector<std::uint32_t> counts = bagging.counts(trees[tree]->seed());
                   is_in_bag[tree].assign(counts.begin(), counts.end());
                 });
    for_each_leaf_block(trees, table, job, [&](const LeafBlock& block) {
      for (std::size_t i = 0; i < block.leaves.size(); ++i) {
        const std::size_t row = block.first_row + i;
        if (!is_in_bag[block.tree][row]) use(first + block.tree, row, block.leaves[i]);
      }
    });
  }
}

/// As `Forest::predict_values`, with NaN for a row that no tree left out.
inline std::vector<double> out_of_bag_values(const Forest& forest, const TableView& X,
                                             const Bagging& bagging,
                                             const Execution& execution = {}) {
  const std::size_t width = forest.shape().n_values;
  std::vector<double> values(X.n_rows() * width);
  std::vector<std::uint32_t> n_trees(X.n_rows());
  Job job(execution);
  for_each_out_of_bag(forest, X, bagging, job, [&](std::size_t tree, std::size_t row, NodeId leaf) {
    forest.trees()[tree]->values().add_to(leaf, &values[row * width]);
    ++n_trees[row];
  });
  for (std::size_t row = 0; row < X.n_rows(); ++row) {
    for (double& value : std::span(values).subspan(row * width, width)) {
      value = n_trees[row] > 0 ? value / n_trees[row] : kNaN;
    }
  }
  return values;
}

}  // namespace hornbeam
