// A split that has been made: its node's rows are on their sides.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/kernels/tree_context.hpp"

namespace hornbeam::detail {

/// Where a node has no missing values, those of other rows go to its heavier side.
enum class MissingSide : std::uint8_t { kHeavier, kRight, kLeft };

inline MissingSide missing_side(bool has_missing, bool missing_left) {
  return static_cast<MissingSide>(int{has_missing} + int{has_missing && missing_left});
}

/// A threshold that parts two neighbouring values: low <= threshold < high. If the second is
/// missing, all values go left.
inline double threshold_between(double low, double high) {
  // Adding zero turns -0 into 0, which share a rank.
  const double middle = (low / 2) + (high / 2) + 0.0;
  if ((middle >= low) & (middle < high)) [[likely]] {
    return middle;
  }
  return std::isnan(high) ? kInfinity : low + 0.0;
}

struct Division {
  std::uint32_t node = 0;  ///< Its place in the batch.
  std::uint32_t n_left = 0;
  std::uint32_t feature = 0;
  MissingSide missing = MissingSide::kHeavier;

  /// If NaN, it lies between these two: ranks where the column lists its values, and else rows.
  double threshold = kNaN;
  std::uint32_t below = 0;
  std::uint32_t above = 0;

  /// Reading their values would stall, so this prefetches and `read_threshold` is asked later.
  void set_neighbours(const Sample& sample, std::uint32_t low, std::uint32_t high) {
    below = low;
    above = high;
    if (const double* list = sample.column(feature).values) {
      __builtin_prefetch(list + below);
      __builtin_prefetch(list + above);
    } else if (!sample.is_sparse()) {
      sample.dense().with_values([&, &X = sample.dense()](const auto* table) {
        __builtin_prefetch(table + X.offset(below, feature));
        __builtin_prefetch(table + X.offset(above, feature));
      });
    }
  }

  [[nodiscard]] double read_threshold(const Sample& sample) const {
    if (!std::isnan(threshold)) return threshold;
    if (const double* list = sample.column(feature).values)
      return threshold_between(list[below], list[above]);
    return threshold_between(sample.table().source()(below, feature),
                             sample.table().source()(above, feature));
  }
};

/// What became of a batch of small nodes. Those that are not named are leaves.
class BatchResult {
 public:
  void start(std::size_t size) {
    n_nodes_ = size;
    end_ = divisions_.take(size);
    left_over.clear();
    gains.clear();
  }

  Division& add() { return *end_++; }

  [[nodiscard]] std::size_t n_nodes() const { return n_nodes_; }
  [[nodiscard]] std::span<const Division> divisions() const { return {divisions_.data(), end_}; }

  std::vector<std::uint32_t> left_over;  ///< To be searched one by one after all.
  std::vector<double> gains;             ///< Of the divisions, if they are kept.

 private:
  std::size_t n_nodes_ = 0;
  Scratch<Division> divisions_;
  Division* end_ = nullptr;
};

}  // namespace hornbeam::detail
