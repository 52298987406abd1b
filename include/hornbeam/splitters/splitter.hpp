// The abstract base of every way to search for a split.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/splitters/feature_draw.hpp"
#include "hornbeam/detail/splitters/tie_rule.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/sampling/random.hpp"
#include "hornbeam/splitters/split_record.hpp"

namespace hornbeam {

/// What holds for all trees of a fit. All that it points to outlives the splitter's use.
struct SplitSettings {
  const Criterion* criterion = nullptr;
  const Targets* targets = nullptr;
  detail::Job* job = nullptr;
  std::size_t n_values = 1;
  std::size_t max_features = 1;
  std::size_t min_samples_leaf = 1;
  double min_child_fraction = 0;
  std::span<const int> monotonic_cst{};  ///< Empty if no feature is constrained.

  /// Whether a categorical feature's positions are set anew at each node.
  bool orders_levels_by_node = false;

  [[nodiscard]] int direction(std::size_t feature) const {
    return monotonic_cst.empty() ? 0 : monotonic_cst[feature];
  }

  /// The rows that each side of a node's split needs.
  [[nodiscard]] std::size_t min_child_size(std::size_t n_rows) const {
    if (min_child_fraction == 0) return min_samples_leaf;
    const double share = min_child_fraction * static_cast<double>(n_rows);
    return std::max(min_samples_leaf, static_cast<std::size_t>(std::ceil(share - 1e-9)));
  }

  /// Lets a cancellation through between the steps of a large node.
  void checkpoint_if_large(std::size_t n_rows) const {
    constexpr std::size_t kLargeNode = 16384;
    if (n_rows >= kLargeNode) job->checkpoint();
  }
};

/// Proposes splits and lets the criterion score them; it knows nothing of losses. To write one,
/// subclass it and define `node_split`, with the protected members. Each thread gets its own copy,
/// made after `start_fit`.
class Splitter {
 public:
  virtual ~Splitter() = default;

  virtual SplitRecord node_split(const Node& node) = 0;

  virtual void start_fit(const SplitSettings& settings) { settings_ = settings; }

  void start_tree(const detail::Sample& sample, double min_weight_leaf) {
    sample_ = &sample;
    min_weight_leaf_ = min_weight_leaf;
    draw_.start_tree(sample, settings_.max_features, settings_.orders_levels_by_node);
  }

 protected:
  [[nodiscard]] const SplitSettings& settings() const { return settings_; }
  [[nodiscard]] const Criterion& criterion() const { return *settings_.criterion; }
  [[nodiscard]] const detail::Sample& sample() const { return *sample_; }
  [[nodiscard]] double min_weight_leaf() const { return min_weight_leaf_; }

  /// A feature's value for each row of the node, valid until the next call or `evaluate`.
  std::span<const double> values(const Node& node, std::size_t feature) {
    require(feature < sample().n_features(), "the splitter asked for feature ", feature,
            ", which does not exist");
    double* values = values_.take(node.rows.size() + detail::kMostLanes);
    sample().gather_values(node.rows, feature, values);
    return {values, node.rows.size()};
  }

  /// Calls `try_feature(feature)`, which returns whether the feature varies in the node, for
  /// `max_features` random features, and then for more until one has varied.
  template <class TryFeature>
  void for_each_feature(const Node& node, Random& random, const TryFeature& try_feature) {
    draw_.draw(node.rows, random, [&](std::span<std::uint32_t> features) {
      std::ranges::sort(features, {},
                        [&](auto feature) { return detail::priority_of(feature, node.key); });
      bool any_varied = false;
      for (const std::uint32_t feature : features) {
        any_varied |= draw_.note(feature, try_feature(feature));
        settings_.checkpoint_if_large(node.rows.size());
      }
      return any_varied;
    });
  }

  /// Completes a split by threshold with the criterion's improvement. That stays -inf if a side is
  /// too small, a monotonic constraint is broken, or the split would do harm.
  SplitRecord evaluate(const Node& node, SplitRecord split) {
    left_.clear();
    right_.clear();
    const std::span<const double> column = values(node, split.feature);
    for (std::size_t i = 0; i < column.size(); ++i) {
      (split.sends_left(column[i]) ? left_ : right_).push_back(node.rows.indices()[i]);
    }
    const Rows left = node.rows.with(left_);
    const Rows right = node.rows.with(right_);
    split.improvement =
        admits(node, split, left, right) ? improvement(node, left, right) : -kInfinity;
    return split;
  }

  /// The criterion's improvement, or -inf if it is negative beyond rounding.
  [[nodiscard]] double improvement(const Node& node, const Rows& left, const Rows& right) const {
    const double gained = criterion().impurity_improvement(left, right, node.summary);
    if (!(gained < kInfinity)) detail::refuse_answer(criterion(), detail::Answer::kScore);
    return detail::accept_gain(gained, detail::tie_band(node.summary) / node.summary.weight, 1);
  }

 private:
  bool admits(const Node& node, const SplitRecord& split, const Rows& left, const Rows& right) {
    if (std::min(left.size(), right.size()) < settings_.min_child_size(node.rows.size()))
      return false;
    if (min_weight_leaf_ > 0 && std::min(left.weight(), right.weight()) < min_weight_leaf_) {
      return false;
    }
    const int direction = settings_.direction(split.feature);
    if (direction == 0) return true;
    const std::span<double> value(values_.take(settings_.n_values), settings_.n_values);
    const auto last_value = [&](const Rows& rows) {
      return detail::last_value(criterion(), buffer_, rows, value);
    };
    return node.bounds.admit(direction, last_value(left), last_value(right));
  }

  SplitSettings settings_;
  const detail::Sample* sample_ = nullptr;
  double min_weight_leaf_ = 0;
  detail::FeatureDraw draw_;
  detail::Scratch<double> values_;
  detail::GuardedBuffer buffer_;
  std::vector<RowIndex> left_;
  std::vector<RowIndex> right_;
};

}  // namespace hornbeam
