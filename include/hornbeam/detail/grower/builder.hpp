// The steps of growing a tree, for every criterion and splitter.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "hornbeam/detail/criteria/shares.hpp"
#include "hornbeam/detail/grower/growing_tree.hpp"
#include "hornbeam/detail/grower/level_ordering.hpp"
#include "hornbeam/detail/grower/partition.hpp"
#include "hornbeam/detail/grower/stopping_rules.hpp"
#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

inline auto append_to(std::vector<Node>& nodes) {
  return [&nodes](const Node& node) { nodes.push_back(node); };
}

/// One thread's means of splitting nodes, any number at a time. In what order is up to its caller.
class Builder {
 public:
  explicit Builder(const Training& training)
      : training_(&training),
        splitter_(training.make_splitter()),
        growing_tree_(training.shape()),
        ordering_(training, *splitter_) {}

  /// Starts a tree, which makes up `share` of the job. Returns its root, unless that is a leaf.
  std::vector<Node> start_tree(Sample& sample, std::uint32_t seed, double share) try {
    const Rows rows = sample.rows();
    attach(sample, StoppingRules(training_->options(), rows.weight()),
           share / static_cast<double>(rows.size()));
    growing_tree_.clear();
    const Node root{.rows = rows, .key = derive_key(seed, 0)};
    for (const std::uint32_t feature : categorical()) {
      growing_tree_.add_order(is_ordered_by_node(feature) ? LevelOrder(feature, 0, {})
                                                          : place_levels(root, feature));
    }
    children_.assign(1, root);
    summarize_children();
    std::vector<Node> open;
    settle_children(append_to(open));
    return open;
  } catch (const ReadPastEnd& error) {
    refuse_read(*settings().criterion, error);
  }

  /// Joins in the tree that another builder started.
  void assist(const Builder& other) { attach(*other.sample_, other.rules_, other.share_per_row_); }

  /// Starts a subtree from an open node of that tree, to be attached to it later.
  Node start_subtree(Node node) {
    growing_tree_.clear(categorical().size());
    node.id =
        growing_tree_.add(node.summary, node.rows.size(), std::vector<double>(settings().n_values));
    return node;
  }

  [[nodiscard]] GrowingTree& growing_tree() { return growing_tree_; }
  [[nodiscard]] const StoppingRules& rules() const { return rules_; }
  [[nodiscard]] std::size_t batch_rows() const { return splitter_->batch_rows(); }

  /// Finds each node's split. The result is valid until the next call.
  std::span<const SplitRecord> search(std::span<const Node> nodes) try {
    for (const Node& node : nodes) {
      work_ += node.rows.size() * settings().max_features;
      if (!settings().orders_levels_by_node) continue;
      work_ += node.rows.size() * categorical().size();
      for (const std::uint32_t feature : categorical()) {
        if (is_ordered_by_node(feature)) place_levels(node, feature);
      }
    }
    if (work_ >= kWorkBetweenCheckpoints) report();
    records_.resize(nodes.size());
    splitter_->split_all(nodes, records_);
    return records_;
  } catch (const ReadPastEnd& error) {
    refuse_read(*settings().criterion, error);
  }

  /// Makes the splits that the rules accept, and calls `open(child)` for each that may split in
  /// turn.
  template <class Open>
  void divide(std::span<const Node> nodes, std::span<const SplitRecord> splits,
              const Open& open) try {
    children_.clear();
    divisions_.clear();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (rules_.accepts(nodes[i], splits[i])) {
        partition(nodes[i], splits[i]);
      } else {
        rows_finished_ += nodes[i].rows.size();
      }
    }
    if (children_.empty()) return;
    summarize_children();

    for (std::size_t i = 0; i < divisions_.size(); ++i) {
      Division& division = divisions_[i];
      Node& left = children_[2 * i];
      Node& right = children_[(2 * i) + 1];
      if (std::isnan(division.rule.threshold)) {
        division.rule.threshold = division.sides.threshold(*sample_, division.rule.feature);
      }
      if (!division.sides.has_missing) {
        division.rule.missing_left =
            left.summary.weight > right.summary.weight * (1 + kTieTolerance);
      }
      if (const int direction = settings().direction(division.rule.feature)) {
        const double middle = (value_of(2 * i).back() / 2) + (value_of((2 * i) + 1).back() / 2);
        (direction > 0 ? left : right).bounds.upper = middle;
        (direction > 0 ? right : left).bounds.lower = middle;
        // The search went by values of its own, which rounding or a tied median can set apart.
        keep_within_bounds(2 * i);
        keep_within_bounds((2 * i) + 1);
      }
      growing_tree_.split(division.id, division.rule, division.gain);
    }
    settle_children(open);
  } catch (const ReadPastEnd& error) {
    refuse_read(*settings().criterion, error);
  }

  /// Tells the job how far this builder has come, and lets it stop.
  void report() {
    training_->job().advance(static_cast<double>(rows_finished_) * share_per_row_);
    rows_finished_ = work_ = 0;
    training_->job().checkpoint();
  }

 private:
  static constexpr std::size_t kWorkBetweenCheckpoints = 1 << 14;

  /// A split whose children have yet to be summarised.
  struct Division {
    SplitRule rule;  ///< A threshold of NaN has yet to be read.
    double gain;
    std::uint32_t id;
    Partition sides;
  };

  [[nodiscard]] const SplitSettings& settings() const { return training_->settings(); }
  [[nodiscard]] std::span<const std::uint32_t> categorical() const {
    return training_->table().categorical_features();
  }
  [[nodiscard]] std::span<double> value_of(std::size_t child) const {
    return {&values_[child * settings().n_values], settings().n_values};
  }

  void attach(Sample& sample, const StoppingRules& rules, double share_per_row) {
    sample_ = &sample;
    rules_ = rules;
    share_per_row_ = share_per_row;
    splitter_->start_tree(sample, rules.min_weight_leaf());
  }

  [[nodiscard]] bool is_ordered_by_node(std::uint32_t feature) const {
    return settings().orders_levels_by_node && !training_->options().has_order(feature);
  }

  LevelOrder place_levels(const Node& node, std::uint32_t feature) {
    LevelOrder order = ordering_.order(node.rows, feature, node.key);
    sample_->place_levels(node.rows, feature,
                          [&](Rank level) { return order.rank_of_level(level); });
    return order;
  }

  std::int32_t order_index(const Node& node, std::uint32_t feature) {
    if (!sample_->column(feature).is_categorical) return SplitRule::kNumeric;
    if (is_ordered_by_node(feature)) return growing_tree_.add_order(place_levels(node, feature));
    return static_cast<std::int32_t>(std::ranges::lower_bound(categorical(), feature) -
                                     categorical().begin());
  }

  void partition(const Node& node, const SplitRecord& split) {
    require(split.feature < sample_->n_features(), "the splitter chose feature ", split.feature,
            ", which does not exist");
    const std::int32_t order = order_index(node, split.feature);
    const Partition sides = partitioner_.apply(*sample_, node.rows, split);
    require(sides.n_left > 0 && sides.n_left < node.rows.size(),
            "the splitter chose a split that leaves one side empty");
    // Filled in place: copying a struct just after writing its fields stalls the processor.
    Division& division = divisions_.emplace_back();
    division.rule = {split.feature, split.last_left_rank ? kNaN : split.threshold,
                     split.missing_left, order};
    division.gain = rules_.gain(node, split);
    division.id = node.id;
    division.sides = sides;
    add_child(node, node.rows.before(sides.n_left), 1);
    add_child(node, node.rows.from(sides.n_left), 2);
  }

  void add_child(const Node& parent, const Rows& rows, std::uint64_t branch) {
    Node& child = children_.emplace_back();
    child.rows = rows;
    child.key = derive_key(parent.key, branch);
    child.depth = parent.depth + 1;
    child.bounds = parent.bounds;
  }

  void summarize_children() {
    const std::size_t size = children_.size() * settings().n_values;
    const std::span<double> values(values_.take(size), size);
    splitter_->summarize_all(children_, values);

    const Criterion& criterion = *settings().criterion;
    const auto is_nan = [](double value) { return std::isnan(value); };
    if (std::ranges::any_of(values, is_nan)) refuse_answer(criterion, Answer::kValue);
    if (training_->has_own_shares()) {
      require_probabilities(criterion, training_->targets().n_classes, values);
    }
    const auto is_sound = [](const Node& node) { return std::isfinite(node.summary.impurity); };
    if (!std::ranges::all_of(children_, is_sound) && criterion.has_impurity()) {
      refuse_answer(criterion, Answer::kImpurity);
    }
    for (std::size_t i = 0; !settings().monotonic_cst.empty() && i < children_.size(); ++i) {
      keep_within_bounds(i);
    }
  }

  void keep_within_bounds(std::size_t child) {
    const std::span<double> value = value_of(child);
    const Bounds& bounds = children_[child].bounds;
    value.back() = std::clamp(value.back(), bounds.lower, bounds.upper);
    if (value.size() == 2) value.front() = 1 - value.back();
  }

  /// Stores the summarised children, and opens those that may split.
  template <class Open>
  void settle_children(const Open& open) {
    std::uint32_t* splittable = splittable_.take(children_.size());
    std::size_t n_splittable = 0;
    for (std::uint32_t i = 0; i < children_.size(); ++i) {
      Node& node = children_[i];
      node.id = growing_tree_.add(node.summary, node.rows.size(), value_of(i));
      const bool may_split = rules_.may_split(node);
      splittable[n_splittable] = i;
      n_splittable += static_cast<std::size_t>(may_split);
      rows_finished_ += static_cast<std::size_t>(!may_split) * node.rows.size();
    }
    for (const std::uint32_t i : std::span(splittable, n_splittable)) open(children_[i]);
  }

  const Training* training_;
  std::unique_ptr<Splitter> splitter_;
  GrowingTree growing_tree_;
  Sample* sample_ = nullptr;
  StoppingRules rules_;
  Partitioner partitioner_;
  LevelOrdering ordering_;

  std::vector<SplitRecord> records_;
  std::vector<Division> divisions_;
  std::vector<Node> children_;
  Scratch<double> values_;
  Scratch<std::uint32_t> splittable_;

  double share_per_row_ = 0;
  std::size_t rows_finished_ = 0;
  std::size_t work_ = 0;
};

}  // namespace hornbeam::detail
