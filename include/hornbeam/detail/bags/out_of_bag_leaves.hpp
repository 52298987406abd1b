// Sends each training row down the trees that did not see it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/bags/leaf_checksum.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam::detail {

/// Calls `use(tree, row, leaf)` for each tree and each row of the training table `X` that has
/// weight and that its bag left out. A row meets its trees in order, and never on two threads at
/// once. Another table is refused.
template <class Use>
void for_each_out_of_bag(const Forest& forest, const TableView& X, const Bagging& bagging, Job& job,
                         const Use& use) {
  constexpr std::size_t kTreesAtOnce = 32;  // Each takes a byte for each row.
  constexpr double kNanosecondsPerDraw = 4;
  bagging.check_rows(X.n_rows());
  const TableView table = X.by(Compressed::kRows);
  for (std::size_t first = 0; first < forest.n_trees(); first += kTreesAtOnce) {
    const auto trees =
        forest.trees().subspan(first, std::min(kTreesAtOnce, forest.n_trees() - first));
    const std::size_t n_workers = job.workers_for(
        trees.size(), kNanosecondsPerDraw * static_cast<double>(trees.size() * X.n_rows()));
    std::vector<std::vector<Role>> roles(trees.size());
    job.for_each(trees.size(), n_workers, [&](std::size_t tree, std::size_t) {
      roles[tree] = bagging.roles(trees[tree]->compact().bag);
    });
    std::vector<std::atomic<std::uint64_t>> checksums(trees.size());
    for_each_leaf_block(
        trees, table, job, [&](RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
          // Roles are random, so a branch on them would be missed.
          thread_local std::vector<std::uint32_t> left_out;
          left_out.resize(rows.size + 1);
          std::size_t n_left_out = 0;
          std::uint64_t sum = 0;
          for (std::uint32_t i = 0; i < rows.size; ++i) {
            const Role role = roles[tree][rows.first + i];
            sum += checksum_of_leaf(leaves[i]) * static_cast<std::uint64_t>(role == Role::kFills);
            left_out[n_left_out] = i;
            n_left_out += role == Role::kLeftOut ? 1 : 0;
          }
          for (const std::uint32_t i : std::span(left_out).first(n_left_out))
            use(first + tree, rows.first + i, leaves[i]);
          checksums[tree].fetch_add(sum, std::memory_order_relaxed);
        });
    job.for_each(trees.size(), n_workers, [&](std::size_t tree, std::size_t) {
      check_training_leaves(trees[tree]->compact(), checksums[tree]);
    });
  }
}

/// Row-major sums of some numbers of the leaves that rows reach out of bag.
class OutOfBagSums {
 public:
  OutOfBagSums(std::size_t n_rows, std::size_t width)
      : width_(width), sums_(n_rows * width), n_trees_(n_rows) {}

  /// `add_to(tree, leaf, sums)` adds a leaf's numbers.
  template <class AddTo>
  void add(const Forest& forest, const TableView& X, const Bagging& bagging, Job& job,
           const AddTo& add_to) {
    for_each_out_of_bag(forest, X, bagging, job,
                        [&](std::size_t tree, std::size_t row, LeafIndex leaf) {
                          add_to(forest.trees()[tree]->compact(), leaf, &sums_[row * width_]);
                          ++n_trees_[row];
                        });
  }

  void add_values(const Forest& forest, const TableView& X, const Bagging& bagging, Job& job) {
    add(forest, X, bagging, job, [](const CompactTree& tree, LeafIndex leaf, double* sums) {
      tree.leaf_values.add_to(leaf, sums);
    });
  }

  /// NaN for a row that no tree left out.
  [[nodiscard]] std::vector<double> means() && {
    for (std::size_t row = 0; row < n_trees_.size(); ++row) {
      for (double& sum : std::span(sums_).subspan(row * width_, width_))
        sum = n_trees_[row] > 0 ? sum / n_trees_[row] : kNaN;
    }
    return std::move(sums_);
  }

 private:
  std::size_t width_;
  std::vector<double> sums_;
  std::vector<std::uint32_t> n_trees_;
};

}  // namespace hornbeam::detail
