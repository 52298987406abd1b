// Predicts each training row from the trees that did not see it.
#pragma once

#include <utility>
#include <vector>

#include "hornbeam/detail/bags/out_of_bag_leaves.hpp"

namespace hornbeam {

/// As `Forest::predict_values`, with NaN for a row that no tree left out or that has no weight.
inline std::vector<double> out_of_bag_values(const Forest& forest, const TableView& X,
                                             const Bagging& bagging,
                                             const Execution& execution = {}) {
  forest.require_mean_of_trees("out_of_bag_values");
  detail::Job job(execution);
  detail::OutOfBagSums sums(X.n_rows(), forest.shape().n_values);
  sums.add_values(forest, X, bagging, job);
  return std::move(sums).means();
}

}  // namespace hornbeam
