// Numbers into and out of the arrays of a Description.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "hornbeam/model/description.hpp"

namespace hornbeam::detail {

template <class T>
inline constexpr char kStoredType = std::is_floating_point_v<T> ? 'f' : 'u';

/// Nothing is stored for no items.
template <class T>
void add_array(Description& description, const std::string& name, std::span<const T> items) {
  if (items.empty()) return;
  description.arrays[name] = {kStoredType<T>,
                              sizeof(T),
                              {items.size()},
                              {reinterpret_cast<const char*>(items.data()), items.size_bytes()}};
}

inline void add_count(Description& description, const std::string& name, std::uint64_t count) {
  add_array<std::uint64_t>(description, name, {&count, 1});
  description.arrays[name].shape.clear();
}

/// Empty if there is no such array.
template <class T>
std::vector<T> items_of(const Description& description, const std::string& name) {
  const auto found = description.arrays.find(name);
  if (found == description.arrays.end()) return {};
  const StoredArray& array = found->second;
  require(array.type == kStoredType<T> && array.item_size == sizeof(T), "the array ", name,
          " has the wrong type");
  std::vector<T> items(array.bytes.size() / sizeof(T));
  array.bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
  return items;
}

}  // namespace hornbeam::detail
