// Scores single trees on single rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/model/compact_tree.hpp"

namespace hornbeam::detail {

/// A loss whose weighted mean over rows is one minus the score: accuracy for classes, R^2 for
/// numbers, and either averaged over the outputs.
class LeafLosses {
 public:
  LeafLosses(const Shape& shape, const Targets& targets)
      : targets_(&targets), is_classifier_(shape.is_classifier()) {
    if (is_classifier_) return;
    const std::vector<double> weights = targets.weights_or_ones();
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const auto heaviest =
        static_cast<std::size_t>(std::ranges::max_element(weights) - weights.begin());
    for (std::size_t output = 0; output < targets.n_outputs; ++output) {
      // Measured from one of its own values, a constant output has a variance of exactly 0.
      const auto offset = [&](std::size_t row) { return y(row, output) - y(heaviest, output); };
      double mean = 0;
      for (std::size_t row = 0; row < weights.size(); ++row) {
        mean += weights[row] / total * offset(row);
      }
      double variance = 0;
      for (std::size_t row = 0; row < weights.size(); ++row) {
        variance += weights[row] / total * (offset(row) - mean) * (offset(row) - mean);
      }
      precisions_.push_back(variance > 0 ? 1 / variance : 0);
    }
  }

  /// Turns to another tree.
  void predict_with(const CompactTree& tree) {
    predictions_.resize(tree.n_leaves() * targets_->n_outputs);
    std::vector<double> value(tree.shape.n_values);
    for (LeafIndex leaf = 0; leaf < tree.n_leaves(); ++leaf) {
      double* predicted = &predictions_[leaf * targets_->n_outputs];
      std::uint32_t slot = 0;
      tree.leaf_values.of(leaf, slot)
          .copy_to({is_classifier_ ? value.data() : predicted, value.size()});
      auto shares = value.begin();
      for (const std::uint32_t n_classes : tree.shape.n_classes) {
        *predicted++ = static_cast<double>(std::max_element(shares, shares + n_classes) - shares);
        shares += n_classes;
      }
    }
  }

  [[nodiscard]] double loss(std::size_t row, LeafIndex leaf) const {
    const std::size_t n_outputs = targets_->n_outputs;
    double sum = 0;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      const double miss = predictions_[(leaf * n_outputs) + output] - y(row, output);
      sum += is_classifier_ ? static_cast<double>(miss != 0) : miss * miss * precisions_[output];
    }
    return sum / static_cast<double>(n_outputs);
  }

 private:
  [[nodiscard]] double y(std::size_t row, std::size_t output) const {
    return targets_->y[(row * targets_->n_outputs) + output];
  }

  const Targets* targets_;
  bool is_classifier_;
  std::vector<double> precisions_;   ///< By output, 1 / variance.
  std::vector<double> predictions_;  ///< By leaf and output.
};

}  // namespace hornbeam::detail
