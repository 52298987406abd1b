// The orders in which a builder can take a tree's open nodes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/builder.hpp"

namespace hornbeam::detail {

/// Takes from the top of the stack as many nodes as the splitter asks for. If it asks for several,
/// the smallest are put aside and later split size by size: most nodes are tiny, and their loops
/// are only predictable among equals.
inline void grow_depth_first(Builder& builder, std::vector<Node> open) {
  constexpr std::size_t kMostRowsPutAside = 16;
  const std::size_t batch_rows = builder.batch_rows();
  std::array<std::vector<Node>, kMostRowsPutAside + 1> by_size;
  std::size_t rows_aside = 0;
  std::vector<Node> batch;
  const auto split_batch = [&] {
    builder.divide(batch, builder.search(batch), [&](const Node& child) {
      const std::size_t size = child.rows.size();
      const bool is_put_aside = size <= std::min(kMostRowsPutAside, batch_rows);
      (is_put_aside ? by_size[size] : open).push_back(child);
      rows_aside += is_put_aside ? size : 0;
    });
    batch.clear();
  };

  while (!open.empty()) {
    std::size_t n_rows = 0;
    do {
      n_rows += batch.emplace_back(open.back()).rows.size();
      open.pop_back();
    } while (!open.empty() && n_rows + open.back().rows.size() <= batch_rows);
    split_batch();

    if (rows_aside < 2 * batch_rows && !open.empty()) continue;
    for (std::size_t size = kMostRowsPutAside; size > 0; --size) {
      std::swap(batch, by_size[size]);
      if (!batch.empty()) split_batch();
    }
    rows_aside = 0;
  }
}

/// Splits the node that gains most, until there are `max_leaves`.
inline void grow_best_first(Builder& builder, std::vector<Node> open, std::size_t max_leaves) {
  struct Candidate {
    std::uint64_t gain;  // Its leading bits, so that gains which differ only by rounding tie.
    Node node;
    SplitRecord split;
  };
  const auto gains_less = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.gain, a.node.key) < std::tie(b.gain, b.node.key);
  };
  std::priority_queue<Candidate, std::vector<Candidate>, decltype(gains_less)> frontier(gains_less);
  for (std::size_t n_leaves = 1; n_leaves < max_leaves; ++n_leaves) {
    const std::span<const SplitRecord> splits = builder.search(open);
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (!builder.rules().accepts(open[i], splits[i])) continue;
      const auto bits =
          std::bit_cast<std::uint64_t>(builder.rules().gain(open[i], splits[i]) + 0.0);
      frontier.push({(bits + (1U << 19)) >> 20, open[i], splits[i]});
    }
    open.clear();
    if (frontier.empty()) return;
    const Candidate best = frontier.top();
    frontier.pop();
    builder.divide({&best.node, 1}, {&best.split, 1}, append_to(open));
  }
}

/// Shares one tree among threads. Large nodes are split in rounds until there are enough subtrees
/// to go round; each of those then grows on one thread.
inline void grow_in_parallel(const Training& training, Builder& top, std::vector<Node> open,
                             std::size_t n_workers) {
  constexpr std::size_t kSubtreesPerWorker = 8;
  struct Subtree {
    GrowingTree growing_tree;
    std::vector<Node> open;
  };
  const std::size_t most_rows = training.targets().n_rows() / (kSubtreesPerWorker * n_workers);
  std::vector<std::unique_ptr<Builder>> builders;
  for (std::size_t i = 0; i < n_workers; ++i) {
    builders.push_back(std::make_unique<Builder>(training));
    builders.back()->assist(top);
  }

  const auto run_round = [&](const std::vector<Node>& nodes, bool to_the_end) {
    std::vector<Subtree> subtrees(nodes.size(), {GrowingTree(training.shape()), {}});
    training.job().for_each(
        nodes.size(), std::min(n_workers, nodes.size()), [&](auto i, auto worker) {
          Builder& builder = *builders[worker];
          const Node root = builder.start_subtree(nodes[i]);
          if (to_the_end) {
            grow_depth_first(builder, {root});
          } else {
            builder.divide({&root, 1}, builder.search({&root, 1}), append_to(subtrees[i].open));
          }
          std::swap(subtrees[i].growing_tree, builder.growing_tree());
        });
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      training.job().checkpoint();
      const std::uint32_t id_offset =
          top.growing_tree().attach(nodes[i].id, subtrees[i].growing_tree);
      for (Node& node : subtrees[i].open) {
        node.id += id_offset;
        open.push_back(node);
      }
    }
  };

  std::vector<Node> small;
  while (!open.empty()) {
    std::vector<Node> large;
    for (const Node& node : std::exchange(open, {})) {
      (node.rows.size() > most_rows ? large : small).push_back(node);
    }
    run_round(large, false);
  }
  std::ranges::sort(small, std::greater{}, [](const Node& node) { return node.rows.size(); });
  run_round(small, true);
}

}  // namespace hornbeam::detail
