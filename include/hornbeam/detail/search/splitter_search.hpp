// Has a Splitter find the splits: a user's own, or the built-in ones of a row-wise criterion.
#pragma once

#include <cmath>
#include <memory>
#include <utility>

#include "hornbeam/detail/criteria/summarizer.hpp"
#include "hornbeam/detail/search/search.hpp"

namespace hornbeam::detail {

class SplitterSearch final : public Search {
 public:
  SplitterSearch(const TreeContext& context, std::unique_ptr<Splitter> splitter)
      : context_(&context),
        splitter_(std::move(splitter)),
        summarizer_(context.criterion(), context.statistics, context.settings->n_values) {}

  void start_tree() override {
    splitter_->start_tree(*context_->sample, context_->min_weight_leaf);
  }

  Cut search(const OpenNode& open) override {
    Node node{.rows = context_->rows(open), .key = open.key, .depth = open.depth};
    node.summary = summarizer_.summarize(node.rows);
    node.summary.impurity = summarizer_.checked(node.summary.impurity);
    if (context_->is_monotonic()) node.bounds = context_->bounds[open.begin];
    if (node.summary.is_pure || node.summary.weight < 2 * context_->min_weight_leaf) return {};

    const SplitRecord split = splitter_->node_split(node);
    if (!split.is_found()) return {};
    require(split.feature < context_->sample->n_features(), "the splitter chose feature ",
            split.feature, ", which does not exist");
    require(split.last_left_rank || !std::isnan(split.threshold),
            "the splitter chose a threshold that is NaN");
    return {.gain = split.improvement * node.summary.weight,
            .threshold = split.last_left_rank ? kNaN : split.threshold,
            .last_left = split.last_left_rank.value_or(0),
            .feature = split.feature,
            .missing_left = split.missing_left};
  }

 private:
  const TreeContext* context_;
  std::unique_ptr<Splitter> splitter_;
  Summarizer summarizer_;
};

}  // namespace hornbeam::detail
