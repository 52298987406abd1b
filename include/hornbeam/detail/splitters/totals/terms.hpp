// What each row of a node adds to a group's totals. Scans see nothing else of a loss.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// As a width: known only at run time.
inline constexpr std::size_t kAnyWidth = 0;

/// Item i adds `width()` numbers, which start at `i * stride()`.
template <std::size_t Width, std::size_t Stride = Width>
struct DenseTerms {
  static constexpr std::size_t kWidth = Width;

  const double* numbers;
  std::size_t any_width = Width;

  [[nodiscard]] std::size_t width() const { return Width == kAnyWidth ? any_width : Width; }
  [[nodiscard]] std::size_t stride() const { return Width == kAnyWidth ? any_width : Stride; }
  [[nodiscard]] const double* at(std::size_t item) const { return numbers + (item * stride()); }

  void add_to(double* sums, std::size_t item) const {
    const double* terms = at(item);
    for (std::size_t k = 0; k < width(); k += 2) {
      store_lanes(sums + k, load_pair(terms + k) + load_pair(sums + k));
    }
  }

  /// Calls `use(place among the sums, term)`.
  template <class Use>
  void for_each(std::size_t item, const Use& use) const {
    for (std::size_t k = 0; k < width(); ++k) use(k, at(item)[k]);
  }
};

/// Row i adds its weight to one slot for each output.
template <bool HasOneOutput>
struct SlotTerms {
  static constexpr std::size_t kWidth = kAnyWidth;

  ClassRows rows;

  [[nodiscard]] std::size_t width() const { return padded_width(rows.n_slots); }

  void add_to(double* sums, std::size_t row) const {
    for_each(row, [sums](std::size_t slot, double weight) { sums[slot] += weight; });
  }

  template <class Use>
  void for_each(std::size_t row, const Use& use) const {
    const std::size_t n_outputs = HasOneOutput ? 1 : rows.n_outputs;
    const double weight = rows.weights[row];
    for (std::size_t i = 0; i < n_outputs; ++i) use(rows.slots[(row * n_outputs) + i], weight);
  }
};

template <class Terms>
concept AddsToSlots = requires(Terms terms) { terms.rows.slots; };

/// The terms of bins that were filled from `Terms`.
template <class Terms>
using BinTerms = DenseTerms<Terms::kWidth>;

template <class Terms>
void copy_sums(const Terms& terms, const double* from, double* to) {
  for (std::size_t k = 0; k < terms.width(); k += 2) store_lanes(to + k, load_pair(from + k));
}

/// Running sums: in registers if their width is fixed, else in `room`.
template <class Terms>
class Tally {
 public:
  /// Starts from `start`, or from zero if that is null.
  Tally(const Terms& terms, const double* start, [[maybe_unused]] double* room) : terms_(terms) {
    if constexpr (Terms::kWidth == kAnyWidth) sums_ = room;
    for (std::size_t k = 0; k < terms.width(); k += 2) {
      store_lanes(&sums_[k], start != nullptr ? load_pair(start + k) : Pair{});
    }
  }

  void add(std::size_t item) { terms_.add_to(&sums_[0], item); }
  void store(double* to) const { copy_sums(terms_, &sums_[0], to); }

 private:
  Terms terms_;
  std::conditional_t<Terms::kWidth == kAnyWidth, double*, std::array<double, Terms::kWidth>>
      sums_{};
};

/// What a source of terms says of the node that it has loaded.
struct LoadedNode {
  std::size_t width;
  double unsplit_score;  ///< What a split's score has to exceed; NaN if scores are gains.
  double tie_band;
};

}  // namespace hornbeam::detail
