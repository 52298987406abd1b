// The orders in which a grower can take a tree's open nodes.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/grower.hpp"

namespace hornbeam::detail {

/// Splits one node, and appends its children that may split in turn.
inline void split_node(Grower& grower, OpenNode node, std::vector<OpenNode>& open) {
  std::size_t n_finished = node.size;
  grower.split(node, [&](const OpenNode& child) {
    if (!grower.may_split(child)) return;
    open.push_back(child);
    n_finished -= child.size;
  });
  grower.note_finished(n_finished);
}

/// Large nodes are split one by one, and small ones wait in a queue for each size. Children are
/// smaller than their parents, so one sweep from the largest size empties all queues.
class DepthFirst {
 public:
  void grow(Grower& grower, const OpenNode& root) {
    // Enough rows to fill the batches of most sizes, and few enough to stay in the cache.
    constexpr std::size_t kMostValues = 400'000;
    const std::size_t most_waiting =
        std::clamp<std::size_t>(kMostValues / grower.n_features(), 256, 8192);
    const std::size_t most_batched = grower.most_batched_rows();
    by_size_.resize(most_batched + 1);
    open_.assign(1, root);
    std::size_t n_waiting = 0;
    while (!open_.empty()) {
      const OpenNode node = open_.back();
      open_.pop_back();
      if (node.size > most_batched) {
        split_node(grower, node, open_);
      } else {
        by_size_[node.size].push_back(node);
        n_waiting += node.size;
      }
      if (n_waiting >= most_waiting || (open_.empty() && n_waiting > 0)) {
        sweep(grower);
        grower.note_finished(std::exchange(n_waiting, 0));
      }
    }
  }

 private:
  void sweep(Grower& grower) {
    for (std::size_t size = by_size_.size() - 1; size > 1; --size) {
      top_up(size, grower.best_batch_size());
      for (std::span<const OpenNode> nodes = by_size_[size]; !nodes.empty();) {
        // Leaves go to a queue that nothing reads, which spares a branch. Copied whole,
        // a child would have to wait until its fields have reached the cache.
        const std::size_t n_split = grower.split_batch(nodes, [&](const OpenNode& child) {
          by_size_[child.size * static_cast<std::size_t>(grower.may_split(child))]
              .emplace_back() = {child.begin, child.size, child.key, child.depth, child.left_turns};
        });
        by_size_[0].clear();
        nodes = nodes.subspan(n_split);
      }
      by_size_[size].clear();
    }
  }

  /// The larger sizes have too few nodes to fill a batch, and take in somewhat smaller ones.
  void top_up(std::size_t size, std::size_t n_wanted) {
    std::vector<OpenNode>& own = by_size_[size];
    for (std::size_t other = size - 1;
         !own.empty() && own.size() < n_wanted && 2 * other > size && other > 2;) {
      if (by_size_[other].empty()) {
        --other;
        continue;
      }
      own.push_back(by_size_[other].back());
      by_size_[other].pop_back();
    }
  }

  std::vector<OpenNode> open_;
  std::vector<std::vector<OpenNode>> by_size_;
};

/// Splits the node that gains most, until there are `max_leaves`.
inline void grow_best_first(Grower& grower, const OpenNode& root, double weight,
                            std::size_t max_leaves) {
  struct Candidate {
    std::uint64_t gain;  // Its leading bits, so that gains which differ only by rounding tie.
    OpenNode node;
    Cut cut;
  };
  const auto gains_less = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.gain, a.node.key) < std::tie(b.gain, b.node.key);
  };
  std::priority_queue<Candidate, std::vector<Candidate>, decltype(gains_less)> frontier(gains_less);
  std::vector<OpenNode> open{root};
  const double n_passes = std::log2(std::min<std::size_t>(max_leaves, root.size));
  std::size_t n_noted = 0;
  for (std::size_t n_leaves = 1; n_leaves < max_leaves; ++n_leaves) {
    // No row is finished before the end, but each doubling of the leaves takes about one pass.
    const auto n_due = static_cast<std::size_t>(root.size * std::log2(n_leaves) / n_passes);
    grower.note_finished(n_due - std::exchange(n_noted, n_due));
    for (const OpenNode& node : std::exchange(open, {})) {
      const Cut cut = grower.may_split(node) ? grower.search(node) : Cut{};
      const auto bits = std::bit_cast<std::uint64_t>((cut.gain / weight) + 0.0);
      if (grower.accepts(cut)) frontier.push({(bits + (1U << 19)) >> 20, node, cut});
    }
    if (frontier.empty()) break;
    const Candidate best = frontier.top();
    frontier.pop();
    for (const OpenNode& child : grower.divide(best.node, best.cut)) open.push_back(child);
  }
  grower.note_finished(root.size - n_noted);
}

/// Shares one tree among threads. Large nodes are split in rounds until there are enough subtrees
/// to go round; each of those then grows on one thread.
inline void grow_in_parallel(Job& job, std::span<const std::unique_ptr<Grower>> growers,
                             const OpenNode& root) {
  constexpr std::size_t kSubtreesPerWorker = 8;
  const std::size_t most_rows =
      std::max(root.size / (kSubtreesPerWorker * growers.size()), growers[0]->most_batched_rows());
  std::vector<OpenNode> large{root};
  std::vector<OpenNode> small;
  while (!large.empty()) {
    std::vector<std::vector<OpenNode>> children(large.size());
    job.for_each(large.size(), std::min(growers.size(), large.size()),
                 [&](auto i, auto worker) { split_node(*growers[worker], large[i], children[i]); });
    large.clear();
    for (const std::vector<OpenNode>& pair : children) {
      for (const OpenNode& node : pair) (node.size > most_rows ? large : small).push_back(node);
    }
  }
  std::ranges::sort(small, std::greater{}, &OpenNode::size);
  std::vector<DepthFirst> orders(growers.size());
  job.for_each(small.size(), std::min(growers.size(), small.size()),
               [&](auto i, auto worker) { orders[worker].grow(*growers[worker], small[i]); });
}

}  // namespace hornbeam::detail
