// How a tree's training weight divided at each split, and along each path.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "hornbeam/detail/model/compact_tree.hpp"

namespace hornbeam::detail {

/// All that SHAP values need of a tree besides a row.
struct PathShares {
  /// An edge is numbered 1 + 2 * split, and one more if it goes right. 0 is none.
  struct AtSplit {
    double left;
    double right;
    double earlier_shares;       ///< The product of those of the feature's edges above.
    std::uint32_t earlier_edge;  ///< The last of those.
    std::uint32_t column;        ///< The feature's place in `features`.

    [[nodiscard]] double share(bool is_right) const { return is_right ? right : left; }
  };

  static std::uint32_t edge(Link split, bool is_right) {
    return 1 + (2 * static_cast<std::uint32_t>(split)) + std::uint32_t{is_right};
  }

  explicit PathShares(const CompactTree& tree) : splits(tree.splits.size()) {
    divide_weights(tree);
    follow_paths(tree.splits);
  }

  const AtSplit& operator[](Link split) const { return splits[static_cast<std::size_t>(split)]; }

  std::vector<AtSplit> splits;
  std::vector<std::uint32_t> features;  ///< Those that some split uses, which may be few of many.
  std::size_t most_features_on_path = 0;

 private:
  AtSplit& at(Link split) { return splits[static_cast<std::size_t>(split)]; }

  void divide_weights(const CompactTree& tree) {
    ByLink<double> weights;
    weights.assign(splits.size(), 0);
    for (LeafIndex leaf = 0; const NodeStats& stats : tree.leaf_statistics.unpack())
      weights[link_to_leaf(leaf++)] = stats.weight;
    std::unordered_map<std::uint32_t, std::uint32_t> column_of;
    for (auto split = static_cast<Link>(splits.size()); split-- > 0;) {
      const auto [left, right] = tree.splits[split].children;
      const double weight = weights[split] = weights[left] + weights[right];
      at(split).left = weight > 0 ? weights[left] / weight : 0.5;
      at(split).right = weight > 0 ? weights[right] / weight : 0.5;
      const std::uint32_t feature = tree.splits.rule(tree.splits[split]).feature;
      const auto [found, is_new] =
          column_of.try_emplace(feature, static_cast<std::uint32_t>(features.size()));
      if (is_new) features.push_back(feature);
      at(split).column = found->second;
    }
  }

  void follow_paths(const Splits& tree) {
    std::vector<std::uint32_t> last_edge(features.size());  // By column.
    std::vector<Link> path;
    std::size_t n_distinct = 0;
    for (Link link = tree.root();;) {
      for (; !is_leaf(link); link = tree[link].children[0]) {
        const std::uint32_t earlier = at(link).earlier_edge = last_edge[at(link).column];
        at(link).earlier_shares = shares_through(earlier);
        last_edge[at(link).column] = edge(link, false);
        if (earlier == 0) most_features_on_path = std::max(most_features_on_path, ++n_distinct);
        path.push_back(link);
      }
      for (; !path.empty(); path.pop_back()) {
        const AtSplit& own = at(path.back());
        if (last_edge[own.column] == edge(path.back(), false)) break;
        last_edge[own.column] = own.earlier_edge;
        if (own.earlier_edge == 0) --n_distinct;
      }
      if (path.empty()) return;
      last_edge[at(path.back()).column] = edge(path.back(), true);
      link = tree[path.back()].children[1];
    }
  }

  [[nodiscard]] double shares_through(std::uint32_t edge) const {
    if (edge == 0) return 1;
    const AtSplit& split = splits[(edge - 1) / 2];
    return split.earlier_shares * split.share(edge % 2 == 0);
  }
};

}  // namespace hornbeam::detail
