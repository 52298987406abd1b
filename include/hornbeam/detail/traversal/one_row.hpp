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
inline constexpr std::size_t kTreesAbreast = 128;

#ifdef HORNBEAM_X86_DISPATCH
/// For trees that have tiles and no categories. `staged` holds the only row of `X`.
template <class Step>
[[HORNBEAM_AVX2]] void walk_row_by_tiles(std::span<const SharedTree> trees, const float* staged,
                                         bool is_rounded, const MatrixView& X, LeafIndex* leaves) {
  // NOLINTBEGIN(*-member-init)
  std::array<const std::int32_t*, kTreesAbreast> words;
  std::array<const std::int32_t*, kTreesAbreast + 1> tiles;
  std::array<std::uint32_t, kTreesAbreast + 1> walking;
  std::array<typename Step::Doubt, kTreesAbreast> doubts;
  // NOLINTEND(*-member-init)
  std::size_t n_walking = 0;
  const auto move = [&](std::uint32_t tree, Link link) {
    leaves[tree] = leaf_of(link);
    const std::int32_t* tile = tiles[n_walking] = words[tree] + std::max(link, 0);
    __builtin_prefetch(tile);
    walking[n_walking] = tree;
    n_walking += is_leaf(link) ? 0 : 1;
  };
  for (std::uint32_t tree = 0; tree < trees.size(); ++tree) {
    const Tiles& own = *trees[tree]->compact().splits.tiles();
    words[tree] = own.words.data();
    move(tree, own.root);
  }
  const auto splits_of = [trees](std::size_t tree) -> const Splits& {
    return trees[tree]->compact().splits;
  };
  while (n_walking > 0) {
    std::size_t n_doubts = 0;
    for (std::size_t i = 0, end = std::exchange(n_walking, 0); i < end; ++i) {
      const std::int32_t* tile = tiles[i];
      const typename Step::Answers answers =
          Step::template ask<Care::kMissingAndTies>(tile, staged);
      const std::size_t exit = Step::exit(tile, answers.rights);
      if (is_rounded && Step::is_in_doubt(tile, exit, answers.ties)) [[unlikely]] {
        doubts[n_doubts++] = Step::doubt(tile, exit, answers, splits_of(walking[i]), walking[i]);
      } else {
        move(walking[i], Step::link_at(tile, exit));
      }
    }
    for (const auto& doubt : std::span(doubts).first(n_doubts)) {
      move(static_cast<std::uint32_t>(doubt.walk),
           Step::settle(doubt, splits_of(doubt.walk), X, 0));
    }
  }
}
#endif

/// Whether `for_each_leaf_of_row` can take these trees by their tiles.
inline bool have_tiles_for_one_row(std::span<const SharedTree> trees) {
  return std::ranges::all_of(trees, [](const SharedTree& tree) {
    const Splits& splits = tree->compact().splits;
    return splits.tiles() != nullptr && splits.orders().empty();
  });
}

/// Calls `use(tree, leaf)` for each tree in order. `are_tiled` if all have tiles for one row.
template <FeatureValue T, class Use>
void for_each_leaf_of_row(std::span<const SharedTree> trees, [[maybe_unused]] bool are_tiled,
                          std::span<const T> row, const Use& use) {
  std::array<LeafIndex, kTreesAbreast> leaves;  // NOLINT(*-member-init)
  const auto for_each_group = [&](const auto& walk) {
    for (std::size_t first = 0; first < trees.size(); first += kTreesAbreast) {
      const auto group = trees.subspan(first, std::min(kTreesAbreast, trees.size() - first));
      walk(group);
      for (std::size_t i = 0; i < group.size(); ++i) use(*group[i], leaves[i]);
    }
  };

#ifdef HORNBEAM_X86_DISPATCH
  constexpr std::size_t kMostStaged = 1024;
  if (are_tiled && row.size() <= kMostStaged && instruction_set() >= InstructionSet::kAvx2) {
    alignas(32) std::array<float, kMostStaged> staged;  // NOLINT(*-member-init)
    std::fill_n(staged.begin(), kMostNarrowInputs, 0.0F);
    const bool is_rounded = vectorized([row, to = staged.data()] {
      return stage_numbers(row.data(), 1, row.size(), to).is_rounded;
    });
    const MatrixView X(row.data(), 1, row.size());
    return for_each_group([&](std::span<const SharedTree> group) {
      with_tile_step(row.size(), [&]<class Step>(Step) {
        walk_row_by_tiles<Step>(group, staged.data(), is_rounded, X, leaves.data());
      });
    });
  }
#endif
  for_each_group([&](std::span<const SharedTree> group) {
    walk_splits<1>(
        std::span(leaves).first(group.size()),
        [&](std::size_t tree) { return group[tree]->compact().splits.root(); },
        [&](std::size_t tree, Link at) {
          const Splits& splits = group[tree]->compact().splits;
          const Link to = splits.next(at, [row](std::size_t feature) { return row[feature]; });
          __builtin_prefetch(&splits[std::max(to, 0)]);
          return to;
        });
  });
}

}  // namespace hornbeam::detail
