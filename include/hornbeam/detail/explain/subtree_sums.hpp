// Sums over the leaves of subtrees, kept only for the slots that those leaves use.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/detail/support/no_contraction.hpp"

namespace hornbeam::detail {

/// A stack of sums, each an array of `Cell` for one slot of the node values. During a walk in
/// preorder, the sums of each node on the path lie above those of its parent.
template <class Cell>
class SubtreeSums {
 public:
  /// Empties the stack, for sums of `length` cells.
  void reset(std::size_t n_slots, std::size_t length) {
    length_ = length;
    n_cells_ = 0;
    free_.clear();
    entries_.clear();
    topmost_.assign(n_slots, kNone);
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  /// Adds a sum for the caller to fill. It is valid until the next call.
  Cell* push(std::size_t slot) {
    if (free_.empty()) {
      free_.push_back(n_cells_);
      n_cells_ += length_;
      if (cells_.size() < n_cells_) cells_.resize(n_cells_);
    }
    entries_.push_back({slot, free_.back(), topmost_[slot]});
    free_.pop_back();
    topmost_[slot] = entries_.size() - 1;
    return &cells_[entries_.back().first_cell];
  }

  /// Calls `use(slot, cells)` for the sums from `child` up, and merges them into those that start
  /// at `parent`.
  template <class Use>
  void merge(std::size_t parent, std::size_t child, const Use& use) {
    std::size_t n_kept = child;
    for (const Entry entry : std::span(entries_).subspan(child)) {
      const Cell* sum = &cells_[entry.first_cell];
      use(entry.slot, sum);
      if (entry.below == kNone || entry.below < parent) {
        topmost_[entry.slot] = n_kept;
        entries_[n_kept++] = entry;
        continue;
      }
      Cell* total = &cells_[entries_[entry.below].first_cell];
      for (std::size_t i = 0; i < length_; ++i) total[i].lanes += sum[i].lanes;
      topmost_[entry.slot] = entry.below;
      free_.push_back(entry.first_cell);
    }
    entries_.resize(n_kept);
  }

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};

  struct Entry {
    std::size_t slot;
    std::size_t first_cell;
    std::size_t below;  ///< The next entry down with the same slot.
  };

  std::size_t length_ = 0;
  std::size_t n_cells_ = 0;
  std::vector<Cell> cells_;
  std::vector<std::size_t> free_;
  std::vector<Entry> entries_;
  std::vector<std::size_t> topmost_;  ///< By slot.
};

}  // namespace hornbeam::detail
