// The vectors that nodes predict.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/model/shape.hpp"

namespace hornbeam::detail {

/// One vector: all its numbers, or those of some ascending slots while the others are zero.
struct ValueView {
  std::span<const double> numbers;
  const std::uint32_t* slots = nullptr;

  [[nodiscard]] std::size_t size() const { return numbers.size(); }
  [[nodiscard]] std::uint32_t slot(std::size_t i) const {
    return slots == nullptr ? static_cast<std::uint32_t>(i) : slots[i];
  }

  /// Calls `use(slot, number)` by ascending slot. Zeros may be left out.
  template <class Use>
  void for_each(const Use& use) const {
    for (std::size_t i = 0; i < size(); ++i) use(slot(i), numbers[i]);
  }

  void copy_to(std::span<double> all) const {
    std::ranges::fill(all, 0.0);
    for_each([all](std::size_t slot, double number) { all[slot] = number; });
  }
};

/// Calls `use(slot, first's number, second's number)` for each slot that either lists.
template <class Use>
void for_each_slot_of_both(ValueView first, ValueView second, const Use& use) {
  if (first.slots == nullptr && second.slots == nullptr && first.size() == second.size()) {
    for (std::uint32_t i = 0; i < first.size(); ++i) use(i, first.numbers[i], second.numbers[i]);
    return;
  }
  constexpr std::uint32_t kEnd = ~0U;
  for (std::size_t i = 0, j = 0; i < first.size() || j < second.size();) {
    const std::uint32_t one = i < first.size() ? first.slot(i) : kEnd;
    const std::uint32_t other = j < second.size() ? second.slot(j) : kEnd;
    const double a = one <= other ? first.numbers[i++] : 0.0;
    const double b = other <= one ? second.numbers[j++] : 0.0;
    use(std::min(one, other), a, b);
  }
}

/// A list of vectors. Most nodes hold few of many classes, so then only non-zeros are kept.
class ValueTable {
 public:
  explicit ValueTable(const Shape& shape)
      : width_(shape.n_values), is_sparse_(shape.is_classifier() && width_ > kWidestDense) {
    clear();
  }

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_sparse() const { return is_sparse_; }

  /// The vectors one after another, or only their non-zeros if the table is sparse.
  [[nodiscard]] std::span<const double> numbers() const { return numbers_; }

  /// Valid until the table next grows.
  ValueView operator[](std::size_t index) const {
    if (!is_sparse_) return {{numbers_.data() + (index * width_), width_}};
    const std::size_t first = starts_[index];
    return {{numbers_.data() + first, starts_[index + 1] - first}, slots_.data() + first};
  }

  /// What reading a vector touches first, for prefetching.
  [[nodiscard]] const void* address(std::size_t index) const {
    return is_sparse_ ? static_cast<const void*>(&starts_[index]) : &numbers_[index * width_];
  }

  void push_back(ValueView value) {
    ++size_;
    if (is_sparse_) return push_non_zeros(value);
    if (width_ == 1 && value.size() == 1) return numbers_.push_back(value.numbers[0]);
    for (std::size_t slot = 0; slot < width_; ++slot) numbers_.push_back(0.0);
    value.for_each([all = &numbers_[(size_ - 1) * width_]](auto slot, double x) { all[slot] = x; });
  }

  void reverse() {
    if (width_ == 1) return std::reverse(numbers_.begin(), numbers_.end());
    const ValueTable old = *this;
    clear();
    for (std::size_t i = old.size(); i-- > 0;) push_back(old[i]);
  }

  void reserve(std::size_t size) {
    starts_.reserve(is_sparse_ ? size + 1 : 0);
    slots_.reserve(is_sparse_ ? 4 * size : 0);
    numbers_.reserve(is_sparse_ ? 4 * size : size * width_);
  }

  void shrink_to_fit() {
    if (is_sparse_) numbers_.resize(starts_.back());
    numbers_.shrink_to_fit();
    slots_ = std::vector(slots_.data(), slots_.data() + (is_sparse_ ? starts_.back() : 0));
    starts_.shrink_to_fit();
  }

  void clear() {
    size_ = 0;
    numbers_.clear();
    slots_.clear();
    starts_.assign(is_sparse_ ? 1 : 0, 0);
  }

 private:
  static constexpr std::size_t kWidestDense = 4;

  /// Writes each and keeps some, as a branch on each would be missed again and again.
  void push_non_zeros(ValueView value) {
    std::size_t end = starts_.back();
    if (slots_.size() < end + value.size()) slots_.resize(end + value.size() + 256);
    numbers_.resize(slots_.size());
    value.for_each([&](std::uint32_t slot, double number) {
      slots_[end] = slot;
      numbers_[end] = number;
      end += std::bit_cast<std::uint64_t>(number) << 1 != 0 ? 1 : 0;
    });
    starts_.push_back(end);
  }

  std::size_t width_;
  bool is_sparse_;
  std::size_t size_ = 0;
  std::vector<double> numbers_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::size_t> starts_;
};

}  // namespace hornbeam::detail
