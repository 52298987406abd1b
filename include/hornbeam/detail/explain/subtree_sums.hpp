// Sums over the leaves of subtrees, kept only for the slots that those leaves use.
#include "hornbeam/detail/support/no_contraction.hpp"
#pragma once
#include "hornbeam/detail/support/no_contraction.hpp"

#include <cstddef>
#include <span>
#include <vector>
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
namespace hornbeam::detail {
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
/// A stack of sums, each an array of `Cell` for one slot of the node values. During a walk in
#include "hornbeam/detail/support/no_contraction.hpp"
/// preorder, the sums of each node on the path lie above those of its parent.
#include "hornbeam/detail/support/no_contraction.hpp"
template <class Cell>
#include "hornbeam/detail/support/no_contraction.hpp"
class SubtreeSums {
#include "hornbeam/detail/support/no_contraction.hpp"
 public:
#include "hornbeam/detail/support/no_contraction.hpp"
  /// Empties the stack, for sums of `length` cells.
#include "hornbeam/detail/support/no_contraction.hpp"
  void reset(std::size_t n_slots, std::size_t length) {
#include "hornbeam/detail/support/no_contraction.hpp"
    length_ = length;
#include "hornbeam/detail/support/no_contraction.hpp"
    n_cells_ = 0;
#include "hornbeam/detail/support/no_contraction.hpp"
    free_.clear();
#include "hornbeam/detail/support/no_contraction.hpp"
    entries_.clear();
#include "hornbeam/detail/support/no_contraction.hpp"
    topmost_.assign(n_slots, kNone);
#include "hornbeam/detail/support/no_contraction.hpp"
  }
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
  /// Adds a sum for the caller to fill. It is valid until the next call.
#include "hornbeam/detail/support/no_contraction.hpp"
  Cell* push(std::size_t slot) {
#include "hornbeam/detail/support/no_contraction.hpp"
    if (free_.empty()) {
#include "hornbeam/detail/support/no_contraction.hpp"
      free_.push_back(n_cells_);
#include "hornbeam/detail/support/no_contraction.hpp"
      n_cells_ += length_;
#include "hornbeam/detail/support/no_contraction.hpp"
      if (cells_.size() < n_cells_) cells_.resize(n_cells_);
#include "hornbeam/detail/support/no_contraction.hpp"
    }
#include "hornbeam/detail/support/no_contraction.hpp"
    entries_.push_back({slot, free_.back(), topmost_[slot]});
#include "hornbeam/detail/support/no_contraction.hpp"
    free_.pop_back();
#include "hornbeam/detail/support/no_contraction.hpp"
    topmost_[slot] = entries_.size() - 1;
#include "hornbeam/detail/support/no_contraction.hpp"
    return &cells_[entries_.back().first_cell];
#include "hornbeam/detail/support/no_contraction.hpp"
  }
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
  /// Calls `use(slot, cells)` for the sums from `child` up, and merges them into those that start
#include "hornbeam/detail/support/no_contraction.hpp"
  /// at `parent`.
#include "hornbeam/detail/support/no_contraction.hpp"
  template <class Use>
#include "hornbeam/detail/support/no_contraction.hpp"
  void merge(std::size_t parent, std::size_t child, const Use& use) {
#include "hornbeam/detail/support/no_contraction.hpp"
    std::size_t n_kept = child;
#include "hornbeam/detail/support/no_contraction.hpp"
    for (const Entry entry : std::span(entries_).subspan(child)) {
#include "hornbeam/detail/support/no_contraction.hpp"
      const Cell* sum = &cells_[entry.first_cell];
#include "hornbeam/detail/support/no_contraction.hpp"
      use(entry.slot, sum);
#include "hornbeam/detail/support/no_contraction.hpp"
      if (entry.below == kNone || entry.below < parent) {
#include "hornbeam/detail/support/no_contraction.hpp"
        topmost_[entry.slot] = n_kept;
#include "hornbeam/detail/support/no_contraction.hpp"
        entries_[n_kept++] = entry;
#include "hornbeam/detail/support/no_contraction.hpp"
        continue;
#include "hornbeam/detail/support/no_contraction.hpp"
      }
#include "hornbeam/detail/support/no_contraction.hpp"
      Cell* total = &cells_[entries_[entry.below].first_cell];
#include "hornbeam/detail/support/no_contraction.hpp"
      for (std::size_t i = 0; i < length_; ++i) total[i].lanes += sum[i].lanes;
#include "hornbeam/detail/support/no_contraction.hpp"
      topmost_[entry.slot] = entry.below;
#include "hornbeam/detail/support/no_contraction.hpp"
      free_.push_back(entry.first_cell);
#include "hornbeam/detail/support/no_contraction.hpp"
    }
#include "hornbeam/detail/support/no_contraction.hpp"
    entries_.resize(n_kept);
#include "hornbeam/detail/support/no_contraction.hpp"
  }
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
 private:
#include "hornbeam/detail/support/no_contraction.hpp"
  static constexpr std::size_t kNone = ~std::size_t{0};
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
  struct Entry {
#include "hornbeam/detail/support/no_contraction.hpp"
    std::size_t slot;
#include "hornbeam/detail/support/no_contraction.hpp"
    std::size_t first_cell;
#include "hornbeam/detail/support/no_contraction.hpp"
    std::size_t below;  ///< The next entry down with the same slot.
#include "hornbeam/detail/support/no_contraction.hpp"
  };
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
  std::size_t length_ = 0;
#include "hornbeam/detail/support/no_contraction.hpp"
  std::size_t n_cells_ = 0;
#include "hornbeam/detail/support/no_contraction.hpp"
  std::vector<Cell> cells_;
#include "hornbeam/detail/support/no_contraction.hpp"
  std::vector<std::size_t> free_;
#include "hornbeam/detail/support/no_contraction.hpp"
  std::vector<Entry> entries_;
#include "hornbeam/detail/support/no_contraction.hpp"
  std::vector<std::size_t> topmost_;  ///< By slot.
#include "hornbeam/detail/support/no_contraction.hpp"
};
#include "hornbeam/detail/support/no_contraction.hpp"

#include "hornbeam/detail/support/no_contraction.hpp"
}  // namespace hornbeam::detail
#include "hornbeam/detail/support/no_contraction.hpp"
