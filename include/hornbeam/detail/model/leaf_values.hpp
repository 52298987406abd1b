// Leaves that each hold one vector.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/packed_integers.hpp"
#include "hornbeam/detail/model/split.hpp"
#include "hornbeam/detail/model/value_table.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// Most leaves of a classifier hold one class. So its leaves hold codes: that class, or a number
/// past the classes for a vector of their own.
class LeafValues {
 public:
  /// From each leaf's vector.
  LeafValues(const Shape& shape, ValueTable values) : table_(std::move(values)) {
    if (shape.n_classes.size() == 1) code_classes(shape);
    table_.shrink_to_fit();
  }

  /// The result may point to `slot`.
  ValueView of(LeafIndex leaf, std::uint32_t& slot) const {
    static constexpr double kAll = 1;
    slot = is_coded_ ? codes_[leaf] : leaf;
    return slot < n_unlisted_ ? ValueView{{&kAll, 1}, &slot} : table_[slot - n_unlisted_];
  }

  /// Calls `use(slot, number)` by ascending slot. Zeros may be left out.
  template <class Use>
  void for_each(LeafIndex leaf, const Use& use) const {
    std::uint32_t slot = 0;
    of(leaf, slot).for_each(use);
  }

  void add_to(LeafIndex leaf, double* sums) const {
    for_each(leaf, [sums](std::size_t slot, double number) { sums[slot] += number; });
  }

  /// Adds the vector of each leaf to the next row of `sums`.
  void add_each_to(std::span<const LeafIndex> leaves, double* __restrict sums) const {
    const std::size_t width = table_.width();
    const double* dense = table_.numbers().data();
    if (width == 1 && !is_coded_) {
      for (const LeafIndex leaf : leaves) *sums++ += dense[leaf];
    } else if (width == 2 && is_coded_) {
      for (const LeafIndex leaf : leaves) {
        store_lanes(sums, load_pair(sums) + load_pair(dense + (2 * std::size_t{codes_[leaf]})));
        sums += 2;
      }
    } else if (n_unlisted_ > 0) {
      for (const LeafIndex leaf : leaves) {
        const std::uint32_t code = codes_[leaf];
        code < n_unlisted_ ? void(sums[code] += 1) : add_to(leaf, sums);
        sums += width;
      }
    } else {
      for (const LeafIndex leaf : leaves) add_to(leaf, std::exchange(sums, sums + width));
    }
  }

  /// What a walk that ends in any leaf reads first.
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return is_coded_ ? codes_.bytes() : std::as_bytes(table_.numbers());
  }

 private:
  void code_classes(const Shape& shape) {
    const auto n_classes = static_cast<std::uint32_t>(shape.n_values);
    const ValueTable by_leaf = std::exchange(table_, ValueTable(shape));
    // Few classes get their vectors listed too, so that adding them up needs no branch.
    n_unlisted_ = table_.is_sparse() ? n_classes : 0;
    for (std::uint32_t slot = n_unlisted_; slot < n_classes; ++slot) {
      constexpr double kAll = 1;
      table_.push_back({{&kAll, 1}, &slot});
    }
    std::vector<std::uint32_t> codes(by_leaf.size());
    for (std::size_t leaf = 0; leaf < codes.size(); ++leaf) {
      codes[leaf] = sole_class(by_leaf[leaf]);
      if (codes[leaf] != kMixed) continue;
      codes[leaf] = n_unlisted_ + static_cast<std::uint32_t>(table_.size());
      table_.push_back(by_leaf[leaf]);
    }
    codes_ = PackedIntegers(codes);
    is_coded_ = true;
  }

  static constexpr std::uint32_t kMixed = ~0U;

  static std::uint32_t sole_class(ValueView value) {
    std::uint32_t whole = kMixed;
    std::size_t n_held = 0;
    value.for_each([&](std::uint32_t slot, double share) {
      whole = share == 1 ? slot : whole;
      n_held += std::bit_cast<std::uint64_t>(share) != 0 ? 1 : 0;
    });
    return n_held == 1 ? whole : kMixed;
  }

  ValueTable table_;
  PackedIntegers codes_;
  bool is_coded_ = false;
  std::uint32_t n_unlisted_ = 0;  ///< The codes below this are classes that `table_` leaves out.
};

}  // namespace hornbeam::detail
