// Sends a whole table down many trees, in parallel, and lets a combiner make answers of the leaves.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/detail/traversal/leaf_finder.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Makes a forest's answer of the leaves that rows reach: their mean, their quantiles, or just
/// their numbers. Each thread has its own copy. For a block of rows it gets `add` with each tree in
/// order, so sums do not depend on the number of threads, and then `finish`.
template <class C>
concept Combiner =
    std::copy_constructible<C> &&
    requires(C combiner, RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
      combiner.add(rows, tree, leaves);
      combiner.finish(rows);
    };

/// What a combiner asks of the blocks and costs beside the walks.
struct CombinerCosts {
  std::size_t most_rows = std::numeric_limits<std::size_t>::max();
  double nanoseconds_per_leaf = 0;
};

inline void check_features(const Shape& shape, std::size_t n_features) {
  require(n_features == shape.n_features, "X has ", n_features,
          " features, but the model was fitted on ", shape.n_features);
}

/// Each block pulls every tree through the cache, and each tree the block. So small trees get
/// blocks that stay in the cache, and large ones as few blocks as memory allows.
inline std::size_t rows_per_block(std::span<const SharedTree> trees, const TableView& X) {
  constexpr std::size_t kMostRows = 65'536;
  constexpr std::size_t kBytesInCache = 256 << 10;
  constexpr std::size_t kMostBytes = 8 << 20;
  if (X.sparse() != nullptr) return 1024;
  const std::size_t row_bytes = sizeof(float) * staged_width(most_staged_inputs(trees));
  const std::size_t tree_bytes = 10 * trees.front()->n_nodes();
  const std::size_t bytes = tree_bytes <= kBytesInCache ? kBytesInCache : kMostBytes;
  return std::clamp<std::size_t>(bytes / row_bytes, 32, kMostRows);
}

template <Combiner C>
void combine_leaves(std::span<const SharedTree> trees, const TableView& X, Job& job,
                    const C& combiner, CombinerCosts costs = {}) {
  constexpr double kNanosecondsPerWalk = 12;
  check_features(trees.front()->shape(), X.n_features());
  const TableView table = X.by(Compressed::kRows);
  const std::size_t n_rows = table.n_rows();
  const std::size_t n_workers =
      job.workers_for(n_rows, (kNanosecondsPerWalk + costs.nanoseconds_per_leaf) *
                                  static_cast<double>(n_rows * trees.size()));
  const std::size_t most_rows = std::min(rows_per_block(trees, table), costs.most_rows);

  std::vector<LeafFinder> finders(n_workers, LeafFinder(table, trees));
  std::vector<C> combiners(n_workers, combiner);
  for_each_row_block(job, n_rows, most_rows, n_workers, [&](RowRange rows, std::size_t worker) {
    finders[worker].select(rows.first, rows.size);
    for (std::size_t tree = 0; tree < trees.size(); ++tree) {
      combiners[worker].add(rows, tree, finders[worker].find(tree));
      // Reading the clock after every tree would show in short walks.
      if (rows.size * trees[tree]->depth() > 16'384 || tree % 64 == 63) job.checkpoint();
    }
    combiners[worker].finish(rows);
  });
}

/// Calls `use(rows, tree, leaves)` until each row has met each tree.
template <class Use>
void for_each_leaf_block(std::span<const SharedTree> trees, const TableView& X, Job& job,
                         const Use& use) {
  struct Forwarder {
    const Use& add;
    static void finish(RowRange /*rows*/) {}
  };
  combine_leaves(trees, X, job, Forwarder{use});
}

}  // namespace hornbeam::detail
