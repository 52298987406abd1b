// The features that a node gets to try.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// Draws features without replacement, and skips those that an ancestor found constant. A constant
/// counts as drawn whether it was known or not, so what is known never changes a tree.
class FeatureDraw {
 public:
  /// A node's range of the tree's rows. A later node that starts inside it is a descendant.
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
  };

  void start_tree(std::size_t n_features) {
    constant_in_.assign(n_features, Range{});
    order_.resize(n_features);
    std::iota(order_.begin(), order_.end(), 0U);
  }

  /// Offers `n_wanted` features, and then one after another until a feature varies.
  /// `try_all(features)` returns whether any did, and calls `note` for each.
  template <class TryAll>
  void draw(Range node, std::size_t n_wanted, Random& random, const TryAll& try_all) {
    node_ = node;
    const auto n_features = static_cast<std::uint32_t>(order_.size());
    std::uint32_t* order = order_.data();
    std::uint32_t* picks = picks_.take(n_features);
    std::uint32_t* offered = offered_.take(n_wanted);

    const Range* constant_in = constant_in_.data();
    QuickRandom quick(random);
    std::uint32_t n_drawn = 0;
    for (bool any_varied = false; !any_varied && n_drawn < n_features; n_wanted = n_drawn + 1) {
      std::size_t n_offered = 0;
      for (; n_drawn < n_wanted; ++n_drawn) {
        const std::uint32_t pick = n_drawn + quick.below(n_features - n_drawn);
        const std::uint32_t feature = std::exchange(order[pick], order[n_drawn]);
        picks[n_drawn] = pick;
        offered[n_offered] = feature;
        const Range constant = constant_in[feature];
        n_offered += static_cast<std::size_t>(node.begin - constant.begin >= constant.size);
      }
      any_varied = n_offered > 0 && try_all(std::span<const std::uint32_t>(offered, n_offered));
    }
    // Every node starts from the same order, at a cost that follows the draws, not the features.
    for (const std::uint32_t pick : std::span(picks, n_drawn)) order[pick] = pick;
  }

  /// Notes whether a feature is constant in the current node, and so in all below it.
  void note(std::uint32_t feature, bool is_constant) {
    const std::uint32_t mask = 0U - static_cast<std::uint32_t>(is_constant);
    constant_in_[feature] = {node_.begin, node_.size & mask};
  }

 private:
  std::vector<Range> constant_in_;
  std::vector<std::uint32_t> order_;
  Scratch<std::uint32_t> picks_;
  Scratch<std::uint32_t> offered_;
  Range node_;
};

}  // namespace hornbeam::detail
