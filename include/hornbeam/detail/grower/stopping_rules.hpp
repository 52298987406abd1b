// When a node stays a leaf.
#pragma once

#include <algorithm>
#include <cstddef>

#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/splitters/split_record.hpp"
#include "hornbeam/train/options.hpp"

namespace hornbeam::detail {

/// The options of a fit, applied to a tree of a given weight.
class StoppingRules {
 public:
  StoppingRules() = default;
  StoppingRules(const TreeOptions& options, double root_weight)
      : max_depth_(options.max_depth),
        min_rows_(std::max(options.min_samples_split,
                           2 * std::min(options.min_samples_leaf, kMostItems))),
        // Loosened by rounding, so that the scale of the weights decides nothing.
        min_weight_leaf_(options.min_weight_fraction_leaf * root_weight * (1 - kTieTolerance)),
        min_gain_(options.min_impurity_decrease * (1 - kTieTolerance)),
        root_weight_(root_weight) {}

  [[nodiscard]] double min_weight_leaf() const { return min_weight_leaf_; }

  [[nodiscard]] bool may_split(const Node& node) const {
    return !node.summary.is_pure & (node.depth < max_depth_) & (node.rows.size() >= min_rows_) &
           (node.summary.weight >= 2 * min_weight_leaf_);
  }

  /// A split's improvement times its node's share of the tree's weight.
  [[nodiscard]] double gain(const Node& node, const SplitRecord& split) const {
    return split.improvement * (node.summary.weight / root_weight_);
  }

  [[nodiscard]] bool accepts(const Node& node, const SplitRecord& split) const {
    return split.is_found() && gain(node, split) >= min_gain_;
  }

 private:
  std::size_t max_depth_ = 0;
  std::size_t min_rows_ = 0;
  double min_weight_leaf_ = 0;
  double min_gain_ = 0;
  double root_weight_ = 0;
};

}  // namespace hornbeam::detail
