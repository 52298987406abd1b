// Working memory for hot loops.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "hornbeam/detail/support/large_array.hpp"

namespace hornbeam::detail {

/// An array that only grows and is never cleared, so that reuse costs one comparison.
/// A copy starts empty: copying the owner gives another thread memory of its own.
template <class T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Scratch() = default;
  Scratch(const Scratch& /*other*/) {}
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() = default;

  /// Room for `size` items, whose contents are unspecified.
  T* take(std::size_t size) { return extend(0, size); }

  /// Room for `size` items, of which the first `kept` stay as they are.
  T* extend(std::size_t kept, std::size_t size) {
    if (size > capacity_) [[unlikely]] {
      grow(kept, size);
    }
    return data();
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(items_.data()); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  [[gnu::noinline]] void grow(std::size_t kept, std::size_t size) {
    const std::size_t capacity = std::max(size, capacity_ + (capacity_ / 2));
    LargeArray larger(capacity * sizeof(T));
    std::copy_n(data(), kept, reinterpret_cast<T*>(larger.data()));
    items_ = std::move(larger);
    capacity_ = capacity;
  }

  LargeArray items_;
  std::size_t capacity_ = 0;
};

}  // namespace hornbeam::detail
