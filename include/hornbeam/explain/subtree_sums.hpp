// Sums over the leaves of subtrees, kept only for the slots that those leaves use.
#include "hornbeam/support/no_contraction.hpp"
#pragma once
#include "hornbeam/support/no_contraction.hpp"

#include <cstddef>
#include <span>
#include <vector>
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
namespace hornbeam::detail {
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
/// A stack of sums, each an array of `Cell` for one slot of the node values. During a walk in
#include "hornbeam/support/no_contraction.hpp"
/// preorder, the sums of each node on the path lie above those of its parent.
#include "hornbeam/support/no_contraction.hpp"
template <class Cell>
#include "hornbeam/support/no_contraction.hpp"
class SubtreeSums {
#include "hornbeam/support/no_contraction.hpp"
 public:
#include "hornbeam/support/no_contraction.hpp"
  /// Empties the stack, for sums of `length` cells.
#include "hornbeam/support/no_contraction.hpp"
  void reset(std::size_t n_slots, std::size_t length) {
#include "hornbeam/support/no_contraction.hpp"
    length_ = length;
#include "hornbeam/support/no_contraction.hpp"
    n_cells_ = 0;
#include "hornbeam/support/no_contraction.hpp"
    free_.clear();
#include "hornbeam/support/no_contraction.hpp"
    entries_.clear();
#include "hornbeam/support/no_contraction.hpp"
    topmost_.assign(n_slots, kNone);
#include "hornbeam/support/no_contraction.hpp"
  }
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
  /// Adds a sum for the caller to fill. It is valid until the next call.
#include "hornbeam/support/no_contraction.hpp"
  Cell* push(std::size_t slot) {
#include "hornbeam/support/no_contraction.hpp"
    if (free_.empty()) {
#include "hornbeam/support/no_contraction.hpp"
      free_.push_back(n_cells_);
#include "hornbeam/support/no_contraction.hpp"
      n_cells_ += length_;
#include "hornbeam/support/no_contraction.hpp"
      if (cells_.size() < n_cells_) cells_.resize(n_cells_);
#include "hornbeam/support/no_contraction.hpp"
    }
#include "hornbeam/support/no_contraction.hpp"
    entries_.push_back({slot, free_.back(), topmost_[slot]});
#include "hornbeam/support/no_contraction.hpp"
    free_.pop_back();
#include "hornbeam/support/no_contraction.hpp"
    topmost_[slot] = entries_.size() - 1;
#include "hornbeam/support/no_contraction.hpp"
    return &cells_[entries_.back().first_cell];
#include "hornbeam/support/no_contraction.hpp"
  }
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
  /// Calls `use(slot, cells)` for the sums from `child` up, and merges them into those that start
#include "hornbeam/support/no_contraction.hpp"
  /// at `parent`.
#include "hornbeam/support/no_contraction.hpp"
  template <class Use>
#include "hornbeam/support/no_contraction.hpp"
  void merge(std::size_t parent, std::size_t child, const Use& use) {
#include "hornbeam/support/no_contraction.hpp"
    std::size_t n_kept = child;
#include "hornbeam/support/no_contraction.hpp"
    for (const Entry entry : std::span(entries_).subspan(child)) {
#include "hornbeam/support/no_contraction.hpp"
      const Cell* sum = &cells_[entry.first_cell];
#include "hornbeam/support/no_contraction.hpp"
      use(entry.slot, sum);
#include "hornbeam/support/no_contraction.hpp"
      if (entry.below == kNone || entry.below < parent) {
#include "hornbeam/support/no_contraction.hpp"
        topmost_[entry.slot] = n_kept;
#include "hornbeam/support/no_contraction.hpp"
        entries_[n_kept++] = entry;
#include "hornbeam/support/no_contraction.hpp"
        continue;
#include "hornbeam/support/no_contraction.hpp"
      }
#include "hornbeam/support/no_contraction.hpp"
      Cell* total = &cells_[entries_[entry.below].first_cell];
#include "hornbeam/support/no_contraction.hpp"
      for (std::size_t i = 0; i < length_; ++i) total[i].lanes += sum[i].lanes;
#include "hornbeam/support/no_contraction.hpp"
      topmost_[entry.slot] = entry.below;
#include "hornbeam/support/no_contraction.hpp"
      free_.push_back(entry.first_cell);
#include "hornbeam/support/no_contraction.hpp"
    }
#include "hornbeam/support/no_contraction.hpp"
    entries_.resize(n_kept);
#include "hornbeam/support/no_contraction.hpp"
  }
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
 private:
#include "hornbeam/support/no_contraction.hpp"
  static constexpr std::size_t kNone = ~std::size_t{0};
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
  struct Entry {
#include "hornbeam/support/no_contraction.hpp"
    std::size_t slot;
#include "hornbeam/support/no_contraction.hpp"
    std::size_t first_cell;
#include "hornbeam/support/no_contraction.hpp"
    std::size_t below;  ///< The next entry down with the same slot.
#include "hornbeam/support/no_contraction.hpp"
  };
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
  std::size_t length_ = 0;
#include "hornbeam/support/no_contraction.hpp"
  std::size_t n_cells_ = 0;
#include "hornbeam/support/no_contraction.hpp"
  std::vector<Cell> cells_;
#include "hornbeam/support/no_contraction.hpp"
  std::vector<std::size_t> free_;
#include "hornbeam/support/no_contraction.hpp"
  std::vector<Entry> entries_;
#include "hornbeam/support/no_contraction.hpp"
  std::vector<std::size_t> topmost_;  ///< By slot.
#include "hornbeam/support/no_contraction.hpp"
};
#include "hornbeam/support/no_contraction.hpp"

#include "hornbeam/support/no_contraction.hpp"
}  // namespace hornbeam::detail
#include "hornbeam/support/no_contraction.hpp"
