// Sends other rows down a grown tree's splits, so that they can fill its leaves.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/growing_tree.hpp"
#include "hornbeam/detail/model/node_table.hpp"
#include "hornbeam/detail/search/partition.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// A split that leaves a side without any of the new rows is dropped, with all on that side.
class SplitReplay {
 public:
  SplitReplay(Sample& sample, GrowingTree& tree, RowLists& lists)
      : sample_(&sample),
        tree_(&tree),
        list_(&tree.add_list()),
        lists_(&lists),
        partitioner_(lists) {}

  /// Puts the splits of `grown` in the place of the tree's, and numbers its leaves.
  void run(const Tree& grown, bool keeps_gains, const RowWeighting& weighting, Job& job) {
    nodes_ = grown.compact().expand().nodes;
    tree_->clear_splits();
    tree_->clear_orders();
    for (const LevelOrder& order : grown.compact().splits.orders()) tree_->add_order(order);
    sample_->draw(weighting);
    const double weight = sample_->rows().weight();
    const auto n_rows = static_cast<std::uint32_t>(sample_->rows().size());
    require(n_rows > 0, "a tree's leaves need rows to fill them");
    std::vector<std::pair<NodeId, OpenNode>> waiting{{0, {.size = n_rows}}};
    while (!waiting.empty()) {
      const auto [id, node] = waiting.back();
      waiting.pop_back();
      if (nodes_[id].is_leaf()) continue;
      job.checkpoint();
      const std::uint32_t n_left = divide(node, nodes_[id].rule);
      if (n_left == 0 || n_left == node.size) {
        waiting.emplace_back(n_left == 0 ? nodes_[id].right : id + 1, node);
        continue;
      }
      if (keeps_gains) list_->gains.push_back(nodes_[id].gain * weight);
      const auto [left, right] = node.children(n_left);
      waiting.emplace_back(nodes_[id].right, right);
      waiting.emplace_back(id + 1, left);
    }
    tree_->number_leaves(n_rows, *lists_);
  }

 private:
  /// Returns the count of rows on the left, and notes the split unless that is none or all.
  std::uint32_t divide(const OpenNode& node, const SplitRule& rule) {
    const Rows rows = sample_->rows(node.begin, node.size);
    if (rule.is_categorical()) {
      const LevelOrder& order = tree_->orders()[static_cast<std::size_t>(rule.order)];
      sample_->place_levels(rows, rule.feature,
                            [&](Rank level) { return order.rank_of_level(level); });
    }
    Division division = partitioner_.apply(
        *sample_, rows,
        {.threshold = rule.threshold, .feature = rule.feature, .missing_left = rule.missing_left});
    division.missing = missing_side(true, rule.missing_left);
    if (division.n_left > 0 && division.n_left < node.size)
      list_->add(node, division, rule.threshold, rule.order);
    return division.n_left;
  }

  Sample* sample_;
  GrowingTree* tree_;
  SplitList* list_;
  RowLists* lists_;
  Partitioner partitioner_;
  std::vector<NodeTable::Node> nodes_;
};

}  // namespace hornbeam::detail
