// What a survival tree keeps of its rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hornbeam/criteria/risk_sets.hpp"
#include "hornbeam/detail/grower/leaf_contents.hpp"
#include "hornbeam/detail/model/tree_events.hpp"

namespace hornbeam::detail {

/// The table's rows must be in the order of their times, and at one time the events first.
class EventCollector {
 public:
  TreeEvents collect(const Timeline& timeline, const FilledNodes& nodes, Job& job) {
    TreeEvents::Writer writer(timeline.times.size(), timeline.n_causes);
    std::vector<LeafEvents> events;
    nodes.for_each_leaf([&](NodeId, const Rows& rows) {
      sets_.assign(rows, timeline.n_causes);
      events.clear();
      for (std::size_t step = 0; step < sets_.size(); ++step) {
        const std::uint32_t time = timeline.index_of(sets_.time(step));
        for (std::uint32_t cause = 0; cause < timeline.n_causes; ++cause) {
          if (const double weight = sets_.events(step, cause + 1); weight > 0)
            events.push_back(
                {time, cause, std::min(weight, sets_.at_risk(step)), sets_.at_risk(step)});
        }
      }
      writer.add_leaf(events);
    });
    return std::move(writer).finish(follow_curves(timeline, nodes, job));
  }

 private:
  static constexpr NodeId kNoNode = ~NodeId{0};
  static constexpr std::size_t kRowsAhead = 8;

  /// A node's Kaplan-Meier curve so far.
  struct Curve {
    double at_risk;
    double survival;  ///< Infinite once it has reached a half.
    NodeId parent;
    std::uint32_t n_events;
  };

  /// One sweep through time serves all nodes: each row enters and leaves those above its leaf.
  /// Tied events may leave one by one, as their factors multiply to the same.
  std::vector<NodeSurvival> follow_curves(const Timeline& timeline, const FilledNodes& nodes,
                                          Job& job) {
    const RowSource& source = nodes.sample.rows().source();
    start_curves(nodes);
    std::vector<NodeSurvival> summaries(nodes.table.size(),
                                        {0, static_cast<std::uint32_t>(timeline.times.size())});
    auto entering = entries_.begin();
    for (RowIndex row = 0; row < leaf_of_row_.size(); ++row) {
      if (row % 8192 == 0) job.checkpoint();
      if (row + kRowsAhead < leaf_of_row_.size()) prefetch_path(leaf_of_row_[row + kRowsAhead]);
      if (leaf_of_row_[row] == kNoNode) continue;
      const Outcome own(source[row]);
      for (; entering != entries_.end() && entering->first < own.time; ++entering)
        add_at_risk(leaf_of_row_[entering->second], source.weights[entering->second]);
      if (own.event == 0) {
        add_at_risk(leaf_of_row_[row], -own.weight);
        continue;
      }
      for (NodeId id = leaf_of_row_[row]; id != kNoNode; id = curves_[id].parent) {
        Curve& curve = curves_[id];
        curve.survival *= std::max(1 - (own.weight / std::max(curve.at_risk, own.weight)), 0x1p-8);
        curve.at_risk -= own.weight;
        ++curve.n_events;
        if (curve.survival > 0.5 + 1e-12) continue;
        curve.survival = kInfinity;
        summaries[id].median = timeline.index_of(own.time);
      }
    }
    for (NodeId id = 0; id < summaries.size(); ++id) summaries[id].n_events = curves_[id].n_events;
    return summaries;
  }

  void start_curves(const FilledNodes& nodes) {
    const Targets& targets = nodes.sample.rows().targets();
    const bool has_entries = !targets.side_data.empty();
    curves_.take(nodes.table.size())->parent = kNoNode;
    for (NodeId id = 0; id < nodes.table.size(); ++id) {
      const NodeTable::Node& node = nodes.table[id];
      curves_[id] = {has_entries ? 0 : node.stats.weight, 1, curves_[id].parent, 0};
      if (!node.is_leaf()) curves_[id + 1].parent = curves_[node.right].parent = id;
    }
    leaf_of_row_.assign(targets.n_rows(), kNoNode);
    entries_.clear();
    nodes.for_each_leaf([&](NodeId id, const Rows& rows) {
      for (const RowIndex row : rows.indices()) {
        if (has_entries && Outcome(rows.source()[row]).weight == 0) continue;
        leaf_of_row_[row] = id;
        if (has_entries) entries_.emplace_back(targets.side_data[row], row);
      }
    });
    std::ranges::sort(entries_);
  }

  /// In preorder, a leaf's nearest ancestors are mostly just before it.
  void prefetch_path(NodeId leaf) const {
    if (leaf == kNoNode) return;
    for (NodeId back = 0; back < 12; back += 2)
      __builtin_prefetch(&curves_[leaf - std::min(leaf, back)]);
  }

  void add_at_risk(NodeId leaf, double weight) {
    for (NodeId id = leaf; id != kNoNode; id = curves_[id].parent) curves_[id].at_risk += weight;
  }

  RiskSets sets_;
  Scratch<Curve> curves_;
  std::vector<NodeId> leaf_of_row_;
  std::vector<std::pair<double, RowIndex>> entries_;
};

}  // namespace hornbeam::detail
