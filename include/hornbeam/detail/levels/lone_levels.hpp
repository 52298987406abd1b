// Finds the levels that only one row has.
#pragma once

#include <span>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/ranks/column.hpp"

namespace hornbeam::detail {

/// By level, whether under two rows with weight have it. `originals` is from RowCopies.
inline std::vector<bool> find_lone_levels(const Column& column, const Targets& targets,
                                          std::span<const RowIndex> originals) {
  constexpr RowIndex kNone = ~RowIndex{0};
  std::vector<RowIndex> firsts(column.missing_rank + 1, kNone);
  std::vector<bool> is_lone(firsts.size(), true);
  for (RowIndex row = 0; row < targets.n_rows(); ++row) {
    if (!targets.weights.empty() && targets.weights[row] == 0) continue;
    const RowIndex original = originals.empty() ? row : originals[row];
    RowIndex& first = firsts[column.codes[row]];
    if (first == kNone) first = original;
    if (first != original) is_lone[column.codes[row]] = false;
  }
  return is_lone;
}

}  // namespace hornbeam::detail
