// Leaves that each hold one vector.
#pragma once

#include <algorithm>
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
  explicit LeafValues(const Shape& shape)
      : table_(shape),
        is_coded_(shape.n_classes.size() == 1),
        n_unlisted_(is_coded_ && table_.is_sparse() ? static_cast<std::uint32_t>(table_.width())
                                                    : 0) {
    // Few classes get their vectors listed too, so that adding them up needs no branch.
    for (std::uint32_t slot = n_unlisted_; is_coded_ && slot < table_.width(); ++slot) {
      table_.push_back({{&kAll, 1}, &slot});
    }
  }

  void reserve(std::size_t size) { is_coded_ ? new_codes_.reserve(size) : table_.reserve(size); }

  void push_back(ValueView value) {
    if (is_coded_) {
      const std::uint32_t whole = sole_class(value);
      const std::uint32_t next = n_unlisted_ + static_cast<std::uint32_t>(table_.size());
      new_codes_.push_back(whole != kMixed ? whole : next);
      if (whole != kMixed) return;
    }
    table_.push_back(value);
  }

  void reverse() {
    if (is_coded_) {
      std::ranges::reverse(new_codes_);
    } else {
      table_.reverse();
    }
  }

  /// Comes after the last leaf, and before any is read.
  void pack() {
    codes_ = PackedIntegers(std::exchange(new_codes_, {}));
    table_.shrink_to_fit();
  }

  /// The result may point to `slot`.
  ValueView of(LeafIndex leaf, std::uint32_t& slot) const {
    slot = is_coded_ ? codes_[leaf] : leaf;
    return slot < n_unlisted_ ? ValueView{{&kAll, 1}, &slot} : table_[slot - n_unlisted_];
  }

  /// Calls `use(slot, number)` by ascending slot. Zeros may be left out.
  template <class Use>
  void for_each(LeafIndex leaf, const Use& use) const {
    std::uint32_t slot = 0;
    of(leaf, slot).for_each(use);
  }

  /// Codes are small enough to stay in the cache.
  void prefetch(LeafIndex leaf) const { __builtin_prefetch(table_.address(is_coded_ ? 0 : leaf)); }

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
        if (code < n_unlisted_) {
          sums[code] += 1;
        } else {
          add_to(leaf, sums);
        }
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
  static constexpr double kAll = 1;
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
  std::vector<std::uint32_t> new_codes_;
  bool is_coded_;
  std::uint32_t n_unlisted_;  ///< The codes below this are classes that `table_` leaves out.
};

}  // namespace hornbeam::detail
