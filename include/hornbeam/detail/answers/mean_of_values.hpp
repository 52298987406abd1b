// The usual answer of a forest: the mean of its leaves' values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hornbeam/detail/traversal/combine_leaves.hpp"

namespace hornbeam::detail {

/// A Combiner that fills a row-major array of (rows, values).
class MeanOfValues {
 public:
  MeanOfValues(std::span<const SharedTree> trees, std::span<double> out)
      : trees_(trees), out_(out) {}

  void add(RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) const {
    if (tree == 0) std::ranges::fill(sums_of(rows), 0.0);
    trees_[tree]->compact().leaf_values.add_each_to(leaves, sums_of(rows).data());
  }

  void finish(RowRange rows) const {
    for (double& sum : sums_of(rows)) sum /= static_cast<double>(trees_.size());
  }

 private:
  [[nodiscard]] std::span<double> sums_of(RowRange rows) const {
    const std::size_t width = trees_.front()->shape().n_values;
    return out_.subspan(rows.first * width, rows.size * width);
  }

  std::span<const SharedTree> trees_;
  std::span<double> out_;
};

}  // namespace hornbeam::detail
