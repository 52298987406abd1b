// The bags of a forest, in its description.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "hornbeam/detail/model/stored_arrays.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam::detail {

inline constexpr const char* kStoredRows = "n_rows";
inline constexpr const char* kStoredWeights = "bags.weights";
inline constexpr const char* kStoredGroups = "bags.groups";
inline constexpr const char* kStoredDraws = "bags.n_draws";

/// Without `n_draws`, each tree gets all rows.
inline void store_bagging(Description& description, const Targets& targets,
                          std::optional<std::size_t> n_draws) {
  add_count(description, kStoredRows, targets.n_rows());
  add_array<double>(description, kStoredWeights, targets.weights);
  add_array<std::uint32_t>(description, kStoredGroups, targets.groups);
  if (n_draws) add_count(description, kStoredDraws, *n_draws);
}

inline Bagging stored_bagging(const Description& description) {
  const auto n_rows = items_of<std::uint64_t>(description, kStoredRows);
  require(n_rows.size() == 1, "this model does not know the rows that it was grown on");
  const auto weights = items_of<double>(description, kStoredWeights);
  const auto groups = items_of<std::uint32_t>(description, kStoredGroups);
  const auto n_draws = items_of<std::uint64_t>(description, kStoredDraws);
  return n_draws.empty() ? Bagging::of_all_rows(n_rows[0], weights, groups)
                         : Bagging(n_rows[0], weights, groups, n_draws[0]);
}

}  // namespace hornbeam::detail
