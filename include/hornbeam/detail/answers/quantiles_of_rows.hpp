// The answer of a quantile forest: quantiles of the training rows that its leaves list.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/detail/answers/weighted_rows.hpp"
#include "hornbeam/detail/model/leaf_lists.hpp"
#include "hornbeam/detail/traversal/combine_leaves.hpp"

namespace hornbeam::detail {

/// In place of a leaf: this tree has no say for this row.
inline constexpr LeafIndex kNoLeaf = ~LeafIndex{0};

/// What is asked of a quantile forest, and where the answers go.
struct QuantileQuery {
  std::span<const LeafLists<RowIndex>> lists;  ///< By tree.
  std::span<const double> y;
  std::size_t n_outputs;
  std::span<const double> levels;
  std::span<double> out;  ///< (rows, outputs, levels)
  Job* job;
};

/// A Combiner in which each tree spreads an equal weight over the training rows of a row's leaf, in
/// proportion to `weight_of(row, training row)`.
template <class WeightOf>
class QuantilesOfRows {
 public:
  static constexpr CombinerCosts kCosts{.most_rows = 512, .nanoseconds_per_leaf = 200};

  QuantilesOfRows(const QuantileQuery& query, WeightOf weight_of)
      : query_(query), weight_of_(weight_of), weighted_(query.y.size() / query.n_outputs) {}

  void add(RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
    leaves_.resize(rows.size * query_.lists.size());
    std::ranges::copy(leaves, leaves_.data() + (tree * rows.size));
  }

  void finish(RowRange rows) {
    const std::size_t width = query_.n_outputs * query_.levels.size();
    for (std::size_t i = 0; i < rows.size; ++i) {
      for (std::size_t tree = 0; tree < query_.lists.size(); ++tree) {
        if (const LeafIndex leaf = leaves_[(tree * rows.size) + i]; leaf != kNoLeaf) {
          weighted_.add(query_.lists[tree][leaf],
                        [&](RowIndex member) { return weight_of_(rows.first + i, member); });
        }
        if (tree % 16 == 0) query_.job->checkpoint();
      }
      weighted_.take_quantiles(query_.y, query_.levels,
                               query_.out.data() + ((rows.first + i) * width));
    }
    if (width == 0) return;
    query_.job->advance(static_cast<double>(rows.size * width) /
                        static_cast<double>(query_.out.size()));
  }

 private:
  QuantileQuery query_;
  WeightOf weight_of_;
  WeightedRows weighted_;
  std::vector<LeafIndex> leaves_;  ///< By tree and row.
};

}  // namespace hornbeam::detail
