// Working memory for hot loops.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "hornbeam/detail/support/large_array.hpp"

#ifdef HORNBEAM_POISON_SCRATCH
#include <sanitizer/asan_interface.h>
#endif

namespace hornbeam::detail {

/// An array that only grows and is never cleared, so that reuse costs one comparison.
/// A copy starts empty: copying the owner gives another thread memory of its own.
///
/// Its spare capacity would hide an overrun of the size that was last asked for. So an index is
/// asserted, and with HORNBEAM_POISON_SCRATCH AddressSanitizer sees through pointers too. That is
/// for programs whose every source is compiled so.
template <class T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Scratch() = default;
  Scratch(const Scratch& /*other*/) {}
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { set_size(capacity_); }

  /// Room for `size` items, whose contents are unspecified.
  T* take(std::size_t size) { return extend(0, size); }

  /// Room for `size` items, of which the first `kept` stay as they are.
  T* extend(std::size_t kept, std::size_t size) {
    assert(kept <= size && kept <= size_);
    if (size > capacity_) [[unlikely]] {
      grow(kept, size);
    }
    set_size(size);
    return data();
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(items_.data()); }

  T& operator[](std::size_t index) const {
    assert(index < size_);
    return data()[index];
  }

 private:
  void set_size(std::size_t size) {
#ifdef HORNBEAM_POISON_SCRATCH
    const auto mark = size > size_ ? __asan_unpoison_memory_region : __asan_poison_memory_region;
    const std::size_t first = std::min(size, size_);
    mark(data() + first, (std::max(size, size_) - first) * sizeof(T));
#endif
    size_ = size;
  }

  [[gnu::noinline]] void grow(std::size_t kept, std::size_t size) {
    const std::size_t capacity = std::max(size, capacity_ + (capacity_ / 2));
    LargeArray larger(capacity * sizeof(T));
    std::copy_n(data(), kept, reinterpret_cast<T*>(larger.data()));
    set_size(capacity_);
    items_ = std::move(larger);
    size_ = capacity_ = capacity;
  }

  LargeArray items_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Lists of a word for each row, which one thread's steps use in turn. Memory of their own would
/// outweigh a narrow table.
class RowLists {
 public:
  static constexpr std::size_t kUsual = 3;

  /// From one list to the next: a vector may be written past the end, and two hold doubles.
  static std::size_t pitch(std::size_t n_rows) { return (n_rows + 32) & ~std::size_t{15}; }

  /// The first of the lists. What they hold stays while the arguments do.
  std::uint32_t* take(std::size_t n_rows, std::size_t n_lists = kUsual) {
    return words_.take(n_lists * pitch(n_rows));
  }

 private:
  Scratch<std::uint32_t> words_;
};

}  // namespace hornbeam::detail
