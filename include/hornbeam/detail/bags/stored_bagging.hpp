// The bags of a forest, in its description.
#pragma once

#include <cstdint>
#include <vector>

#include "hornbeam/detail/model/stored_arrays.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam::detail {

inline Bagging stored_bagging(const Description& description) {
  const auto n_rows = items_of<std::uint64_t>(description, "n_rows");
  require(n_rows.size() == 1, "this model does not know the rows that it was grown on");
  const auto weights = items_of<double>(description, "bags.weights");
  const auto groups = items_of<std::uint32_t>(description, "bags.groups");
  const auto n_draws = items_of<std::uint64_t>(description, "bags.n_draws");
  return n_draws.empty() ? Bagging::of_all_rows(n_rows[0], weights, groups)
                         : Bagging(n_rows[0], weights, groups, n_draws[0]);
}

}  // namespace hornbeam::detail
