// Leaves that each hold a list, such as their training rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/detail/model/split.hpp"

namespace hornbeam::detail {

/// The lists of one tree, leaf after leaf.
template <class Item>
class LeafLists {
 public:
  LeafLists() = default;

  /// Puts `item_of(i)` in the list of `leaves[i]`. A list holds its items by descending i.
  template <class ItemOf>
  LeafLists(std::size_t n_leaves, std::span<const LeafIndex> leaves, const ItemOf& item_of)
      : starts_(n_leaves + 1), items_(leaves.size()) {
    for (const LeafIndex leaf : leaves) ++starts_[leaf];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::uint32_t i = 0; i < leaves.size(); ++i) items_[--starts_[leaves[i]]] = item_of(i);
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  std::span<const Item> operator[](LeafIndex leaf) const {
    return std::span(items_).subspan(starts_[leaf], starts_[leaf + 1] - starts_[leaf]);
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<Item> items_;
};

}  // namespace hornbeam::detail
