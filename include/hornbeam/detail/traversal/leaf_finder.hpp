// Sends a block of rows down one tree after another.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/traversal/convoy.hpp"
#include "hornbeam/detail/traversal/sparse_walk.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// One thread's means of finding leaves. A sparse table must be compressed by rows.
class LeafFinder {
 public:
  explicit LeafFinder(const TableView& table) : table_(&table) {}

  /// Turns to `n_rows` rows from `first_row` on, which `n_trees` will be asked about.
  void select(std::size_t first_row, std::size_t n_rows, std::size_t n_trees) {
    constexpr std::size_t kFeaturesLoadedPerWalk = 128;
    constexpr std::size_t kFeaturesClearedPerWalk = 1024;
    first_row_ = first_row;
    n_rows_ = n_rows;
    const std::size_t n_features = table_->n_features();
    suits_convoy_ = table_->dense() != nullptr && n_rows >= Convoy::kFile / 2 &&
                    n_features <= std::min(kFeaturesLoadedPerWalk * n_trees, Convoy::kMostFeatures);
    suits_sets_ =
        table_->sparse() != nullptr && n_features / kFeaturesClearedPerWalk <= n_rows * n_trees;
    is_loaded_ = false;
  }

  /// The leaves of the selected rows, valid until the next call.
  std::span<const NodeId> find(const Tree& tree) {
    constexpr std::size_t kMostOrders = 64;
    NodeId* leaves = leaves_.take(n_rows_ + Convoy::kFile);
    // A convoy applies all of a tree's level orders to each row, however few of them the row meets.
    if (suits_convoy_ && tree.orders().size() <= kMostOrders) {
      if (!is_loaded_ || !convoy_.has_room_for(tree)) {
        convoy_.load(*table_->dense(), first_row_, n_rows_, tree.orders().size());
      }
      is_loaded_ = true;
      convoy_.walk(tree, leaves);
    } else if (suits_sets_) {
      for (std::size_t first = 0; first < n_rows_; first += SparseWalk::kMostRows) {
        sparse_.walk(tree, *table_->sparse(), first_row_ + first,
                     {leaves + first, std::min(SparseWalk::kMostRows, n_rows_ - first)});
      }
    } else {
      for (std::size_t i = 0; i < n_rows_; ++i) {
        leaves[i] = tree.find_leaf([&](std::size_t j) { return (*table_)(first_row_ + i, j); });
      }
    }
    return {leaves, n_rows_};
  }

 private:
  const TableView* table_;
  std::size_t first_row_ = 0;
  std::size_t n_rows_ = 0;
  bool suits_convoy_ = false;
  bool suits_sets_ = false;
  bool is_loaded_ = false;
  Convoy convoy_;
  Scratch<NodeId> leaves_;
  SparseWalk sparse_;
};

}  // namespace hornbeam::detail
