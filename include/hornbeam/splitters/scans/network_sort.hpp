// Sorts a small node by many features at once.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/codes.hpp"
#include "hornbeam/splitters/scans/items.hpp"
#include "hornbeam/support/cpu.hpp"
#include "hornbeam/support/lanes.hpp"

namespace hornbeam {

/// A sorting network compares the same places whatever the data, so each feature can have a vector
/// lane and one pass sorts them all, without a branch to miss.
class NetworkSort {
 public:
  using Key = std::int32_t;
  static constexpr unsigned kPositionBits = 8;
  static constexpr std::size_t kMostFeatures = 16;
  static constexpr std::size_t kMostRows = 128;
  static constexpr std::size_t kMostRanks = std::size_t{1} << (31 - kPositionBits);

  using Sorted = SortedKeys<Key, kPositionBits, kMostFeatures>;

  /// Positions fill a key's lowest byte, so that they are read without a mask.
  static std::size_t position_at(const Key* key) {
    return *reinterpret_cast<const std::uint8_t*>(key);
  }

  /// Puts a feature's ranks in a lane, and returns whether they vary.
  bool load(std::size_t lane, CodeView codes, std::span<const RowIndex> rows) {
    Key* keys = keys_.data() + lane;
    Rank in_any = 0;
    Rank in_all = ~Rank{0};
    Rank position = 0;
    for (const RowIndex row : rows) {
      const Rank rank = codes[row];
      in_any |= rank;
      in_all &= rank;
      *keys = static_cast<Key>((rank << kPositionBits) | position++);
      keys += kMostFeatures;
    }
    return in_any != in_all;
  }

  void sort(std::size_t n_lanes, std::size_t n_rows) {
    vectorized([=, keys = keys_.data(), network = network_for(n_rows)]<class Isa>(Isa) {
      using Keys = Lanes<Key, Isa>;
      for (std::size_t lane = 0; lane < n_lanes; lane += sizeof(Keys) / sizeof(Key)) {
        Key* const lanes = keys + lane;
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

  [[nodiscard]] Sorted sorted(std::size_t lane, std::size_t n_rows) const {
    return {keys_.data() + lane, n_rows};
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
          network.push_back({static_cast<std::uint16_t>(i * kMostFeatures),
                             static_cast<std::uint16_t>((i + distance) * kMostFeatures)});
        }
        half = stride;
      }
    }
    return network;
  }

  static std::span<const Comparator> network_for(std::size_t n_rows) {
    static const auto networks = [] {
      std::array<std::vector<Comparator>, kMostRows + 1> all;
      for (std::size_t n = 2; n <= kMostRows; ++n) all[n] = merge_exchange(n);
      return all;
    }();
    return networks[n_rows];
  }

  alignas(64) std::array<Key, kMostRows * kMostFeatures> keys_{};
};

}  // namespace hornbeam
