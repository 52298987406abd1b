// Predicts each training row from the trees that did not see it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/sampling/leaf_checksum.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam {

namespace detail {

/// Calls `use(tree, row, leaf)` for each tree and each row of the training table `X` that has
/// weight and that its bag left out. A row meets its trees in order, and never on two threads at
/// once. Another table is refused.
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
    const std::size_t n_workers = job.workers_for(
        trees.size(), kNanosecondsPerDraw * static_cast<double>(trees.size() * X.n_rows()));
    std::vector<std::vector<bool>> is_in_bag(trees.size());
    job.for_each(trees.size(), n_workers, [&](std::size_t tree, std::size_t) {
      const std::vector<std::uint32_t> counts = bagging.counts(trees[tree]->compact().bag);
      is_in_bag[tree].assign(counts.begin(), counts.end());
    });
    std::vector<std::atomic<std::uint64_t>> checksums(trees.size());
    for_each_leaf_block(trees, table, job,
                        [&](RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
                          std::uint64_t sum = 0;
                          for (std::size_t i = 0; i < rows.size; ++i) {
                            const std::size_t row = rows.first + i;
                            if (!bagging.has_weight(row)) continue;
                            if (is_in_bag[tree][row]) {
                              sum += checksum_of_leaf(leaves[i]);
                            } else {
                              use(first + tree, row, leaves[i]);
                            }
                          }
                          checksums[tree].fetch_add(sum, std::memory_order_relaxed);
                        });
    job.for_each(trees.size(), n_workers, [&](std::size_t tree, std::size_t) {
      check_training_leaves(trees[tree]->compact(), checksums[tree]);
    });
  }
}

}  // namespace detail

/// As `Forest::predict_values`, with NaN for a row that no tree left out or that has no weight.
inline std::vector<double> out_of_bag_values(const Forest& forest, const TableView& X,
                                             const Bagging& bagging,
                                             const Execution& execution = {}) {
  const std::size_t width = forest.shape().n_values;
  std::vector<double> values(X.n_rows() * width);
  std::vector<std::uint32_t> n_trees(X.n_rows());
  detail::Job job(execution);
  detail::for_each_out_of_bag(
      forest, X, bagging, job, [&](std::size_t tree, std::size_t row, detail::LeafIndex leaf) {
        forest.trees()[tree]->compact().leaf_values.add_to(leaf, &values[row * width]);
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
