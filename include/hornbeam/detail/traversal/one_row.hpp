// Sends one row down many trees, without allocating.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/traversal/split_walk.hpp"
#include "hornbeam/detail/traversal/staged_rows.hpp"
#include "hornbeam/detail/traversal/tile_step.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// One walk is a chain of cache misses, each waiting for the last. So this many trees take one step
/// each in turn, and a tree's next step is on its way from memory while the others move.
inline constexpr std::size_t kTreesInterleaved = 128;

#ifdef HORNBEAM_X86_DISPATCH
/// `staged` holds the only row of `X`. Returns false if a tree has no tiles, or has categories.
template <class Step, Handling kHandling>
[[HORNBEAM_AVX2]] bool walk_staged_row(std::span<const SharedTree> trees, const float* staged,
                                       const MatrixView& X, LeafIndex* leaves) {
  // NOLINTBEGIN(*-member-init)
  std::array<const std::int32_t*, kTreesInterleaved> words;
  std::array<const std::int32_t*, kTreesInterleaved + 1> tiles;
  std::array<std::uint32_t, kTreesInterleaved + 1> walking;
  std::array<typename Step::TiedWalk, kTreesInterleaved> tied_walks;
  // NOLINTEND(*-member-init)
  const auto splits_of = [trees](std::size_t i) -> auto& { return trees[i]->compact().splits; };
  std::size_t n_walking = 0;
  const auto move = [&](std::uint32_t tree, Link link) {
    leaves[tree] = leaf_of(link);
    const std::int32_t* tile = tiles[n_walking] = words[tree] + std::max(link, 0);
    Step::prefetch(tile);
    walking[n_walking] = tree;
    n_walking += is_leaf(link) ? 0 : 1;
  };
  for (std::uint32_t tree = 0; tree < trees.size(); ++tree) {
    const Tiles* own = splits_of(tree).tiles();
    if (own == nullptr || !splits_of(tree).orders().empty()) return false;
    words[tree] = own->words.data();
    move(tree, own->root);
  }
  while (n_walking > 0) {
    std::size_t n_tied = 0;
    for (std::size_t i = 0, end = std::exchange(n_walking, 0); i < end; ++i) {
      const std::int32_t* tile = tiles[i];
      const typename Step::Comparisons compared = Step::template compare<kHandling>(tile, staged);
      const std::size_t exit = Step::exit(tile, compared.rights);
      if (Step::meets_tie(tile, exit, compared.ties)) [[unlikely]] {
        tied_walks[n_tied++] = Step::defer(tile, exit, compared, splits_of(walking[i]), walking[i]);
      } else {
        move(walking[i], Step::link_at(tile, exit));
      }
    }
    for (const auto& tied : std::span(tied_walks).first(n_tied)) {
      move(static_cast<std::uint32_t>(tied.walk), Step::resolve(tied, splits_of(tied.walk), X, 0));
    }
  }
  return true;
}

template <FeatureValue T>
bool walk_row_by_tiles(std::span<const SharedTree> trees, std::span<const T> row,
                       LeafIndex* leaves) {
  alignas(32) std::array<float, 1024> staged;  // NOLINT(*-member-init)
  if (row.size() > staged.size() || instruction_set() < InstructionSet::kAvx2) return false;
  std::fill_n(staged.begin(), kMostNarrowInputs, 0.0F);
  const bool is_rounded = vectorized([row, to = staged.data()] {
    return stage_numbers(row.data(), 1, row.size(), to).is_rounded;
  });
  return with_tile_step(row.size(), [&]<class Step>(Step) {
    const auto walk = is_rounded ? walk_staged_row<Step, Handling::kMissingAndTies>
                                 : walk_staged_row<Step, Handling::kMissing>;
    return walk(trees, staged.data(), MatrixView(row.data(), 1, row.size()), leaves);
  });
}
#else
bool walk_row_by_tiles(const auto&... /*unused*/) { return false; }
#endif

/// Adds the value of the row's leaf in each tree, in order.
template <FeatureValue T>
void add_values_of_row(std::span<const SharedTree> trees, std::span<const T> row, double* sums) {
  std::array<LeafIndex, kTreesInterleaved> leaves;  // NOLINT(*-member-init)
  for (std::size_t first = 0; first < trees.size(); first += kTreesInterleaved) {
    const std::size_t size = std::min(kTreesInterleaved, trees.size() - first);
    const auto tree = [&](std::size_t i) -> auto& { return trees[first + i]->compact(); };
    if (!walk_row_by_tiles(trees.subspan(first, size), row, leaves.data())) {
      walk_splits<1>(
          std::span(leaves).first(size), [&](std::size_t i) { return tree(i).splits.root(); },
          [&](std::size_t i, Link at) {
            const Link to = tree(i).splits.next(at, [row](std::size_t j) { return row[j]; });
            __builtin_prefetch(&tree(i).splits[std::max(to, 0)]);
            return to;
          });
    }
    for (std::size_t i = 0; i < size; ++i) tree(i).leaf_values.prefetch(leaves[i]);
    for (std::size_t i = 0; i < size; ++i) tree(i).leaf_values.add_to(leaves[i], sums);
  }
}

}  // namespace hornbeam::detail
