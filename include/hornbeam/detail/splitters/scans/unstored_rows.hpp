// The totals of the rows that a sparse column leaves out.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// The one place where totals come from a subtraction, as a scan must not take longer than the
/// column's entries. Where the subtraction would lose digits, the rows are summed after all.
class UnstoredRows {
 public:
  template <class Terms>
  void start_node(Terms terms, std::size_t n_rows) {
    n_rows_ = n_rows;
    Tally<Terms> all(terms, nullptr, all_.take(terms.width()));
    for (std::size_t row = 0; row < n_rows; ++row) all.add(row);
    all.store(all_.data());
  }

  /// Writes the sums of all rows but those at `stored`, which ascend.
  template <class Terms>
  void sum(Terms terms, std::span<const std::uint32_t> stored, double* sums) const {
    std::fill_n(sums, terms.width(), 0.0);
    for (const std::uint32_t row : stored) terms.add_to(sums, row);
    bool is_sound = true;
    for (std::size_t k = 0; k < terms.width(); ++k) {
      sums[k] = all_[k] - sums[k];
      is_sound &= std::abs(sums[k]) >= kLeastShareLeft * std::abs(all_[k]);
    }
    if (is_sound) return;

    std::fill_n(sums, terms.width(), 0.0);
    auto next_stored = stored.begin();
    for (std::size_t row = 0; row < n_rows_; ++row) {
      if (next_stored != stored.end() && *next_stored == row) {
        ++next_stored;
      } else {
        terms.add_to(sums, row);
      }
    }
  }

 private:
  static constexpr double kLeastShareLeft = 0x1p-8;

  Scratch<double> all_;
  std::size_t n_rows_ = 0;
};

}  // namespace hornbeam::detail
