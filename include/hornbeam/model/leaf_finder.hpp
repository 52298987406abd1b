// Sends many rows down one tree.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/model/tree.hpp"
#include "hornbeam/support/scratch.hpp"

namespace hornbeam {

/// One thread's means of finding leaves. A sparse table must be compressed by rows.
class LeafFinder {
 public:
  explicit LeafFinder(const TableView& table) : table_(&table) {}

  /// The leaves of `n_rows` rows from `first_row` on, valid until the next call.
  std::span<const NodeId> find(const Tree& tree, std::size_t first_row, std::size_t n_rows) {
    NodeId* leaves = leaves_.take(n_rows);
    if (tree.n_nodes() == 1) {
      std::fill_n(leaves, n_rows, 0);
    } else if (const MatrixView* dense = table_->dense()) {
      dense->with_values([&](const auto* values) {
        walk_dense(tree, *dense, values + dense->offset(first_row, 0), n_rows);
      });
    } else {
      walk_sparse(tree, first_row, n_rows);
    }
    return {leaves, n_rows};
  }

 private:
  struct Traveller {
    std::uint32_t row;
    Branch::Link at;
  };

  template <class T>
  void walk_dense(const Tree& tree, MatrixView layout, const T* values, std::size_t n_rows) {
    if (tree.orders().empty()) {
      walk_by_level(n_rows, [=, branches = tree.branches().data()](Traveller traveller) {
        const Branch& branch = branches[traveller.at];
        return branch.follow(values[layout.offset(traveller.row, branch.input)]);
      });
    } else {
      walk_by_level(n_rows, [=, &tree](Traveller traveller) {
        return tree.step(traveller.at, [&](std::size_t feature) {
          return values[layout.offset(traveller.row, feature)];
        });
      });
    }
  }

  // All rows take one step before any takes the next. Their loads overlap, no branch depends on the
  // data, and a row that has arrived drops out at once.
  template <class Step>
  void walk_by_level(std::size_t n_rows, Step step) {
    NodeId* leaves = leaves_.data();
    Traveller* current = travellers_.take(2 * n_rows);
    Traveller* next = current + n_rows;
    for (std::uint32_t row = 0; row < n_rows; ++row) current[row] = {row, 0};
    for (std::size_t n_current = n_rows; n_current > 0; std::swap(current, next)) {
      std::size_t n_next = 0;
      for (const Traveller traveller : std::span(current, n_current)) {
        const Branch::Link at = step(traveller);
        leaves[traveller.row] = static_cast<NodeId>(~at);
        next[n_next] = {traveller.row, at};
        n_next += at >= 0 ? 1 : 0;
      }
      n_current = n_next;
    }
  }

  void walk_sparse(const Tree& tree, std::size_t first_row, std::size_t n_rows) {
    spread_.resize(table_->n_features());
    for (std::size_t row = 0; row < n_rows; ++row) {
      const auto [features, values] = table_->sparse()->line(first_row + row);
      for (std::size_t i = 0; i < features.size(); ++i) {
        spread_[static_cast<std::size_t>(features[i])] = values[i];
      }
      leaves_[row] = leaf_of_spread_row(tree);
      for (const std::int32_t feature : features) spread_[static_cast<std::size_t>(feature)] = 0;
    }
  }

  // Trees of sparse tables are long chains, which zeros follow to the left, where the next branch
  // lies. The processor runs ahead through such a loop, but must wait for each link that it loads.
  [[nodiscard]] NodeId leaf_of_spread_row(const Tree& tree) const {
    const std::span<const double> row = spread_;
    const auto leads_to_next = [row](const Branch& branch) {
      return branch.links[0] >= 0 && branch.input < row.size() &&
             row[branch.input] <= branch.threshold;
    };
    Branch::Link at = tree.root();
    while (at >= 0) {
      while (leads_to_next(tree.branches()[static_cast<std::size_t>(at)])) ++at;
      at = tree.step(at, [row](std::size_t feature) { return row[feature]; });
    }
    return static_cast<NodeId>(~at);
  }

  const TableView* table_;
  Scratch<NodeId> leaves_;
  Scratch<Traveller> travellers_;
  std::vector<double> spread_;  ///< One sparse row with its zeros filled in.
};

}  // namespace hornbeam
