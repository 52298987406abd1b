// Sends a block of rows down one tree after another, by the walk that suits them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/traversal/sparse_walk.hpp"
#include "hornbeam/detail/traversal/split_walk.hpp"
#include "hornbeam/detail/traversal/staged_rows.hpp"
#include "hornbeam/detail/traversal/tile_walk.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// The most inputs that any of some trees stages for a row.
inline std::size_t most_staged_inputs(std::span<const SharedTree> trees) {
  std::size_t most = trees.front()->shape().n_features;
  for (const SharedTree& tree : trees) {
    const Splits& splits = tree->compact().splits;
    if (splits.orders().size() <= Splits::kMostStagedOrders)
      most = std::max(most, splits.n_inputs());
  }
  return most;
}

/// One thread's means of finding leaves. A sparse table must be compressed by rows.
class LeafFinder {
 public:
  LeafFinder(const TableView& table, std::span<const SharedTree> trees)
      : table_(&table), trees_(trees), n_inputs_(most_staged_inputs(trees)) {}

  /// Turns to `n_rows` rows from `first_row` on.
  void select(std::size_t first_row, std::size_t n_rows) {
    first_row_ = first_row;
    n_rows_ = n_rows;
    has_floats_ = has_doubles_ = false;
  }

  /// The leaves of the selected rows in one of the trees, valid until the next call.
  std::span<const LeafIndex> find(std::size_t tree) {
    // What a walk costs, in features that could be staged or cleared meanwhile.
    constexpr std::size_t kStagedPerWalk = 128;
    constexpr std::size_t kClearedPerWalk = 1024;
    const std::span<LeafIndex> leaves(leaves_.take(n_rows_), n_rows_);
    const Splits& splits = trees_[tree]->compact().splits;
    const std::size_t n_features = table_->n_features();
    if (splits.size() == 0) {
      std::ranges::fill(leaves, 0);
    } else if (table_->sparse() != nullptr) {
      const bool suits_sets = n_features / kClearedPerWalk <= n_rows_ * trees_.size();
      suits_sets ? walk_in_sets(splits, leaves) : walk_in_place(splits, *table_->sparse(), leaves);
    } else if (n_features > kStagedPerWalk * trees_.size() || splits.n_inputs() > n_inputs_) {
      walk_in_place(splits, *table_->dense(), leaves);
    } else if (!walk_tiles(tree, leaves)) {
      walk_staged(splits, leaves);
    }
    return leaves;
  }

 private:
  void walk_in_sets(const Splits& splits, std::span<LeafIndex> leaves) {
    for (std::size_t first = 0; first < n_rows_; first += SparseWalk::kMostRows) {
      sparse_.walk(splits, *table_->sparse(), first_row_ + first,
                   leaves.subspan(first, std::min(SparseWalk::kMostRows, n_rows_ - first)));
    }
  }

  template <class View>
  void walk_in_place(const Splits& splits, const View& X, std::span<LeafIndex> leaves) const {
    walk_splits<1>(
        leaves, [](std::size_t) { return 0; },
        [&](std::size_t row, Link at) {
          return splits.next(at, [&](std::size_t feature) { return X(first_row_ + row, feature); });
        });
  }

  void walk_staged(const Splits& splits, std::span<LeafIndex> leaves) {
    if (!std::exchange(has_doubles_, true)) {
      doubles_.load(*table_->dense(), first_row_, n_rows_, n_inputs_);
    }
    const auto walk = [&](const auto& sends_right) {
      walk_splits<4>(
          leaves, [](std::size_t) { return 0; },
          [&sends_right, all = splits.all().data(), values = doubles_.data(),
           width = doubles_.width()](std::size_t row, Link at) {
            const Split& split = all[static_cast<std::uint32_t>(at)];
            return split
                .children[sends_right(split, values[(row * width) + split.input()]) ? 1 : 0];
          });
    };
    if (doubles_.place_levels(splits.orders()).has_missing) {
      walk([](const Split& split, double value) { return split.sends_right(value); });
    } else {
      walk([](const Split& split, double value) { return value > split.threshold(); });
    }
  }

  /// Returns false if the tree has no tiles that may be used.
  bool walk_tiles([[maybe_unused]] std::size_t tree, [[maybe_unused]] std::span<LeafIndex> leaves) {
#ifdef HORNBEAM_X86_DISPATCH
    const CompactTree& own = trees_[tree]->compact();
    if (own.splits.tiles() == nullptr || instruction_set() < InstructionSet::kAvx2) return false;
    if (!std::exchange(has_floats_, true)) {
      floats_.load(*table_->dense(), first_row_, n_rows_, n_inputs_);
    }
    const SpecialValues special = floats_.place_levels(own.splits.orders());
    const TileRows rows{floats_.data(), floats_.width(), table_->dense(), first_row_};

    // A row meets about four tiles, and four rows move with each call.
    const Tiles* next = trees_[(tree + 1) % trees_.size()]->compact().splits.tiles();
    const ReadAhead tiles(
        std::as_bytes(std::span((next != nullptr ? next : own.splits.tiles())->words)),
        2 * n_rows_);
    const ReadAhead values(own.leaf_values.bytes(), n_rows_);
    with_tile_step(own.splits.n_inputs(), [&]<class Step>(Step) {
      if (special.is_rounded) {
        TileWalk<Step, Handling::kMissingAndTies>(own.splits, rows, tiles, values).run(leaves);
      } else if (special.has_missing) {
        TileWalk<Step, Handling::kMissing>(own.splits, rows, tiles, values).run(leaves);
      } else {
        TileWalk<Step, Handling::kNone>(own.splits, rows, tiles, values).run(leaves);
      }
    });
    return true;
#else
    return false;
#endif
  }

  const TableView* table_;
  std::span<const SharedTree> trees_;
  std::size_t n_inputs_;
  std::size_t first_row_ = 0;
  std::size_t n_rows_ = 0;
  bool has_floats_ = false;
  bool has_doubles_ = false;
  StagedRows<float> floats_;
  StagedRows<double> doubles_;
  SparseWalk sparse_;
  Scratch<LeafIndex> leaves_;
};

}  // namespace hornbeam::detail
