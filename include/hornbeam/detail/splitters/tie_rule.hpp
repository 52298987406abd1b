// When scores tie, and which of the tied cuts wins.
//
// That is the feature with the first priority, then its lowest threshold, then the cut with the
// missing values on the right.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/support/compiler.hpp"

namespace hornbeam::detail {

/// Scores closer than this share of their scale differ only by rounding.
inline constexpr double kTieTolerance = 1e-11;

/// The distance within which two scores of a node tie. `magnitude` is that of any terms in them
/// that cancel. It is NaN for a criterion without impurity.
inline double tie_band(const NodeSummary& node, double magnitude = 0) {
  return kTieTolerance * ((node.weight * std::abs(node.impurity)) + (1e-3 * std::abs(magnitude)));
}

/// The lowest score that ties with the best. A NaN band is taken relative to that score.
inline double tie_floor(double best, double band) {
  return best - (std::isnan(band) ? kTieTolerance * std::abs(best) : band);
}

/// A gain of zero, give or take rounding, still splits, as XOR needs. A negative one does not.
inline double accept_gain(double gain, double band, double weight) {
  const double slack = std::isnan(band) ? 1e-14 * weight : band;
  return gain >= -slack ? std::max(gain, 0.0) : -kInfinity;
}

/// What a node's scores are measured against.
struct NodeScale {
  /// A node is unfit for a kernel that leaves it to a more general one.
  enum State : std::uint8_t { kOpen, kPure, kUnfit };

  State state = kOpen;
  double weight = 0;
  double unsplit_score = 0;  ///< What a split's score has to exceed; NaN if scores are gains.
  double tie_band = 0;
  double error = 0;  ///< By which the difference of two scores can be off, beyond rounding.

  /// What a split of this score takes off the node's loss, or -inf if it is refused.
  [[nodiscard]] double gain(double score) const {
    return accept_gain(std::isnan(unsplit_score) ? score * weight : score - unsplit_score, tie_band,
                       weight);
  }
};

/// Replaces a feature by its priority in a node: a random number, which no other feature has. The
/// lowest, read as signed, comes first. `Word` has 32 bits, or is lanes of such.
template <class Word>
HORNBEAM_FLATTEN inline void hash_to_priority(Word& feature, std::uint64_t node_key) {
  feature = (feature ^ static_cast<std::uint32_t>(node_key)) * 0x9e3779b1U;
  feature =
      ((feature ^ (feature >> 15)) + static_cast<std::uint32_t>(node_key >> 32)) * 0x2c1b3c6dU;
}

inline std::int32_t priority_of(std::uint32_t feature, std::uint64_t node_key) {
  hash_to_priority(feature, node_key);
  return static_cast<std::int32_t>(feature);
}

/// Undoes each step of the hash.
inline std::uint32_t feature_of_priority(std::int32_t priority, std::uint64_t node_key) {
  const std::uint32_t mixed = (static_cast<std::uint32_t>(priority) * 0x64ea2d65U) -
                              static_cast<std::uint32_t>(node_key >> 32);
  return ((mixed ^ (mixed >> 15) ^ (mixed >> 30)) * 0xe8b2f51U) ^
         static_cast<std::uint32_t>(node_key);
}

}  // namespace hornbeam::detail
