// How trees and forests are grown. Names and meanings are scikit-learn's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "hornbeam/data/execution.hpp"

namespace hornbeam {

inline constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

struct TreeOptions {
  std::size_t max_depth = kNoLimit;
  std::size_t min_samples_split = 2;
  std::size_t min_samples_leaf = 1;
  double min_weight_fraction_leaf = 0;

  /// The least share of a node's rows that each side of its split gets.
  double min_child_fraction = 0;
  /// 0 takes the square root of their number in a forest that classifies, and otherwise all.
  std::size_t max_features = 0;

  /// With a limit, the node that gains most is split first.
  std::size_t max_leaf_nodes = kNoLimit;

  double min_impurity_decrease = 0;
  double ccp_alpha = 0;

  /// Empty, or for each feature 1 if predictions must not fall with it, -1 if not rise, else 0.
  /// For two classes that is the probability of the second.
  std::vector<int> monotonic_cst{};

  /// Empty, or for each feature 0 if it is numeric, else its count of levels, coded from 0.
  std::vector<std::uint32_t> n_levels{};

  /// The categorical features whose levels keep the order of their codes.
  std::vector<std::uint32_t> ordered_features{};

  [[nodiscard]] bool is_categorical(std::size_t feature) const {
    return feature < n_levels.size() && n_levels[feature] > 0;
  }

  /// False for a categorical feature whose levels each tree orders for itself.
  [[nodiscard]] bool has_order(std::size_t feature) const {
    return !is_categorical(feature) ||
           std::ranges::find(ordered_features, feature) != ordered_features.end();
  }
};

struct ForestOptions {
  std::size_t n_trees = 100;
  std::uint64_t seed = 0;
  TreeOptions tree{};

  /// Whether each tree draws its rows, or gets them all.
  bool bootstrap = true;
  /// The rows, or groups, that a tree draws. 0 takes as many as there are, or without replacement
  /// 63.2% of them.
  std::size_t max_samples = 0;
  /// With replacement, weights are the rows' chances to be drawn.
  bool replace = true;
  /// Half of a tree's rows, or groups, choose its splits, and the others fill its leaves.
  bool honest = false;

  /// Gives the classes equal weight within each tree's own rows.
  bool balance_each_tree = false;

  /// The index of the first tree to grow. Ranges grown apart and joined equal one forest.
  std::size_t first_tree = 0;

  Execution execution{};
};

}  // namespace hornbeam
