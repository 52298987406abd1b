// What the search for splits knows of the tree that is growing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/criteria/row_statistics.hpp"
#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// A node that may yet be split: a range of its tree's rows.
struct OpenNode {
  std::uint32_t begin = 0;
  std::uint32_t size = 0;
  std::uint64_t key = 0;  ///< As `Node::key`.
  std::uint32_t depth = 0;
  std::uint32_t left_turns = 0;  ///< On the way to it.

  [[nodiscard]] std::array<OpenNode, 2> children(std::uint32_t n_left) const {
    return {{{begin, n_left, derive_key(key, 1), depth + 1, left_turns + 1},
             {begin + n_left, size - n_left, derive_key(key, 2), depth + 1, left_turns}}};
  }
};

/// What monotonic constraints ask of one feature's cuts in one node.
struct Constraint {
  int direction = 0;
  Bounds bounds{};
};

struct TreeContext {
  const SplitSettings* settings = nullptr;
  const RowStatistics* statistics = nullptr;  ///< Of an additive criterion.
  Sample* sample = nullptr;
  RowLists* lists = nullptr;
  double min_weight_leaf = 0;
  double least_gain = 0;        ///< That a split must have.
  bool compares_gains = false;  ///< With that, or with other nodes'.
  bool keeps_gains = false;     ///< They could not be worked out afterwards, or only as slowly.
  Bounds* bounds = nullptr;     ///< By an open node's `begin`, under monotonic constraints.
  double* estimates = nullptr;  ///< The same, for a criterion of gradients.

  /// As an EquationSolver takes them: that of a node's parent, and its own once it is searched.
  [[nodiscard]] std::array<std::span<double>, 2> estimates_at(std::size_t begin) const {
    const std::size_t size = 2 * statistics->size();
    return {
        {{estimates + (2 * begin * size), size}, {estimates + (((2 * begin) + 1) * size), size}}};
  }

  [[nodiscard]] const Criterion& criterion() const { return *settings->criterion; }
  [[nodiscard]] Rows rows(const OpenNode& node) const {
    return sample->rows(node.begin, node.size);
  }
  /// The statistics, with the two counts of a balanced one, or else the classes.
  [[nodiscard]] std::size_t n_sums() const {
    return statistics != nullptr ? statistics->size() + (is_balanced() ? 2 : 0)
                                 : settings->n_values;
  }
  [[nodiscard]] bool is_monotonic() const { return bounds != nullptr; }

  [[nodiscard]] bool counts_rows() const {
    return settings->min_samples_leaf > 1 || settings->min_child_fraction > 0 || is_balanced();
  }

  /// Whether a cut can be refused for something else than its counts of rows.
  [[nodiscard]] bool is_constrained() const { return is_monotonic() || min_weight_leaf > 0; }

  /// Whether each side needs rows below and above the node's mean of a statistic.
  [[nodiscard]] bool is_balanced() const {
    return statistics != nullptr && statistics->traits().is_balanced();
  }

  [[nodiscard]] Constraint constraint(const OpenNode& node, std::size_t feature) const {
    return is_monotonic() ? Constraint{settings->direction(feature), bounds[node.begin]}
                          : Constraint{};
  }
};

}  // namespace hornbeam::detail
