// What the nodes of a tree predict.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/model/shape.hpp"

namespace hornbeam::detail {

/// One number of a node's vector.
struct SlotValue {
  std::uint32_t slot;
  double value;
};

/// One vector for each node. Most nodes hold few of many classes, so then only non-zeros are kept.
class NodeValues {
 public:
  explicit NodeValues(const Shape& shape)
      : width_(shape.n_values), is_sparse_(shape.is_classifier() && width_ > kWidestDense) {
    if (is_sparse_) starts_.push_back(0);
  }

  [[nodiscard]] std::size_t width() const { return width_; }

  /// The vectors one after another, or nullptr if only their non-zeros are kept.
  [[nodiscard]] const double* dense() const { return is_sparse_ ? nullptr : values_.data(); }

  /// What reading a node touches first, for prefetching.
  [[nodiscard]] const void* address(std::size_t node) const {
    return is_sparse_ ? static_cast<const void*>(&starts_[node]) : &values_[node * width_];
  }

  /// Calls `use(slot, value)` by ascending slot. Zeros may be left out.
  template <class Use>
  void for_each(std::size_t node, const Use& use) const {
    if (is_sparse_) {
      for (std::size_t i = starts_[node]; i < starts_[node + 1]; ++i) use(slots_[i], values_[i]);
    } else {
      for (std::size_t slot = 0; slot < width_; ++slot) use(slot, values_[(node * width_) + slot]);
    }
  }

  /// Adds a node's vector to `sums`, which has `width()` places.
  void add_to(std::size_t node, double* sums) const {
    if (is_sparse_ && sole_slots_[node] != kMixed) {
      sums[sole_slots_[node]] += 1;
      return;
    }
    for_each(node, [sums](std::size_t slot, double value) { sums[slot] += value; });
  }

  /// Writes a node's vector to `out`, which has `width()` places.
  void copy_to(std::size_t node, double* out) const {
    if (is_sparse_) std::fill_n(out, width_, 0.0);
    for_each(node, [out](std::size_t slot, double value) { out[slot] = value; });
  }

  void push_back(std::span<const double> value) {
    if (!is_sparse_) {
      for (const double number : value) values_.push_back(number);
      return;
    }
    // Finds the non-zeros 64 at a time, as a branch on each would be missed again and again.
    for (std::size_t first = 0; first < width_; first += 64) {
      std::uint64_t non_zeros = 0;
      for (std::size_t slot = std::min(first + 64, width_); slot-- > first;) {
        non_zeros = (non_zeros << 1) |
                    static_cast<std::uint64_t>(std::bit_cast<std::uint64_t>(value[slot]) << 1 != 0);
      }
      for (; non_zeros != 0; non_zeros &= non_zeros - 1) {
        const std::size_t slot = first + static_cast<std::size_t>(std::countr_zero(non_zeros));
        values_.push_back(value[slot]);
        slots_.push_back(static_cast<std::uint32_t>(slot));
      }
    }
    end_sparse_node();
  }

  /// Appends a vector that is zero but for `entries`, whose slots ascend below `width()`.
  void push_back(std::span<const SlotValue> entries) {
    std::size_t next_slot = 0;
    for (const auto [slot, value] : entries) {
      if (is_sparse_ && value == 0) continue;
      if (is_sparse_) slots_.push_back(slot);
      while (!is_sparse_ && next_slot++ < slot) values_.push_back(0.0);
      values_.push_back(value);
    }
    if (is_sparse_) return end_sparse_node();
    for (; next_slot < width_; ++next_slot) values_.push_back(0.0);
  }

  /// Appends a node's vector from values of the same shape.
  void push_back(const NodeValues& source, std::size_t node) {
    source.for_each(node, [this](std::size_t slot, double value) {
      values_.push_back(value);
      if (is_sparse_) slots_.push_back(static_cast<std::uint32_t>(slot));
    });
    if (is_sparse_) end_sparse_node();
  }

  void reserve(std::size_t n_nodes) {
    if (is_sparse_) starts_.reserve(n_nodes + 1);
    if (is_sparse_) sole_slots_.reserve(n_nodes);
    values_.reserve(is_sparse_ ? 2 * n_nodes : n_nodes * width_);
  }

  void clear() {
    values_.clear();
    slots_.clear();
    sole_slots_.clear();
    starts_.resize(is_sparse_ ? 1 : 0);
  }

  bool operator==(const NodeValues&) const = default;

 private:
  static constexpr std::size_t kWidestDense = 4;
  static constexpr std::uint16_t kMixed = 0xffff;

  void end_sparse_node() {
    const bool is_sole =
        values_.size() == starts_.back() + 1 && values_.back() == 1 && slots_.back() < kMixed;
    sole_slots_.push_back(is_sole ? static_cast<std::uint16_t>(slots_.back()) : kMixed);
    starts_.push_back(values_.size());
  }

  std::size_t width_;
  bool is_sparse_;
  std::vector<double> values_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::size_t> starts_;

  /// The class of each node that holds only one, as most leaves do. It spares prediction the rest.
  std::vector<std::uint16_t> sole_slots_;
};

}  // namespace hornbeam::detail
