// Sends a block of rows down one tree after another.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/model/convoy.hpp"
#include "hornbeam/model/tree.hpp"
#include "hornbeam/support/scratch.hpp"

namespace hornbeam {

/// One thread's means of finding leaves. A sparse table must be compressed by rows.
class LeafFinder {
 public:
  explicit LeafFinder(const TableView& table) : table_(&table) {}

  /// Turns to `n_rows` rows from `first_row` on, which `n_trees` will be asked about.
  void select(std::size_t first_row, std::size_t n_rows, std::size_t n_trees) {
    constexpr std::size_t kFeaturesLoadedPerWalk = 128;
    first_row_ = first_row;
    n_rows_ = n_rows;
    const std::size_t n_features = table_->n_features();
    suits_convoy_ = table_->dense() != nullptr && n_rows >= Convoy::kFile / 2 &&
                    n_features <= std::min(kFeaturesLoadedPerWalk * n_trees, Convoy::kMostFeatures);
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
    } else if (const MatrixView* dense = table_->dense()) {
      for (std::size_t i = 0; i < n_rows_; ++i) {
        leaves[i] = tree.find_leaf([&](std::size_t j) { return (*dense)(first_row_ + i, j); });
      }
    } else {
      for (std::size_t i = 0; i < n_rows_; ++i) leaves[i] = walk_sparse(tree, first_row_ + i);
    }
    return {leaves, n_rows_};
  }

 private:
  NodeId walk_sparse(const Tree& tree, std::size_t row) {
    constexpr OrderKey kZero = order_key(0);
    spread_.resize(table_->n_features(), kZero);
    const auto [features, values] = table_->sparse()->line(row);
    for (std::size_t i = 0; i < features.size(); ++i) {
      spread_[static_cast<std::size_t>(features[i])] = order_key(values[i]);
    }
    const NodeId leaf = leaf_of_spread_row(tree);
    for (const std::int32_t feature : features) spread_[static_cast<std::size_t>(feature)] = kZero;
    return leaf;
  }

  // Trees of sparse tables are long chains, which zeros follow to the left, into the next pair of
  // steps. The processor runs ahead through such a loop, but must wait for each link that it loads.
  [[nodiscard]] NodeId leaf_of_spread_row(const Tree& tree) const {
    const std::span<const OrderKey> row = spread_;
    const std::span<const Step> steps = tree.steps();
    const auto stays_on_chain = [=](StepIndex at) {
      return steps[at].input < row.size() && steps[at].follow(row[steps[at].input]) == at + 2;
    };
    StepIndex at = 0;
    while (!steps[at].is_leaf()) {
      at = tree.next(at, [row](std::size_t feature) { return value_of_key(row[feature]); });
      while (stays_on_chain(at)) at += 2;
    }
    return steps[at].leaf_id();
  }

  const TableView* table_;
  std::size_t first_row_ = 0;
  std::size_t n_rows_ = 0;
  bool suits_convoy_ = false;
  bool is_loaded_ = false;
  Convoy convoy_;
  Scratch<NodeId> leaves_;
  std::vector<OrderKey> spread_;  ///< One sparse row with its zeros filled in.
};

}  // namespace hornbeam
