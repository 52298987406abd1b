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

inline void add_leaf_means(const CompactTree& tree, std::size_t k, LeafIndex leaf,
                           double* __restrict sums) {
  const double* means = &tree.leaf_means[leaf * k];
  for (std::size_t j = 0; j < k; ++j) sums[j] += means[j];
}

/// A Combiner that fills row-major arrays of (rows, values).
class ValueOfMeans {
 public:
  /// Without `twins`, there are no standard errors.
  ValueOfMeans(std::span<const SharedTree> trees, const Estimand& estimand,
               std::span<double> values, std::span<const std::size_t> twins,
               std::span<double> errors, Job& job)
      : trees_(trees),
        estimand_(&estimand),
        k_(trees.front()->compact().n_means()),
        width_(trees.front()->shape().n_values),
        values_(values),
        twins_(twins),
        errors_(errors),
        job_(&job) {}

  [[nodiscard]] CombinerCosts costs() const {
    constexpr std::size_t kMostLeaves = 1 << 22;  // That wait for the second pass.
    return {twins_.empty() ? 8192 : std::clamp<std::size_t>(kMostLeaves / trees_.size(), 64, 2048),
            twins_.empty() ? 3.0 : 10.0};
  }

  void add(RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
    if (tree == 0) {
      means_.assign(rows.size * k_, 0.0);
      leaves_.clear();
    }
    for (std::size_t i = 0; i < rows.size; ++i)
      add_leaf_means(trees_[tree]->compact(), k_, leaves[i], &means_[i * k_]);
    if (!twins_.empty()) leaves_.insert(leaves_.end(), leaves.begin(), leaves.end());
  }

  void finish(RowRange rows) {
    for (double& mean : means_) mean /= static_cast<double>(trees_.size());
    const std::vector<double> values = estimand_->values_of(means_, k_, width_);
    std::ranges::copy(values, &values_[rows.first * width_]);
    if (twins_.empty()) return;
    std::vector<LittleBags> bags(values.size());
    // A call to the formula is to cover many items, even for one row.
    const std::size_t n_at_once = 2 * std::max<std::size_t>(512 / rows.size, 1);
    for (std::size_t first = 0; first < twins_.size(); first += n_at_once) {
      const auto some = twins_.subspan(first, std::min(n_at_once, twins_.size() - first));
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
      return own.standard_error(twins_.size() / 2);
    });
  }

 private:
  /// By tree and row, the value after a step from the pooled means towards the leaf's.
  std::span<const double> step_towards_leaves(std::span<const std::size_t> trees,
                                              std::size_t n_rows) {
    const std::size_t size = trees.size() * n_rows;
    double* totals = totals_.take((1 + k_) * size);
    std::fill_n(totals, size, 1.0);
    for (double* to = totals + size; const std::size_t tree : trees) {
      for (std::size_t i = 0; i < n_rows; ++i, ++to) {
        const double* own = &trees_[tree]->compact().leaf_means[leaves_[(tree * n_rows) + i] * k_];
        for (std::size_t j = 0; j < k_; ++j)
          to[j * size] = step_towards(means_[(i * k_) + j], own[j]);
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
  std::span<const std::size_t> twins_;
  std::span<double> errors_;
  Job* job_;
  std::vector<double> means_;      ///< By row.
  std::vector<LeafIndex> leaves_;  ///< By tree and row.
  Scratch<double> totals_;
  Scratch<double> stepped_;
};

}  // namespace hornbeam::detail
