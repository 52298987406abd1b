// The steps from a tree's rows to a Tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "hornbeam/detail/grower/event_collector.hpp"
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
  void grow_splits(const RowWeighting& weighting, BagKey bag, double share) {
    sample_.draw(weighting);
    bag_ = bag;
    const std::size_t max_leaves = training_->options().max_leaf_nodes;
    Grower& first = *growers_[0];
    const OpenNode root = first.start_tree(bag.seed, share);
    if (!first.may_split(root)) {
      first.note_finished(root.size);
    } else if (max_leaves != kNoLimit) {
      grow_best_first(first, root, sample_.rows().weight(), max_leaves);
    } else if (growers_.size() > 1) {
      for (const auto& other : std::span(growers_).subspan(1)) other->join_tree(first);
      grow_in_parallel(training_->job(), growers_, root);
    } else {
      depth_first_.grow(first, root);
    }
    for (const auto& grower : growers_) grower->report();
    splits_.number_leaves(root.size, lists_[0]);
  }

  /// Goes on with the splits of `grown`, and with other rows to fill its nodes. A gain that follows
  /// from no impurity stays what it was when the split was chosen: a few rows can make it anything.
  void replay_splits(const Tree& grown, const RowWeighting& weighting) {
    replay_.run(grown, !training_->settings().criterion->has_impurity(), weighting,
                training_->job());
  }

  /// Unless it is final, a tree serves only for its splits.
  Tree fill_nodes(bool is_final = true) {
    // The values of a generalized forest's trees are only for show.
    const bool needs_values = is_final && training_->plan().leaves != LeafContents::kMeans;
    return filler_.fill(splits_, bag_, needs_values, lists_[0]);
  }

  /// Gives the last tree that was filled what else its leaves are to hold.
  [[nodiscard]] Tree complete(Tree tree) {
    if (training_->plan().leaves == LeafContents::kNothing) return tree;
    CompactTree parts = std::move(tree).take_apart();
    if (training_->plan().leaves == LeafContents::kMeans) {
      parts.leaf_totals = totals_of_leaves(*training_, filler_.nodes());
    } else {
      parts.events =
          events_.collect(*training_->plan().timeline, filler_.nodes(), training_->job());
    }
    return Tree(std::move(parts));
  }

 private:
  const Training* training_;
  Sample sample_;
  std::vector<RowLists> lists_;  ///< By worker.
  GrowingTree splits_;
  BagKey bag_;
  std::vector<std::unique_ptr<Grower>> growers_;
  DepthFirst depth_first_;
  SplitReplay replay_;
  NodeFiller filler_;
  EventCollector events_;
};

}  // namespace hornbeam::detail
