// A stable sort of indices that is compiled once, whatever their keys.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>
#include <vector>

namespace hornbeam::detail {

/// Orders by `first`, and then by `second`.
struct RealKey {
  double first;
  double second = 0;
};

struct KeyedIndex {
  RealKey key;
  std::size_t index;
};

[[gnu::noinline]] inline void sort_keyed(std::span<KeyedIndex> items) {
  std::ranges::stable_sort(items, [](const KeyedIndex& a, const KeyedIndex& b) {
    return a.key.first == b.key.first ? a.key.second < b.key.second : a.key.first < b.key.first;
  });
}

/// Sorts by `key(index)`, a RealKey. Indices of equal keys keep their order.
template <class Indices, class Key>
void sort_by_key(Indices& indices, const Key& key) {
  std::vector<KeyedIndex> items(indices.size());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = {key(indices[i]), indices[i]};
  sort_keyed(items);
  for (std::size_t i = 0; i < items.size(); ++i)
    indices[i] = static_cast<std::ranges::range_value_t<Indices>>(items[i].index);
}

}  // namespace hornbeam::detail
