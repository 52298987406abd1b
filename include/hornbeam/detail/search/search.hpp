// How a grower asks for splits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/tree_context.hpp"
#include "hornbeam/detail/search/division.hpp"

namespace hornbeam::detail {

/// A node's split, unless its gain is -inf.
struct Cut {
  double gain = -kInfinity;  ///< What it takes off the node's loss.
  double threshold = kNaN;   ///< If NaN, it lies midway from `last_left` to the next value.
  Rank last_left = 0;
  std::uint32_t feature = 0;
  bool missing_left = false;
};

/// One thread's means of finding splits.
class Search {
 public:
  Search() = default;
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  virtual ~Search() = default;

  /// The context has changed.
  virtual void start_tree() = 0;

  virtual Cut search(const OpenNode& node) = 0;

  /// Nodes of up to so many rows can go to `split_batch`.
  [[nodiscard]] virtual std::size_t most_batched_rows() const { return 0; }

  /// A batch of fewer nodes than this is better topped up with smaller ones.
  [[nodiscard]] virtual std::size_t best_batch_size() const { return 1; }

  /// Whether larger nodes are to go there too, one at a time.
  [[nodiscard]] virtual bool batches_all() const { return false; }

  /// Takes as many of the first nodes as it likes, which have one size unless they were topped up.
  /// It finds their cuts, and moves their rows.
  virtual void split_batch(std::span<const OpenNode> /*nodes*/, BatchResult& /*result*/) {}
};

}  // namespace hornbeam::detail
