// For answers that need all of a row's leaves at once.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/traversal/combine_leaves.hpp"

namespace hornbeam::detail {

/// In place of a leaf: this tree has no say for this row.
inline constexpr LeafIndex kNoLeaf = ~LeafIndex{0};

/// A Combiner that calls its own copy of `answer(row, leaves)`, with a leaf for each tree.
template <class Answer>
class LeavesByRow {
 public:
  static constexpr CombinerCosts kCosts{.most_rows = 512, .nanoseconds_per_leaf = 200};

  LeavesByRow(std::size_t n_rows, std::size_t n_trees, Answer answer, Job& job)
      : n_rows_(n_rows), n_trees_(n_trees), answer_(std::move(answer)), job_(&job) {}

  void add(RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
    leaves_.resize(rows.size * n_trees_);
    for (std::size_t i = 0; i < rows.size; ++i) leaves_[(i * n_trees_) + tree] = leaves[i];
  }

  void finish(RowRange rows) {
    for (std::size_t i = 0; i < rows.size; ++i) {
      answer_(rows.first + i, std::span<const LeafIndex>(leaves_).subspan(i * n_trees_, n_trees_));
      job_->checkpoint();
    }
    job_->advance(static_cast<double>(rows.size) / static_cast<double>(n_rows_));
  }

 private:
  std::size_t n_rows_;
  std::size_t n_trees_;
  Answer answer_;
  Job* job_;
  std::vector<LeafIndex> leaves_;  ///< By row and tree.
};

/// Where leaves are large because the features take few values, many rows share all their leaves.
class SeenLeaves {
 public:
  /// An earlier row with these leaves, or else this one.
  std::size_t first_row(std::span<const LeafIndex> leaves, std::size_t row) {
    constexpr std::size_t kMostKept = 1024;
    if (rows_.size() == kMostKept) rows_.clear();
    return rows_.try_emplace({leaves.begin(), leaves.end()}, row).first->second;
  }

 private:
  std::map<std::vector<LeafIndex>, std::size_t> rows_;
};

}  // namespace hornbeam::detail
