// What follows for a split from its children, where nodes predict means or shares.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/detail/model/value_table.hpp"
#include "hornbeam/model/node.hpp"

namespace hornbeam::detail {

/// The laws of total mean and variance, which hold for squared error and for Gini.
///
/// Stored models rely on every bit of this. Each product is divided before it is added to
/// anything, so no compiler can fuse the two and round differently.
class Mixture {
 public:
  explicit Mixture(const Shape& shape)
      : n_outputs_(static_cast<double>(shape.n_outputs())), has_shares_(shape.is_classifier()) {}

  void mix(const NodeStats& left, ValueView left_value, const NodeStats& right,
           ValueView right_value) {
    const double weight = left.weight + right.weight;
    const std::size_t most = left_value.size() + right_value.size();
    if (numbers_.size() < most) {
      numbers_.resize(most);
      slots_.resize(most);
    }
    size_ = 0;
    between_ = 0;
    const double pairs = left.weight / weight * right.weight;
    for_each_slot_of_both(left_value, right_value, [&](std::uint32_t slot, double a, double b) {
      const double mean = a == b ? a : (a * left.weight / weight) + (b * right.weight / weight);
      slots_[size_] = slot;
      numbers_[size_++] = has_shares_ ? as_fraction(mean, weight) : mean;
      between_ += (a - b) * (a - b) * pairs / n_outputs_;
    });
    is_dense_ = left_value.slots == nullptr && left_value.size() == size_;
    stats_.impurity = (left.impurity * left.weight / weight) +
                      (right.impurity * right.weight / weight) + (between_ / weight);
    stats_.weight = weight;
    stats_.n_rows = left.n_rows + right.n_rows;
  }

  [[nodiscard]] const NodeStats& stats() const { return stats_; }

  /// Valid until the next `mix`.
  [[nodiscard]] ValueView value() const {
    return {{numbers_.data(), size_}, is_dense_ ? nullptr : slots_.data()};
  }

  [[nodiscard]] double gain(double root_weight) const { return between_ / root_weight; }

 private:
  /// Rounds a share to whole weights where only rounding parts them, so that equal classes tie.
  static double as_fraction(double share, double weight) {
    const double count = share * weight;
    if (!(count >= 0 && count < 0x1p40)) return share;
    const std::int64_t nearest = (static_cast<std::int64_t>(2 * count) + 1) / 2;
    const double exact = static_cast<double>(nearest) / weight;
    return std::abs(exact - share) <= 0x1p-48 * share ? exact : share;
  }

  double n_outputs_;
  bool has_shares_;
  NodeStats stats_;
  double between_ = 0;  ///< The weighted sum of squares between the two sides.
  std::vector<double> numbers_;
  std::vector<std::uint32_t> slots_;
  std::size_t size_ = 0;
  bool is_dense_ = false;
};

/// The gain of a split whose impurities are known: the loss that it removes, over the root's
/// weight.
inline double gain_by_impurities(const NodeStats& split, const NodeStats& left,
                                 const NodeStats& right, double root_weight) {
  const auto loss = [root_weight](const NodeStats& node) {
    return node.impurity * node.weight / root_weight;
  };
  const double gain = loss(split) - loss(left) - loss(right);
  return gain > 0x1p-48 * std::abs(loss(split)) ? gain : 0.0;
}

}  // namespace hornbeam::detail
