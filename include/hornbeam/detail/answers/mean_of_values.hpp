// The usual answer of a forest: the mean of its leaves' values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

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

/// For each row and output of a classifier's row-major `values`, the index of its largest share.
inline std::vector<double> likeliest_classes(const Shape& shape, std::span<const double> values) {
  std::vector<double> classes;
  classes.reserve(values.size() / shape.n_values * shape.n_outputs());
  for (auto shares = values.begin(); shares != values.end();) {
    for (const std::uint32_t n_classes : shape.n_classes) {
      classes.push_back(static_cast<double>(std::max_element(shares, shares + n_classes) - shares));
      shares += n_classes;
    }
  }
  return classes;
}

}  // namespace hornbeam::detail
