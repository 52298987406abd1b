// Sends a whole table down many trees, in parallel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/detail/traversal/leaf_finder.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

using SharedTree = std::shared_ptr<const Tree>;

/// The leaves that consecutive rows reach in one tree.
struct LeafBlock {
  std::size_t tree;
  std::size_t first_row;
  std::span<const NodeId> leaves;
};

inline void check_features(const Shape& shape, std::size_t n_features) {
  require(n_features == shape.n_features, "X has ", n_features,
          " features, but the model was fitted on ", shape.n_features);
}

/// Each block pulls every tree through the cache, and each tree the block. So small trees get
/// blocks that stay in the cache, and large ones as few blocks as memory allows.
inline std::size_t rows_per_block(const Tree& tree, const TableView& X) {
  constexpr std::size_t kMostNodesOfSmallTree = 24'000;
  constexpr std::size_t kMostRows = 32'768;
  if (X.sparse() != nullptr) return kMostRows / 32;
  const std::size_t bytes = tree.n_nodes() <= kMostNodesOfSmallTree ? 384 << 10 : 8 << 20;
  return std::clamp<std::size_t>(bytes / (sizeof(OrderKey) * X.n_features()), 32, kMostRows);
}

/// Calls `use(LeafBlock)` until each row has met each tree. A row belongs to one thread and meets
/// the trees in order, so sums over them do not depend on the number of threads.
template <class Use>
void for_each_leaf_block(std::span<const SharedTree> trees, const TableView& X, Job& job,
                         const Use& use) {
  constexpr double kNanosecondsPerWalk = 25;

  check_features(trees.front()->shape(), X.n_features());
  const TableView table = X.by(Compressed::kRows);
  const std::size_t n_rows = table.n_rows();
  const std::size_t n_workers =
      job.workers_for(n_rows, kNanosecondsPerWalk * static_cast<double>(n_rows * trees.size()));
  const std::size_t rows_per_round = rows_per_block(*trees.front(), table) * n_workers;
  const std::size_t n_rounds = (n_rows + rows_per_round - 1) / rows_per_round;
  const std::size_t n_blocks = n_rounds * n_workers;

  std::vector<LeafFinder> finders(n_workers, LeafFinder(table));
  job.for_each(n_blocks, n_workers, [&](std::size_t block, std::size_t worker) {
    const std::size_t first_row = n_rows * block / n_blocks;
    const std::size_t size = (n_rows * (block + 1) / n_blocks) - first_row;
    finders[worker].select(first_row, size, trees.size());
    for (std::size_t tree = 0; tree < trees.size(); ++tree) {
      use(LeafBlock{tree, first_row, finders[worker].find(*trees[tree])});
      // Reading the clock after every tree would show in short walks.
      if (size * trees[tree]->depth() > 4096 || tree % 64 == 63) job.checkpoint();
    }
  });
}

}  // namespace hornbeam::detail
