// Sorts a small node by many features at once.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/splitters/scans/lane_keys.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// A sorting network compares the same places whatever the data, so each feature can have a vector
/// lane and one pass sorts them all, without a branch to miss.
class NetworkSort {
 public:
  static void sort(LaneKeys& keys, std::size_t n_lanes) {
    vectorized([n_lanes, all = keys.data(), network = network_for(keys.n_rows())]<class Isa>(Isa) {
      using Keys = Lanes<LaneKeys::Key, Isa>;
      for (std::size_t lane = 0; lane < n_lanes; lane += kLanesOf<LaneKeys::Key, Isa>) {
        LaneKeys::Key* const lanes = all + lane;
#pragma GCC unroll 2
        for (const Comparator comparator : network) {
          Keys a;
          Keys b;
          load_lanes(a, lanes + comparator.low);
          load_lanes(b, lanes + comparator.high);
          const Keys lower = a < b ? a : b;
          const Keys higher = a < b ? b : a;
          store_lanes(lanes + comparator.low, lower);
          store_lanes(lanes + comparator.high, higher);
        }
      }
    });
  }

 private:
  /// The offsets of two rows of keys.
  struct Comparator {
    std::uint16_t low;
    std::uint16_t high;
  };

  /// Batcher's merge exchange, which sorts any count of keys.
  static std::vector<Comparator> merge_exchange(std::size_t n) {
    std::vector<Comparator> network;
    const std::size_t top = std::bit_ceil(n) / 2;
    for (std::size_t stride = top; stride > 0; stride /= 2) {
      std::size_t distance = stride;
      std::size_t half = 0;
      for (std::size_t reach = top; reach >= stride; distance = reach - stride, reach /= 2) {
        for (std::size_t i = 0; i + distance < n; ++i) {
          if ((i & stride) != half) continue;
          network.push_back({static_cast<std::uint16_t>(i * LaneKeys::kMostFeatures),
                             static_cast<std::uint16_t>((i + distance) * LaneKeys::kMostFeatures)});
        }
        half = stride;
      }
    }
    return network;
  }

  static std::span<const Comparator> network_for(std::size_t n_rows) {
    static const auto networks = [] {
      std::array<std::vector<Comparator>, LaneKeys::kMostRows + 1> all;
      for (std::size_t n = 2; n <= LaneKeys::kMostRows; ++n) all[n] = merge_exchange(n);
      return all;
    }();
    return networks[n_rows];
  }
};

}  // namespace hornbeam::detail
