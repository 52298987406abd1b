// The features that a node gets to try.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// Draws features without replacement, and skips those that an ancestor found constant. A constant
/// counts as drawn whether it was known or not, so what is known never changes a tree.
class FeatureDraw {
 public:
  /// One node's draws. Every node starts from the same order, which this restores at a cost that
  /// follows the draws, not the features.
  class Shuffle {
   public:
    Shuffle(FeatureDraw& owner, Random& random)
        : order_(owner.order_.data()),
          picks_(owner.picks_.data()),
          size_(static_cast<std::uint32_t>(owner.order_.size())),
          random_(random) {}
    Shuffle(const Shuffle&) = delete;
    Shuffle& operator=(const Shuffle&) = delete;
    ~Shuffle() {
      for (const std::uint32_t pick : std::span(picks_, n_drawn_)) order_[pick] = pick;
    }

    [[nodiscard]] bool has_next() const { return n_drawn_ < size_; }

    std::uint32_t next() {
      const std::uint32_t pick = picks_[n_drawn_] = n_drawn_ + random_.below(size_ - n_drawn_);
      return std::exchange(order_[pick], order_[n_drawn_++]);
    }

   private:
    std::uint32_t* order_;
    std::uint32_t* picks_;
    std::uint32_t size_;
    std::uint32_t n_drawn_ = 0;
    QuickRandom random_;
  };

  /// With `orders_levels_by_node`, a category that is constant may vary further down.
  void start_tree(const Sample& sample, std::size_t n_wanted, bool orders_levels_by_node) {
    sample_ = &sample;
    orders_levels_by_node_ = orders_levels_by_node;
    constant_in_.assign(sample.n_features(), Range{});
    order_.resize(sample.n_features());
    std::iota(order_.begin(), order_.end(), 0U);
    picks_.resize(order_.size());
    offered_.resize(n_wanted);
  }

  [[nodiscard]] std::size_t n_wanted() const { return offered_.size(); }
  [[nodiscard]] bool wants_all() const { return n_wanted() == order_.size(); }

  /// Offers the wanted count of features, and then one after another until a feature varies.
  /// `try_all(features)` may reorder them, returns whether any did, and calls `note` for each.
  template <class TryAll>
  void draw(const Rows& rows, Random& random, const TryAll& try_all) {
    const Random start = random;
    random.skip(1);
    const std::span<std::uint32_t> features = skip_constants(rows, draw_wanted(start));
    if (!features.empty() && try_all(features)) return;
    draw_more(start, [&](std::uint32_t feature) {
      return may_vary(feature) && try_all(std::span(&feature, 1));
    });
  }

  /// The first of those offers, with the constants.
  std::span<std::uint32_t> draw_wanted(Random random) {
    Shuffle shuffle(*this, random);
    for (std::uint32_t i = 0, size = static_cast<std::uint32_t>(n_wanted()); i < size; ++i)
      offered_[i] = wants_all() ? i : shuffle.next();
    return offered_;
  }

  /// Makes the other offers, until `is_taken(feature)`.
  template <class IsTaken>
  void draw_more(Random random, const IsTaken& is_taken) {
    if (wants_all()) return;
    Shuffle shuffle(*this, random);
    for (std::size_t i = 0; i < n_wanted(); ++i) shuffle.next();
    while (shuffle.has_next() && !is_taken(shuffle.next())) {
    }
  }

  /// Makes these rows the current node, and keeps the features that may vary in it.
  std::span<std::uint32_t> skip_constants(const Rows& rows, std::span<std::uint32_t> features) {
    node_ = {static_cast<std::uint32_t>(sample_->first_position(rows)),
             static_cast<std::uint32_t>(rows.size())};
    std::size_t size = 0;
    for (const std::uint32_t feature : features) size += may_vary(features[size] = feature) ? 1 : 0;
    return features.first(size);
  }

  /// Notes whether a feature varies in the current node, and returns that.
  bool note(std::uint32_t feature, bool varies) {
    const bool may_change = orders_levels_by_node_ && sample_->column(feature).is_categorical;
    const std::uint32_t mask = 0U - static_cast<std::uint32_t>(!varies & !may_change);
    constant_in_[feature] = {node_.begin, node_.size & mask};
    return varies;
  }

 private:
  /// A node's range of the tree's rows. A later node that starts inside it is a descendant.
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
  };

  [[nodiscard]] bool may_vary(std::uint32_t feature) const {
    return node_.begin - constant_in_[feature].begin >= constant_in_[feature].size;
  }

  const Sample* sample_ = nullptr;
  bool orders_levels_by_node_ = false;
  std::vector<Range> constant_in_;
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> picks_;
  std::vector<std::uint32_t> offered_;
  Range node_;
};

}  // namespace hornbeam::detail
