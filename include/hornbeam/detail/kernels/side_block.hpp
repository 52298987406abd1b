// The totals of both sides of many candidate splits, on their way to a formula.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>

#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// How many items of so many numbers a thread may hold at once, which keeps many classes or outputs
/// from costing memory.
inline std::size_t most_in_cache(std::size_t n_numbers) {
  return (std::size_t{1} << 18) / n_numbers;
}

/// Row 0 of a side holds the candidates' weights, and the rows after it their sums.
class SideBlock {
 public:
  /// Formulas are given whole vectors, as their last few would each cost as much as one.
  static std::size_t padded(std::size_t size) { return (size + 7) & ~std::size_t{7}; }

  /// Forgets what it holds. A vector may be written past the last place, and row `n_numbers` is the
  /// caller's own: no formula reads it.
  void reserve(std::size_t n_numbers, std::size_t capacity) {
    n_numbers_ = n_numbers;
    capacity_ = capacity;
    pitch_ = padded(capacity + kMostLanes) | 8;  // An odd count of lines spreads over the cache.
    left_ = numbers_.take(2 * (n_numbers + 1) * pitch_);
    right_ = left_ + ((n_numbers + 1) * pitch_);
  }

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t pitch() const { return pitch_; }
  [[nodiscard]] double* left(std::size_t row) const { return left_ + offset_of(row); }
  [[nodiscard]] double* right(std::size_t row) const { return right_ + offset_of(row); }

  [[nodiscard]] TotalsBlock lefts(std::size_t size) const { return block_at(left_, size); }
  [[nodiscard]] TotalsBlock rights(std::size_t size) const { return block_at(right_, size); }

  /// Repeats the last of `size` candidates, so that a formula never sees impossible totals.
  void pad(std::size_t size) const {
    assert(size > 0 && size + 8 <= pitch_);
    for (std::size_t row = 0; row < n_numbers_; ++row) {
      std::fill_n(left(row) + size, 8, left(row)[size - 1]);
      std::fill_n(right(row) + size, 8, right(row)[size - 1]);
    }
  }

 private:
  [[nodiscard]] std::size_t offset_of(std::size_t row) const {
    assert(row <= n_numbers_);
    return row * pitch_;
  }

  [[nodiscard]] TotalsBlock block_at(const double* side, std::size_t size) const {
    assert(size <= pitch_);
    return {side, size, pitch_, n_numbers_ - 1};
  }

  Scratch<double> numbers_;
  double* left_ = nullptr;
  double* right_ = nullptr;
  std::size_t n_numbers_ = 0;
  std::size_t capacity_ = 0;
  std::size_t pitch_ = 0;
};

}  // namespace hornbeam::detail
