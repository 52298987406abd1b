// Working memory for hot loops.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

namespace hornbeam {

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

  [[nodiscard]] T* data() const { return items_.get(); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  static constexpr std::align_val_t kCacheLine{64};

  struct Release {
    void operator()(T* items) const { ::operator delete(items, kCacheLine); }
  };

  [[gnu::noinline]] void grow(std::size_t kept, std::size_t size) {
    const std::size_t capacity = std::max(size, capacity_ + (capacity_ / 2));
    std::unique_ptr<T, Release> larger(
        static_cast<T*>(::operator new(capacity * sizeof(T), kCacheLine)));
    std::copy_n(data(), kept, larger.get());
    items_ = std::move(larger);
    capacity_ = capacity;
  }

  std::unique_ptr<T, Release> items_;
  std::size_t capacity_ = 0;
};

}  // namespace hornbeam
