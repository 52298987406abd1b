// Holds the columns of a description against the way in which trees read them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/model/description.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// For each feature, whether some split compares its value with a threshold.
inline std::vector<bool> features_split_as_numbers(std::span<const SharedTree> trees) {
  std::vector<bool> is_split(trees.front()->shape().n_features);
  for (const SharedTree& tree : trees) {
    for (const Split& split : tree->compact().splits.all()) {
      if (split.input() < is_split.size()) is_split[split.input()] = true;
    }
  }
  return is_split;
}

inline void check_levels(std::span<const SharedTree> trees, const Description& description) {
  if (description.columns.empty()) return;
  for (const SharedTree& tree : trees) {
    for (const LevelOrder& order : tree->compact().splits.orders()) {
      require(order.n_levels() <= description.columns[order.feature()].n_levels(),
              "a tree knows more levels of feature ", order.feature(), " than its column has");
    }
  }
}

/// Labels on a number would be matched and shown as sets of levels, which its splits are not.
inline void check_new_categories(std::span<const SharedTree> trees, const Description& description,
                                 const Description& before) {
  std::vector<bool> is_number;
  for (std::size_t feature = 0; feature < description.columns.size(); ++feature) {
    if (!description.is_category(feature) || before.is_category(feature)) continue;
    if (is_number.empty()) is_number = features_split_as_numbers(trees);
    require(!is_number[feature], "feature ", feature,
            " is described as a category, but was trained as a number; give its count of levels "
            "in n_levels, and list it in ordered_features if they have an order");
  }
}

}  // namespace hornbeam::detail
