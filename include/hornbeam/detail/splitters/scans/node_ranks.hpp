// One feature's ranks within a node: where every scan starts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/key_sort.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

class NodeRanks {
 public:
  /// Reads a feature, and returns whether it varies in the node.
  bool load(const Sample& sample, const Rows& node, std::size_t feature) {
    size_ = node.size();
    sample.gather_ranks(node, feature, ranks_.take(size_ + kMostLanes));
    missing_rank_ = sample.column(feature).missing_rank;
    n_missing_ = 0;
    find_extremes();
    if (lowest_ == highest_) return false;
    if (highest_ == missing_rank_) set_missing_apart();
    return true;
  }

  /// By position in the node. It may be read in whole vectors.
  [[nodiscard]] std::span<const Rank> all() const { return {ranks_.data(), size_}; }

  /// The extremes of the rows that have a value.
  [[nodiscard]] Rank lowest() const { return lowest_; }
  [[nodiscard]] Rank highest() const { return highest_; }
  [[nodiscard]] std::size_t span() const { return std::size_t{highest_} - lowest_ + 1; }
  [[nodiscard]] std::size_t n_missing() const { return n_missing_; }

  /// Gives the missing values a rank of the scan's choosing, above `highest()`.
  void rank_missing_as(Rank rank) {
    if (n_missing_ == 0) return;
    vectorized([ranks = std::span(ranks_.data(), size_), old = missing_rank_, rank] {
      for (Rank& each : ranks) each = each == old ? rank : each;
    });
    missing_rank_ = rank;
  }

  /// The node's positions by rank, missing values last.
  std::span<const SortKey> sort() {
    rank_missing_as(highest_ + 1);
    const std::span<SortKey> keys(keys_.take(size_), size_);
    vectorized([keys, ranks = ranks_.data()] {
      for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = make_key(ranks[i], i);
    });
    sorter_.sort(keys, lowest_, highest_ + (n_missing_ > 0 ? 1 : 0));
    return keys;
  }

 private:
  void find_extremes() {
    std::tie(lowest_, highest_) = vectorized([ranks = all()]<class Isa>(Isa) {
      using Ranks = Lanes<Rank, Isa>;
      Ranks lowest = Ranks{} + ranks[0];
      Ranks highest = lowest;
      for_each_lanes<Rank, Isa>(ranks.size(), [&](std::size_t first, const Ranks& position) {
        Ranks some;
        load_lanes(some, ranks.data() + first);
        some = position < static_cast<Rank>(ranks.size()) ? some : ranks[0];
        lowest = some < lowest ? some : lowest;
        highest = some > highest ? some : highest;
      });
      return std::pair(smallest_lane(lowest), largest_lane(highest));
    });
  }

  void set_missing_apart() {
    std::tie(highest_, n_missing_) = vectorized([ranks = all(), missing_rank = missing_rank_] {
      Rank highest = 0;
      std::uint32_t n_missing = 0;
      for (const Rank rank : ranks) {
        const auto is_missing = static_cast<std::uint32_t>(rank == missing_rank);
        highest = std::max(highest, rank & (is_missing - 1));
        n_missing += is_missing;
      }
      return std::pair(highest, n_missing);
    });
  }

  Scratch<Rank> ranks_;
  Scratch<SortKey> keys_;
  KeySorter sorter_;
  std::size_t size_ = 0;
  std::size_t n_missing_ = 0;
  Rank lowest_ = 0;
  Rank highest_ = 0;
  Rank missing_rank_ = 0;
};

}  // namespace hornbeam::detail
