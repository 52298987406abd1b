// A ranked feature.
#pragma once

#include "hornbeam/detail/ranks/codes.hpp"

namespace hornbeam::detail {

/// One feature's ranks. Those of a categorical feature are its level codes.
struct Column {
  CodeView codes;         ///< By row; in a sparse table, by stored entry.
  Rank missing_rank = 0;  ///< The rank of missing values, above all others.
  bool is_categorical = false;

  /// By rank, for a dense column of few values. Any other is read from the caller's table, as a
  /// list of its values would outweigh its codes.
  const double* values = nullptr;

  /// The same codes in a copy that keeps each row together, or `codes` again if there is none.
  CodeView codes_by_row{};
};

}  // namespace hornbeam::detail
