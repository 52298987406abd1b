// The cuts that a batch of an extra tree's nodes try, and the side that each gives each row.
#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/search/division.hpp"
#include "hornbeam/detail/splitters/random_threshold.hpp"
#include "hornbeam/detail/support/round_down.hpp"

namespace hornbeam::detail {

/// Each cut has a lane, and a bit in a word of each of its node's rows, set if the row goes left.
struct RandomCuts {
  struct OfNode {
    std::uint32_t first_lane;
    std::uint32_t size;
    std::uint32_t* words;  ///< Those of one 32 cuts are followed by those of the next.
  };

  /// With missing values a feature has two cuts. Returns a bound on the lanes.
  std::size_t start_batch(std::size_t n_nodes, std::size_t n_rows, std::size_t n_wanted) {
    const std::size_t most_lanes = n_nodes * 2 * n_wanted;
    for (auto* by_lane : {&features, &priorities, &missing}) by_lane->take(most_lanes + kMostLanes);
    thresholds.take(most_lanes + kMostLanes);
    pitch = padded_to_lanes(n_rows);
    words_each = pitch * ((2 * n_wanted / 32) + 1);
    words.take(n_nodes * words_each);
    of_node.take(n_nodes);
    for (std::size_t i = 0; i < n_nodes; ++i) of_node[i] = {0, 0, &words[i * words_each]};
    order.take(n_nodes + 1);
    n_ordered = size = 0;
    return most_lanes;
  }

  /// Gives a node the next lanes.
  void add_node(std::uint32_t node, std::uint32_t n_lanes) {
    order[n_ordered++] = node;
    of_node[node].first_lane = size;
    size += of_node[node].size = n_lanes;
  }

  [[nodiscard]] std::uint32_t* words_of(const OfNode& node, std::size_t cut) const {
    assert(cut / 32 * pitch < words_each);
    return node.words + (cut / 32 * pitch);
  }

  /// Those that have cuts, in the order of their lanes.
  [[nodiscard]] std::span<const std::uint32_t> nodes() const { return {order.data(), n_ordered}; }

  Scratch<std::uint32_t> order;
  std::size_t n_ordered = 0;
  std::size_t pitch = 0;  ///< The rows of a node, padded to whole vectors.
  std::size_t words_each = 0;
  Scratch<OfNode> of_node;
  Scratch<std::uint32_t> words;

  std::uint32_t size = 0;
  Scratch<std::uint32_t> features;
  Scratch<std::uint32_t> priorities;
  Scratch<std::uint32_t> missing;  ///< Each a MissingSide.
  Scratch<double> thresholds;      ///< NaN in a lane that holds no cut.
};

/// Draws many features' thresholds at once. `T` is the type of the table's values.
template <class T>
struct ThresholdDraws {
  void reserve(std::size_t size) {
    for (auto* each : {&lowest, &highest, &limits}) each->take(size + kMostLanes);
    shares.take(size + kMostLanes);
  }

  /// For a run of one node's features, from place `at` on.
  template <class Isa>
  HORNBEAM_FLATTEN void hash(const std::uint32_t* features, std::uint32_t* priorities,
                             std::size_t at, std::size_t size, std::uint64_t key) const {
    for (std::size_t first = 0; first < size; first += kLanesOf<std::uint32_t, Isa>) {
      Words<Isa> priority;
      load_lanes(priority, features + first);
      Words<Isa> share = priority;
      hash_to_priority(priority, key);
      hash_to_share(share, key);
      store_lanes(priorities + first, priority);
      store_lanes(&shares[at + first], share);
    }
  }

  /// Writes the thresholds, with NaN for a feature that has one value, and their limits.
  template <class Isa>
  HORNBEAM_FLATTEN void place(Isa isa, std::size_t size, double* thresholds) const {
    constexpr std::size_t kLanes = kLanesOf<double, Isa>;
    for (std::size_t first = 0; first < size; first += kLanes) {
      Doubles<Isa> low;
      Doubles<Isa> high;
      Doubles<Isa> threshold;
      load_as_doubles(isa, &lowest[first], low);
      load_as_doubles(isa, &highest[first], high);
      load_as_doubles(isa, &shares[first], threshold);
      place_threshold(low, high, threshold);
      store_lanes(thresholds + first, low < high ? threshold : kNaN);
    }
    const std::size_t padded = padded_to_lanes(size);
    HORNBEAM_INDEPENDENT_LOOP
    for (std::size_t i = 0; i < padded; ++i)
      limits[i] =
          sizeof(T) == sizeof(double) ? static_cast<T>(thresholds[i]) : round_down(thresholds[i]);
  }

  Scratch<T> lowest;
  Scratch<T> highest;
  Scratch<std::int32_t> shares;
  Scratch<T> limits;  ///< The highest T that goes left.
};

}  // namespace hornbeam::detail
