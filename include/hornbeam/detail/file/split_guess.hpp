// What a split's children say about it. docs/model-file.md fixes each formula to the bit.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/detail/model/value_table.hpp"
#include "hornbeam/model/node.hpp"

namespace hornbeam::detail {

/// Whether a file lists this share of a classifier.
inline bool is_listed(double share) { return std::bit_cast<std::uint64_t>(share) != 0; }

/// Guesses a split's numbers from those of its children. The laws of total mean and variance make
/// the guesses right to a few bits for squared error and Gini, and the file holds only the rest.
///
/// Every product here is divided before it is added to anything, so no compiler can fuse the two
/// and round differently.
class SplitGuess {
 public:
  explicit SplitGuess(const Shape& shape)
      : n_outputs_(static_cast<double>(shape.n_outputs())), omits_zeros_(shape.is_classifier()) {}

  /// Starts on another split.
  void combine(const NodeStats& left, ValueView left_value, const NodeStats& right,
               ValueView right_value) {
    left_ = {zero_if_extreme(left.impurity), zero_if_extreme(left.weight), left.n_rows};
    right_ = {zero_if_extreme(right.impurity), zero_if_extreme(right.weight), right.n_rows};
    const double total = divisor(weight());
    const double spread_divisor = total * total * n_outputs_;
    impurity_ = (left_.impurity * left_.weight / total) + (right_.impurity * right_.weight / total);

    const std::size_t most = left_value.size() + right_value.size();
    if (means_.size() <= most) means_.resize(most + 1);
    Mean* mean = means_.data();
    for_each_slot_of_both(left_value, right_value, [&](std::uint32_t slot, double a, double b) {
      if (omits_zeros_ && !is_listed(a) && !is_listed(b)) return;
      a = zero_if_extreme(a);
      b = zero_if_extreme(b);
      *mean++ = {slot, (a * left_.weight / total) + (b * right_.weight / total)};
      impurity_ += (a - b) * (a - b) * left_.weight * right_.weight / spread_divisor;
    });
    *mean = {kNoSlot, 0.0};
    next_mean_ = 0;
  }

  [[nodiscard]] std::uint32_t n_rows() const { return left_.n_rows + right_.n_rows; }
  [[nodiscard]] double weight() const { return left_.weight + right_.weight; }
  [[nodiscard]] double impurity() const { return impurity_; }

  /// Slots must be asked for in ascending order.
  double value(std::uint32_t slot) {
    while (means_[next_mean_].slot < slot) ++next_mean_;
    return means_[next_mean_].slot == slot ? means_[next_mean_].value : 0.0;
  }

  [[nodiscard]] double gain(const NodeStats& split, double root_weight) const {
    const double total = divisor(root_weight);
    return (zero_if_extreme(split.impurity) * zero_if_extreme(split.weight) / total) -
           (left_.impurity * left_.weight / total) - (right_.impurity * right_.weight / total);
  }

  /// A weight, made safe to divide by.
  static double divisor(double weight) {
    if (weight >= 0x1p-128 && weight <= 0x1p128) return weight;
    const volatile double one = 1;  // A compiler would drop a division by a known 1, and then fuse.
    return one;
  }

 private:
  static constexpr std::uint32_t kNoSlot = 0xffffffff;

  struct Mean {
    std::uint32_t slot;
    double value;
  };

  double n_outputs_;
  bool omits_zeros_;
  NodeStats left_;
  NodeStats right_;
  double impurity_ = 0;
  std::vector<Mean> means_;
  std::size_t next_mean_ = 0;
};

/// A threshold between whole numbers is a half, and one between halves a quarter.
inline constexpr Hint kThresholdHint{0.0, 4.0};

/// The hint for one number of a node's value. A mean of whole numbers, such as a class's share, is
/// a fraction of the weight, and a pure leaf's share is 1.
inline Hint value_hint(SplitGuess* split, std::uint32_t slot, double weight) {
  return {split != nullptr ? split->value(slot) : 1.0, SplitGuess::divisor(weight)};
}

}  // namespace hornbeam::detail
