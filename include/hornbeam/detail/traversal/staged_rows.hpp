// A block of rows, copied once into the form that all trees read.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/model/level_order.hpp"
#include "hornbeam/detail/model/tiles.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// What a walk has to look out for among some values.
struct SpecialValues {
  bool has_missing = false;
  bool is_rounded = false;  ///< Some value is a little above the float that stands for it.
};

/// Copies numbers, and rounds them down if they become floats.
template <class To, class From>
HORNBEAM_FLATTEN inline SpecialValues stage_numbers(const From* from, std::ptrdiff_t stride,
                                                    std::size_t size, To* __restrict to) {
  std::uint32_t n_missing = 0;
  std::uint32_t n_rounded = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const From value = from[static_cast<std::ptrdiff_t>(i) * stride];
    if constexpr (sizeof(To) < sizeof(From)) {
      to[i] = round_down(value);
      n_rounded |= to[i] < value ? 1U : 0U;
    } else {
      to[i] = value;
    }
    n_missing |= value != value ? 1U : 0U;  // NOLINT(misc-redundant-expression)
  }
  return {n_missing != 0, n_rounded != 0};
}

/// The places that a staged row takes: whole vectors, if a tile will pick from them.
constexpr std::size_t staged_width(std::size_t n_inputs) {
  return n_inputs > kMostNarrowInputs ? n_inputs : (n_inputs + 7) / 8 * 8;
}

/// Each row has its features, and then its positions in the level orders of the current tree.
template <FeatureValue T>
class StagedRows {
 public:
  void load(const MatrixView& X, std::size_t first_row, std::size_t n_rows, std::size_t n_inputs) {
    X_ = &X;
    first_row_ = first_row;
    n_rows_ = n_rows;
    width_ = staged_width(n_inputs);
    levels_.clear();
    T* to = values_.take(n_rows * width_);
    special_ = X.with_values([&](const auto* values) {
      return vectorized([X, to, n_rows, width = width_, from = values + X.offset(first_row, 0)] {
        SpecialValues all;
        for (std::size_t row = 0; row < n_rows; ++row) {
          const auto stage = [&](std::ptrdiff_t stride) HORNBEAM_FLATTEN {
            return stage_numbers(from + X.offset(row, 0), stride, X.n_features(),
                                 to + (row * width));
          };
          const SpecialValues own = X.feature_stride() == 1 ? stage(1) : stage(X.feature_stride());
          all = {all.has_missing || own.has_missing, all.is_rounded || own.is_rounded};
        }
        return all;
      });
    });
  }

  /// Turns to a tree's orders, and returns what its walks have to look out for.
  SpecialValues place_levels(std::span<const LevelOrder> orders) {
    constexpr std::size_t kRowsInCache = 128;
    levels_of_orders_.clear();
    for (const LevelOrder& order : orders) levels_of_orders_.push_back(levels_of(order.feature()));
    for (std::size_t first = 0; !orders.empty() && first < n_rows_; first += kRowsInCache) {
      const std::size_t size = std::min(kRowsInCache, n_rows_ - first);
      for (std::size_t i = 0; i < orders.size(); ++i) {
        place(orders[i], {levels_of_orders_[i] + first, size},
              &values_[(first * width_) + X_->n_features() + i]);
      }
    }
    return {special_.has_missing || !orders.empty(), special_.is_rounded};
  }

  [[nodiscard]] const T* data() const { return values_.data(); }
  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  const std::uint32_t* levels_of(std::uint32_t feature) {
    std::vector<std::uint32_t>& levels = levels_[feature];
    if (levels.empty()) {
      levels.resize(n_rows_);
      for (std::size_t row = 0; row < n_rows_; ++row) {
        levels[row] = LevelOrder::level_of((*X_)(first_row_ + row, feature));
      }
    }
    return levels.data();
  }

  void place(const LevelOrder& order, std::span<const std::uint32_t> levels,
             T* __restrict to) const {
    const auto place_each = [&, width = width_](const auto& position_of) {
#pragma GCC unroll 4
      for (const std::uint32_t level : levels) {
        *to = static_cast<T>(position_of(level));
        to += width;
      }
    };
    if (order.by_level().empty()) {
      place_each([&](std::uint32_t level) { return order.position_of_level(level); });
    } else {
      place_each([table = order.by_level().data(), last = order.n_levels()](std::uint32_t level) {
        return table[std::min(level, last)];
      });
    }
  }

  const MatrixView* X_ = nullptr;
  std::size_t first_row_ = 0;
  std::size_t n_rows_ = 0;
  std::size_t width_ = 0;
  SpecialValues special_;
  Scratch<T> values_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> levels_;  ///< By feature and row.
  std::vector<const std::uint32_t*> levels_of_orders_;
};

}  // namespace hornbeam::detail
