// A ranked feature.
#pragma once

#include <cstdint>

#include "hornbeam/detail/ranks/codes.hpp"

namespace hornbeam::detail {

/// A column of up to so many levels is too coarse to be one of IDs.
inline constexpr std::uint32_t kMostFewLevels = 32;

/// One feature's ranks. Those of a categorical feature are its level codes.
struct Column {
  CodeView codes;         ///< By row; in a sparse table, by stored entry. Null if not ranked.
  Rank missing_rank = 0;  ///< The rank of missing values, above all others.
  bool has_missing = true;
  bool is_categorical = false;
  bool is_known_constant = false;

  /// By rank, for a dense column of few values. Any other is read from the caller's table, as a
  /// list of its values would outweigh its codes.
  const double* values = nullptr;

  /// Null, or a byte for each row: its rank shifted down, or `n_bins()` for a missing value.
  const std::uint8_t* bins = nullptr;
  unsigned shift = 0;

  [[nodiscard]] CodeView bin_codes() const {
    return {reinterpret_cast<const std::byte*>(bins), 1, UINT8_MAX};
  }
  [[nodiscard]] Rank n_bins() const { return (missing_rank + (Rank{1} << shift) - 1) >> shift; }
};

}  // namespace hornbeam::detail
