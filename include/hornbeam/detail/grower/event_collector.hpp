// What a survival tree keeps of its rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/criteria/risk_sets.hpp"
#include "hornbeam/detail/grower/leaf_contents.hpp"
#include "hornbeam/detail/model/tree_events.hpp"

namespace hornbeam::detail {

/// Serves one fit. The table's rows must be in the order of their times, and at one time the events
/// first.
class EventCollector {
 public:
  TreeEvents collect(const Timeline& timeline, const FilledNodes& nodes, Job& job) {
    TreeEvents::Writer writer(timeline.times.size(), timeline.n_causes);
    if (time_of_row_.empty()) index_times(timeline, nodes.sample.rows().source());
    std::vector<LeafEvents> events;
    std::vector<RowIndex> row_of_step;
    nodes.for_each_leaf([&](NodeId, const Rows& rows) {
      sets_.assign(rows, timeline.n_causes);
      // The first row that ends at a step has that step's time.
      row_of_step.resize(sets_.size() + 1);
      for (std::size_t i = rows.size(); i-- > 0;)
        row_of_step[sets_.steps_of(i).end] = rows.indices()[i];
      events.clear();
      for (std::size_t step = 0; step < sets_.size(); ++step) {
        const std::uint32_t time = time_of_row_[row_of_step[step + 1]];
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

  void index_times(const Timeline& timeline, const RowSource& source) {
    time_of_row_.resize(source.targets->n_rows());
    std::uint32_t index = 0;
    for (RowIndex row = 0; row < time_of_row_.size(); ++row) {
      const double time = Outcome(source[row]).time;
      while (index < timeline.times.size() && timeline.times[index] < time) ++index;
      time_of_row_[row] = index;
    }
  }

  /// One sweep through time serves all nodes: each row enters and leaves those above its leaf.
  /// Tied events may leave one by one, as their factors multiply to the same.
  std::vector<NodeSurvival> follow_curves(const Timeline& timeline, const FilledNodes& nodes,
                                          Job& job) {
    const RowSource& source = nodes.sample.rows().source();
    start_curves(nodes);
    std::vector<NodeSurvival> summaries(nodes.table.size(),
                                        {0, static_cast<std::uint32_t>(timeline.times.size())});
    auto entering = entries_.begin();
    const std::span<const RowIndex> rows = rows_with_leaves();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const RowIndex row = rows[i];
      if (i % 8192 == 0) job.checkpoint();
      if (i + kRowsAhead < rows.size()) prefetch_path(leaf_of_row_[rows[i + kRowsAhead]]);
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
        summaries[id].median = time_of_row_[row];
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

  /// A branch on each row of a bootstrap would be missed again and again.
  std::span<const RowIndex> rows_with_leaves() {
    RowIndex* rows = rows_.take(leaf_of_row_.size());
    std::size_t size = 0;
    for (RowIndex row = 0; row < leaf_of_row_.size(); ++row) {
      rows[size] = row;
      size += leaf_of_row_[row] != kNoNode ? 1 : 0;
    }
    return {rows, size};
  }

  /// In preorder, a leaf's nearest ancestors are mostly just before it.
  void prefetch_path(NodeId leaf) const {
    for (NodeId back = 0; back < 12; back += 2)
      __builtin_prefetch(&curves_[leaf - std::min(leaf, back)]);
  }

  void add_at_risk(NodeId leaf, double weight) {
    for (NodeId id = leaf; id != kNoNode; id = curves_[id].parent) curves_[id].at_risk += weight;
  }

  RiskSets sets_;
  Scratch<Curve> curves_;
  std::vector<std::uint32_t> time_of_row_;  ///< Its index in the timeline.
  std::vector<NodeId> leaf_of_row_;
  Scratch<RowIndex> rows_;
  std::vector<std::pair<double, RowIndex>> entries_;
};

}  // namespace hornbeam::detail
