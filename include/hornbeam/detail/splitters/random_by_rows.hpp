// An extra tree's split for any criterion at all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/splitters/random_threshold.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// Draws one threshold for each feature, and asks the criterion for its improvement. Missing
/// values are tried on both of its sides, and alone only against a single value: that cut is the
/// same in every tree, and would make them too alike.
class RandomByRows : public Splitter {
 public:
  SplitRecord node_split(const Node& node) override {
    tried_.clear();
    Random random(node.key);
    for_each_feature(node, random, [&](std::uint32_t feature) {
      const std::span<const double> column = values(node, feature);
      const ValueRange range = range_of<Baseline>(column);
      if (range.has_two_values()) {
        const double threshold = draw_threshold(column, range, node.key, feature);
        tried_.push_back(evaluate(node, {feature, threshold, false}));
        if (range.has_missing) tried_.push_back(evaluate(node, {feature, threshold, true}));
      } else if (range.varies()) {
        tried_.push_back(evaluate(node, {feature, kInfinity, false}));
      }
      return range.varies();
    });
    if (tried_.empty()) return {};

    const double best = std::ranges::max(tried_, {}, &SplitRecord::improvement).improvement;
    const double floor = tie_floor(best, tie_band(node.summary) / node.summary.weight);
    return *std::ranges::find_if(
        tried_, [floor](const SplitRecord& split) { return split.improvement >= floor; });
  }

 private:
  std::vector<SplitRecord> tried_;
};

}  // namespace hornbeam::detail
