// The steps of growing a tree's splits, for every criterion and splitter.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "hornbeam/detail/grower/growing_tree.hpp"
#include "hornbeam/detail/grower/level_ordering.hpp"
#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/detail/search/partition.hpp"

namespace hornbeam::detail {

/// One thread's means of splitting nodes. In what order is up to its caller.
class Grower {
 public:
  Grower(const Training& training, Sample& sample, GrowingTree& tree, RowLists& lists)
      : training_(&training),
        sample_(&sample),
        tree_(&tree),
        list_(&tree.add_list()),
        context_{&training.settings(), training.search_statistics(), &sample, &lists},
        search_(training.make_search(context_)),
        summarizer_(training.make_summarizer()),
        ordering_(training, summarizer_),
        partitioner_(lists),
        fewest_rows_(std::max(training.options().min_samples_split,
                              2 * training.settings().min_samples_leaf)),
        max_depth_(training.options().max_depth) {}

  /// Starts a tree on the sample's rows, which makes up `share` of the job, and returns its root.
  OpenNode start_tree(std::uint32_t seed, double share) {
    const Rows rows = sample_->rows();
    tree_->clear_splits();
    tree_->clear_orders();
    const OpenNode root{.size = static_cast<std::uint32_t>(rows.size()),
                        .key = derive_key(seed, 0)};
    for (const std::uint32_t feature : categorical()) {
      tree_->add_order(is_ordered_by_node(feature) ? LevelOrder(feature, 0, {})
                                                   : place_levels(root, feature));
    }
    // Both limits are loosened by rounding, so that the scale of the weights decides nothing.
    const TreeOptions& options = training_->options();
    const bool needs_weight =
        options.min_weight_fraction_leaf > 0 || options.min_impurity_decrease > 0;
    const double weight = needs_weight ? rows.weight() * (1 - kTieTolerance) : 0;
    context_.min_weight_leaf = training_->options().min_weight_fraction_leaf * weight;
    context_.least_gain = training_->options().min_impurity_decrease * weight;
    context_.compares_gains =
        context_.least_gain > 0 || training_->options().max_leaf_nodes != kNoLimit;
    context_.keeps_gains =
        training_->uses_splitter() ||
        (!settings().criterion->has_impurity() && training_->statistics() != nullptr &&
         training_->statistics()->traits().relabels);
    if (!settings().monotonic_cst.empty()) {
      context_.bounds = bounds_.take(rows.size());
      context_.bounds[0] = {};
    }
    if (const RowStatistics* statistics = training_->statistics();
        statistics != nullptr && statistics->equation() != nullptr && !training_->uses_splitter()) {
      context_.estimates = estimates_.take(4 * statistics->size() * rows.size());
      std::ranges::fill(context_.estimates_at(0)[0], kNaN);
    }
    share_per_row_ = share / static_cast<double>(rows.size());
    start_search();
    return root;
  }

  /// Joins in the tree that another grower started.
  void join_tree(const Grower& other) {
    RowLists* own = context_.lists;
    context_ = other.context_;
    context_.lists = own;
    share_per_row_ = other.share_per_row_;
    start_search();
  }

  [[nodiscard]] std::size_t most_batched_rows() const {
    return std::ranges::any_of(categorical(),
                               [this](auto feature) { return is_ordered_by_node(feature); })
               ? 0
               : search_->most_batched_rows();
  }
  [[nodiscard]] std::size_t n_features() const { return sample_->n_features(); }
  [[nodiscard]] std::size_t best_batch_size() const { return best_batch_size_; }
  [[nodiscard]] bool accepts(const Cut& cut) const { return cut.gain >= context_.least_gain; }
  [[nodiscard]] bool may_split(const OpenNode& node) const {
    return (node.size >= fewest_rows_) & (node.depth < max_depth_);
  }

  Cut search(const OpenNode& node) {
    for (const std::uint32_t feature : categorical()) {
      if (is_ordered_by_node(feature)) place_levels(node, feature);
    }
    count_work(node.size);
    return search_->search(node);
  }

  /// Makes a cut, and returns the children.
  std::array<OpenNode, 2> divide(const OpenNode& node, const Cut& cut) {
    const std::int32_t order = order_index(node, cut.feature);
    const Division division = partitioner_.apply(*sample_, context_.rows(node), cut);
    require(division.n_left > 0 && division.n_left < node.size,
            "the splitter chose a split that leaves one side empty");
    if (context_.keeps_gains) list_->gains.push_back(cut.gain);
    return record(node, division, order);
  }

  /// Splits a node if it is worth it, and calls `open(child)` for each child.
  template <class Open>
  void split(const OpenNode& node, const Open& open) {
    if (batches_all_) {
      split_batch({&node, 1}, open);
    } else {
      split_alone(node, open);
    }
  }

  /// The same for some of the first of many small nodes of one size. Returns their count.
  template <class Open>
  std::size_t split_batch(std::span<const OpenNode> nodes, const Open& open) {
    search_->split_batch(nodes, batch_);
    for (const Division& division : batch_.divisions()) {
      const OpenNode& node = nodes[division.node];
      const auto [left, right] = record(node, division, order_index(node, division.feature));
      open(left);
      open(right);
    }
    list_->gains.insert(list_->gains.end(), batch_.gains.begin(), batch_.gains.end());
    for (const std::uint32_t i : batch_.left_over) split_alone(nodes[i], open);
    count_work(batch_.n_nodes() * nodes[0].size);
    return batch_.n_nodes();
  }

  /// Counts rows towards the job's progress.
  void note_finished(std::size_t n_rows) { rows_finished_ += n_rows; }

  /// Tells the job how far this grower has come, and lets it stop.
  void report() {
    training_->job().advance(static_cast<double>(rows_finished_) * share_per_row_);
    rows_finished_ = work_ = 0;
    training_->job().checkpoint();
  }

 private:
  static constexpr std::size_t kWorkBetweenCheckpoints = 1 << 14;

  template <class Open>
  void split_alone(const OpenNode& node, const Open& open) {
    if (const Cut cut = search(node); accepts(cut)) std::ranges::for_each(divide(node, cut), open);
  }

  void start_search() {
    search_->start_tree();
    best_batch_size_ = search_->best_batch_size();
    batches_all_ = most_batched_rows() > 0 && search_->batches_all();
  }

  void count_work(std::size_t n_rows) {
    work_ += n_rows * (settings().max_features + categorical().size());
    if (work_ >= kWorkBetweenCheckpoints) report();
  }

  [[gnu::always_inline]] std::array<OpenNode, 2> record(const OpenNode& node,
                                                        const Division& division,
                                                        std::int32_t order) {
    list_->add(node, division, division.read_threshold(*sample_), order);
    const std::array<OpenNode, 2> children = node.children(division.n_left);
    if (context_.is_monotonic()) divide_bounds(node, children, division.feature);
    if (context_.estimates != nullptr) hand_down_estimate(children);
    return children;
  }

  [[nodiscard]] const SplitSettings& settings() const { return training_->settings(); }
  [[nodiscard]] std::span<const std::uint32_t> categorical() const {
    return training_->table().categorical_features();
  }

  [[nodiscard]] bool is_ordered_by_node(std::uint32_t feature) const {
    return settings().orders_levels_by_node && !training_->options().has_order(feature);
  }

  LevelOrder place_levels(const OpenNode& node, std::uint32_t feature) {
    settings().checkpoint_if_large(node.size);
    LevelOrder order = ordering_.order(context_.rows(node), feature, node.key);
    sample_->place_levels(context_.rows(node), feature,
                          [&](Rank level) { return order.rank_of_level(level); });
    return order;
  }

  std::int32_t order_index(const OpenNode& node, std::uint32_t feature) {
    if (categorical().empty() || !sample_->column(feature).is_categorical)
      return SplitRule::kNumeric;
    if (is_ordered_by_node(feature)) return tree_->add_order(place_levels(node, feature));
    return static_cast<std::int32_t>(std::ranges::lower_bound(categorical(), feature) -
                                     categorical().begin());
  }

  void hand_down_estimate(const std::array<OpenNode, 2>& children) const {
    const std::span<const double> own = context_.estimates_at(children[0].begin)[1];
    for (const OpenNode& child : children)
      std::ranges::copy(own, context_.estimates_at(child.begin)[0].begin());
  }

  void divide_bounds(const OpenNode& node, const std::array<OpenNode, 2>& children,
                     std::uint32_t feature) {
    const int direction = settings().direction(feature);
    const std::size_t n_values = settings().n_values;
    const std::span<double> values(values_.take(2 * n_values), 2 * n_values);
    std::array<double, 2> impurities{};
    if (direction != 0)
      summarizer_.write_values(std::array{context_.rows(children[0]), context_.rows(children[1])},
                               values, impurities);
    const auto [left, right] =
        context_.bounds[node.begin].divide(direction, values[n_values - 1], values.back());
    context_.bounds[children[0].begin] = left;
    context_.bounds[children[1].begin] = right;
  }

  const Training* training_;
  Sample* sample_;
  GrowingTree* tree_;
  SplitList* list_;
  TreeContext context_;
  std::unique_ptr<Search> search_;
  Summarizer summarizer_;
  LevelOrdering ordering_;
  Partitioner partitioner_;
  std::size_t fewest_rows_;
  std::size_t max_depth_;

  BatchResult batch_;
  std::size_t best_batch_size_ = 1;
  bool batches_all_ = false;
  Scratch<Bounds> bounds_;
  Scratch<double> estimates_;
  Scratch<double> values_;

  double share_per_row_ = 0;
  std::size_t rows_finished_ = 0;
  std::size_t work_ = 0;
};

}  // namespace hornbeam::detail
