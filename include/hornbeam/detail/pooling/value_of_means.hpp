// The answer of a generalized forest: a function of its leaves' pooled means.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/detail/criteria/influence.hpp"
#include "hornbeam/detail/pooling/estimand.hpp"
#include "hornbeam/detail/pooling/little_bags.hpp"
#include "hornbeam/detail/traversal/combine_leaves.hpp"

namespace hornbeam::detail {

inline void add_leaf_totals(const CompactTree& tree, std::size_t width, LeafIndex leaf,
                            double* __restrict sums) {
  const double* own = &tree.leaf_totals[leaf * width];
  for (std::size_t j = 0; j < width; ++j) sums[j] += own[j];
}

/// A Combiner that fills row-major arrays of (rows, values).
class ValueOfMeans {
 public:
  /// Without `paired`, there are no standard errors.
  ValueOfMeans(std::span<const SharedTree> trees, const Estimand& estimand,
               std::span<double> values, std::span<const std::size_t> paired,
               std::span<double> errors, Job& job)
      : trees_(trees),
        estimand_(&estimand),
        k_(trees.front()->compact().n_means()),
        width_(trees.front()->shape().n_values),
        values_(values),
        paired_(paired),
        errors_(errors),
        job_(&job) {}

  [[nodiscard]] CombinerCosts costs() const {
    constexpr std::size_t kMostLeaves = 1 << 22;  // That wait for the second pass.
    return {paired_.empty() ? 8192 : std::clamp<std::size_t>(kMostLeaves / trees_.size(), 64, 2048),
            paired_.empty() ? 3.0 : 10.0};
  }

  void add(RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
    if (tree == 0) {
      pooled_.assign(rows.size * (1 + k_), 0.0);
      leaves_.clear();
    }
    for (std::size_t i = 0; i < rows.size; ++i)
      add_leaf_totals(trees_[tree]->compact(), 1 + k_, leaves[i], &pooled_[i * (1 + k_)]);
    if (!paired_.empty()) leaves_.insert(leaves_.end(), leaves.begin(), leaves.end());
  }

  void finish(RowRange rows) {
    const std::vector<double> values = estimand_->values_of(pooled_, k_, width_);
    std::ranges::copy(values, &values_[rows.first * width_]);
    if (paired_.empty()) return;
    // From here on, each row has one over its leaves' mean weight, and then its means.
    for (double* own = pooled_.data(); own != pooled_.data() + pooled_.size(); own += 1 + k_) {
      for (std::size_t j = 1; j <= k_; ++j) own[j] /= own[0];
      own[0] = static_cast<double>(trees_.size()) / own[0];
    }
    std::vector<LittleBags> bags(values.size());
    // A call to the formula is to cover many items, even for one row.
    const std::size_t n_at_once = 2 * std::max<std::size_t>(512 / rows.size, 1);
    for (std::size_t first = 0; first < paired_.size(); first += n_at_once) {
      const auto some = paired_.subspan(first, std::min(n_at_once, paired_.size() - first));
      const std::span<const double> stepped = step_towards_leaves(some, rows.size);
      for (std::size_t pair = 0; pair < stepped.size(); pair += 2 * values.size()) {
        for (std::size_t i = 0; i < values.size(); ++i) {
          bags[i].add_pair(influence_of(stepped[pair + i], values[i]),
                           influence_of(stepped[pair + values.size() + i], values[i]));
        }
      }
      job_->checkpoint();
    }
    std::ranges::transform(bags, &errors_[rows.first * width_], [&](const LittleBags& own) {
      return own.standard_error(paired_.size() / 2);
    });
  }

 private:
  /// By tree and row, the value after a step from the pooled means towards the leaf's, which is the
  /// longer the heavier the leaf.
  std::span<const double> step_towards_leaves(std::span<const std::size_t> trees,
                                              std::size_t n_rows) {
    const std::size_t size = trees.size() * n_rows;
    double* totals = totals_.take((1 + k_) * size);
    std::fill_n(totals, size, 1.0);
    for (double* to = totals + size; const std::size_t tree : trees) {
      for (std::size_t i = 0; i < n_rows; ++i, ++to) {
        const double* own =
            &trees_[tree]->compact().leaf_totals[leaves_[(tree * n_rows) + i] * (1 + k_)];
        const double* pooled = &pooled_[i * (1 + k_)];
        const double step = kInfluenceStep * pooled[0];
        for (std::size_t j = 1; j <= k_; ++j)
          to[(j - 1) * size] = pooled[j] + (step * (own[j] - (own[0] * pooled[j])));
      }
    }
    const std::span<double> stepped(stepped_.take(size * width_), size * width_);
    estimand_->write_values({totals, size, size, k_}, stepped);
    return stepped;
  }

  std::span<const SharedTree> trees_;
  const Estimand* estimand_;
  std::size_t k_;
  std::size_t width_;
  std::span<double> values_;
  std::span<const std::size_t> paired_;
  std::span<double> errors_;
  Job* job_;
  std::vector<double> pooled_;     ///< The totals, by row.
  std::vector<LeafIndex> leaves_;  ///< By tree and row.
  Scratch<double> totals_;
  Scratch<double> stepped_;
};

}  // namespace hornbeam::detail
