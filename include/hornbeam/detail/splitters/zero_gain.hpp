// The rule for a node in which no split gains anything.
//
// Such a node still splits, as XOR needs, but most of its cuts tend to tie. Taking the lowest would
// peel off a row at a time. So the best splitters search it a second time, and score each tied cut
// by the weight of its lighter side. Weight, not rows, so that a weight of 2 acts as two rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/splitters/ordered_scan.hpp"

namespace hornbeam::detail {

/// The tie band of the second search: relative to its best score.
inline constexpr double kBalanceBand = kNaN;

/// Whether a node's best split gains nothing, and another could be better balanced. A gain without
/// an impurity has no known scale, so however small it is, it counts unless it is 0.
inline bool needs_balancing(double gain, double tie_band, std::size_t n_rows) {
  return gain <= (std::isnan(tie_band) ? 0 : tie_band) && gain > -kInfinity && n_rows > 2;
}

/// Replaces each score from `floor` up by the weight of its cut's lighter side, and refuses others.
inline void score_by_balance(const Rows& node, const OrderedCuts& arranged, double floor,
                             std::span<double> scores) {
  double weight = 0;
  for (std::size_t i = 0, position = 0; i < scores.size(); ++i) {
    while (position < arranged.cuts[i]) weight += node[arranged.order[position++]].weight;
    scores[i] = scores[i] >= floor ? weight : -kInfinity;
  }
  weight = 0;
  for (std::size_t i = scores.size(), position = node.size(); i-- > 0;) {
    while (position > arranged.cuts[i]) weight += node[arranged.order[--position]].weight;
    scores[i] = std::min(scores[i], weight);
  }
}

}  // namespace hornbeam::detail
