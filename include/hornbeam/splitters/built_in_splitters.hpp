// The splitters of ordinary and of extra trees.
#pragma once

#include <concepts>

#include "hornbeam/detail/splitters/best_by_rows.hpp"
#include "hornbeam/detail/splitters/forced_path.hpp"
#include "hornbeam/detail/splitters/random_by_rows.hpp"

namespace hornbeam {

// As Splitters these work on rows, and so serve any criterion. The grower knows them by their type,
// and for a criterion of sums or of classes it finds the same splits with its kernels instead. `C`
// says which kernels to compile; on `Criterion` that is all.

/// Tries every threshold.
template <std::derived_from<Criterion> C>
struct BestSplitter : detail::BestByRows {
  BestSplitter() = default;
  explicit BestSplitter(detail::ForcedPath path) : forced(path) {}

  detail::ForcedPath forced;
};

/// Tries one random threshold for each feature.
template <std::derived_from<Criterion> C>
struct RandomSplitter : detail::RandomByRows {
  RandomSplitter() = default;
  explicit RandomSplitter(detail::ForcedPath path) : forced(path) {}

  detail::ForcedPath forced;
};

}  // namespace hornbeam
