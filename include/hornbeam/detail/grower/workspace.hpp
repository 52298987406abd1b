// The steps from a tree's rows to a Tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "hornbeam/detail/grower/growth_order.hpp"
#include "hornbeam/detail/grower/node_filler.hpp"
#include "hornbeam/detail/grower/split_replay.hpp"

namespace hornbeam::detail {

/// All the memory that one tree needs to grow, reused from tree to tree.
class Workspace {
 public:
  Workspace(const Training& training, std::size_t n_workers)
      : training_(&training),
        sample_(training.table(), training.targets(), n_workers > 1),
        lists_(n_workers),
        replay_(sample_, splits_, lists_[0]),
        filler_(training, sample_) {
    for (RowLists& lists : lists_)
      growers_.push_back(std::make_unique<Grower>(training, sample_, splits_, lists));
  }

  /// The tree makes up `share` of the job.
  void grow_splits(const Weigher& weigher, std::uint32_t seed, double share) {
    sample_.draw(weigher);
    seed_ = seed;
    const std::size_t max_leaves = training_->options().max_leaf_nodes;
    Grower& first = *growers_[0];
    const OpenNode root = first.start_tree(seed, share);
    if (!first.may_split(root)) {
      first.note_finished(root.size);
    } else if (max_leaves != kNoLimit) {
      grow_best_first(first, root, sample_.rows().weight(), max_leaves);
    } else if (growers_.size() > 1) {
      for (const auto& other : std::span(growers_).subspan(1)) other->assist(first);
      grow_in_parallel(training_->job(), growers_, root);
    } else {
      depth_first_.grow(first, root);
    }
    for (const auto& grower : growers_) grower->report();
    splits_.number_leaves(root.size, lists_[0]);
  }

  /// Has other rows fill the nodes than those that chose the splits.
  void exchange_rows(const Weigher& weigher) { replay_.refill(weigher, training_->job()); }

  Tree fill_nodes() { return filler_.fill(splits_, seed_, lists_[0]); }

 private:
  const Training* training_;
  Sample sample_;
  std::vector<RowLists> lists_;  ///< By worker.
  GrowingTree splits_;
  std::uint32_t seed_ = 0;
  std::vector<std::unique_ptr<Grower>> growers_;
  DepthFirst depth_first_;
  SplitReplay replay_;
  NodeFiller filler_;
};

}  // namespace hornbeam::detail
