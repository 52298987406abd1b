// Rows laid out to walk down trees side by side.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Holds rows as OrderKeys, in files of eight that keep each input's keys together. A file walks in
/// step: its places stay in registers, its loads overlap, and no branch depends on one row.
class Convoy {
 public:
  static constexpr std::uint32_t kFile = 8;
  static constexpr std::size_t kMostFeatures = std::size_t{1} << 16;

  /// Takes `n_rows` from `first_row` on, with room for a tree of up to `n_orders` level orders.
  void load(const MatrixView& X, std::size_t first_row, std::size_t n_rows, std::size_t n_orders) {
    n_rows_ = n_rows;
    n_features_ = X.n_features();
    n_orders_ = n_orders;
    keys_.take(n_files() * file_size());
    has_gaps_ = false;
    X.with_values([&](const auto* values) {
      for (std::size_t file = 0; file < n_files(); ++file) {
        std::array<decltype(values), kFile> rows{};
        for (std::size_t i = 0; i < kFile; ++i) {
          rows[i] = values + X.offset(first_row + std::min((file * kFile) + i, n_rows - 1), 0);
        }
        has_gaps_ |= load_file(rows, X, &keys_[file * file_size()]);
      }
    });
  }

  [[nodiscard]] bool has_room_for(const Tree& tree) const {
    return tree.orders().size() <= n_orders_;
  }

  /// Writes each row's leaf, and may write `kFile` more.
  void walk(const Tree& tree, NodeId* leaves) {
    const std::span<const Step> steps = tree.steps();
    if (steps.size() < kStepsReadPerRow * n_rows_) read_through(steps);
    for (std::size_t file = 0; file < n_files(); ++file, leaves += kFile) {
      OrderKey* keys = &keys_[file * file_size()];
      if (place_levels(tree.orders(), keys) || has_gaps_) {
        walk_file<&Step::follow>(steps, keys, leaves);
      } else {
        walk_file<&Step::follow_value>(steps, keys, leaves);
      }
    }
  }

 private:
  static constexpr std::size_t kStepsReadPerRow = 32;

  [[nodiscard]] std::size_t n_files() const { return (n_rows_ + kFile - 1) / kFile; }
  [[nodiscard]] std::size_t file_size() const { return kFile * (n_features_ + n_orders_); }

  /// Returns whether any value is a gap.
  template <class T>
  static bool load_file(const std::array<const T*, kFile>& rows, const MatrixView& X,
                        OrderKey* keys) {
    return vectorized([=, size = X.n_features(), stride = X.feature_stride()] {
      std::ptrdiff_t offset = 0;
      for (std::size_t feature = 0; feature < size; ++feature, offset += stride) {
        for (std::size_t i = 0; i < kFile; ++i) {
          keys[(feature * kFile) + i] = std::bit_cast<OrderKey>(double{rows[i][offset]});
        }
      }
      OrderKey n_gaps = 0;
      for (OrderKey& key : std::span(keys, size * kFile)) {
        const auto value = std::bit_cast<double>(key);
        key = order_key(value);
        n_gaps += std::isnan(value) ? 1 : 0;
      }
      return n_gaps > 0;
    });
  }

  /// Returns whether any position is a gap.
  bool place_levels(std::span<const LevelOrder> orders, OrderKey* keys) const {
    bool has_gaps = false;
    OrderKey* positions = keys + (n_features_ * kFile);
    for (const LevelOrder& order : orders) {
      for (const OrderKey code : std::span(keys + (std::size_t{order.feature()} * kFile), kFile)) {
        *positions = order_key(order.position(value_of_key(code)));
        has_gaps |= *positions++ == kGapKey;
      }
    }
    return has_gaps;
  }

  /// Memory delivers a whole tree in order much faster than the half of it that walks ask for.
  static void read_through(std::span<const Step> steps) {
    for (std::size_t i = 0; i < steps.size(); i += 64 / sizeof(Step)) {
      [[maybe_unused]] const volatile StepIndex left = steps[i].left;
    }
  }

  template <auto Follow>
  [[gnu::noinline]] static void walk_file(std::span<const Step> steps, const OrderKey* keys,
                                          NodeId* leaves) {
    std::array<StepIndex, kFile> places{};
    const auto advance = [&]() __attribute__((always_inline)) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kFile; ++i) {
        const Step& step = steps[places[i]];
        places[i] = (step.*Follow)((keys + i)[step.input * kFile]);
      }
    };
    // Few files arrive before the depth that the tree would have if it were balanced.
    for (std::size_t width = 4; width < steps.size(); width *= 2) advance();
    for (StepIndex moving = 1; moving != 0;) {
      advance();
      advance();
      moving = 0;
#pragma GCC unroll 8
      for (const StepIndex place : places) moving |= steps[place].left ^ place;
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kFile; ++i) leaves[i] = steps[places[i]].leaf_id();
  }

  Scratch<OrderKey> keys_;
  std::size_t n_rows_ = 0;
  std::size_t n_features_ = 0;
  std::size_t n_orders_ = 0;
  bool has_gaps_ = false;
};

}  // namespace hornbeam::detail
