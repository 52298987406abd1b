// Random numbers that are the same on every platform, which <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/support/no_contraction.hpp"

namespace hornbeam {

/// SplitMix64 (Steele, Lea and Flood). Its state is one word, so every node can have its own.
class Random {
 public:
  explicit Random(std::uint64_t key) : state_(key) {}

  void skip(std::uint64_t n_numbers) { state_ += n_numbers * 0x9e3779b97f4a7c15; }

  std::uint64_t next() {
    skip(1);
    std::uint64_t bits = (state_ ^ (state_ >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// Uniform in [0, bound), with a bias under 2^-32.
  std::uint32_t below(std::uint32_t bound) {
    const std::uint64_t bits = next();
    const std::uint64_t low = (bits & 0xffffffff) * bound;
    return static_cast<std::uint32_t>((((bits >> 32) * bound) + (low >> 32)) >> 32);
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

namespace detail {

/// The high half of Knuth's MMIX congruence: a third of the work, and sound for the short run of
/// draws that shuffles a node's features.
class QuickRandom {
 public:
  explicit QuickRandom(Random& seeder) : state_(seeder.next()) {}

  /// Uniform in [0, bound), with a bias under `bound` / 2^32.
  std::uint32_t below(std::uint32_t bound) {
    state_ = (state_ * 6364136223846793005) + 1442695040888963407;
    return static_cast<std::uint32_t>(((state_ >> 32) * bound) >> 32);
  }

 private:
  std::uint64_t state_;
};

/// Fisher and Yates. std::shuffle differs between standard libraries.
inline void shuffle(std::span<std::uint32_t> items, Random random) {
  for (auto n_left = static_cast<std::uint32_t>(items.size()); n_left > 1; --n_left)
    std::swap(items[n_left - 1], items[random.below(n_left)]);
}

/// The key of an independent stream: a tree's within a forest, or a child's under its parent.
inline std::uint64_t derive_key(std::uint64_t parent, std::uint64_t branch) {
  return Random(parent ^ Random(branch).next()).next();
}

}  // namespace detail

}  // namespace hornbeam
