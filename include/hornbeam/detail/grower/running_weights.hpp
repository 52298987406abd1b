// What any range of a tree's rows weighs, in constant time.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/grower/growing_tree.hpp"

namespace hornbeam::detail {

class RunningWeights {
 public:
  /// It then reads the first two of the lists.
  void assign(const Sample& sample, RowLists& lists) {
    rows_ = sample.rows();
    const std::size_t n = rows_.size();
    has_counts_ = sample.has_counts();
    if (has_counts_) {
      const Tag* tags = sample.tags(rows_);
      Counts* before = counts_ = reinterpret_cast<Counts*>(lists.take(n));
      Counts sum = before[0] = {};
      for (Tag last = 0; const Tag tag : std::span(tags, n)) {
        sum.weight += count_of(tag);
        sum.n_changes += (tag ^ std::exchange(last, tag)) > kMostCount ? 1 : 0;
        *++before = sum;
      }
      return;
    }
    double* before = weights_ = reinterpret_cast<double*>(lists.take(n));
    double sum = before[0] = 0;
    for (const RowIndex row : rows_.indices()) *++before = sum += rows_.source().weights[row];
  }

  /// These two are for a sample that has counts.
  [[nodiscard]] std::uint32_t count(std::size_t begin, std::size_t end) const {
    return counts_[end].weight - counts_[begin].weight;
  }
  [[nodiscard]] bool has_one_class(std::size_t begin, std::size_t end) const {
    return counts_[end].n_changes == counts_[begin + 1].n_changes;
  }

  /// Where a node had no missing values, they go to its heavier side.
  [[nodiscard]] SplitRule rule_of(const GrownSplit& split) const {
    const bool is_heavier = is_left_heavier(split);  // Asked in any case, which spares a branch.
    const bool missing_left = split.missing() == MissingSide::kHeavier
                                  ? is_heavier
                                  : split.missing() == MissingSide::kLeft;
    return {split.feature(), split.threshold, missing_left, split.order};
  }

 private:
  struct Counts {
    std::uint32_t weight;
    std::uint32_t n_changes;  ///< Of the class, from one row to the next.
  };

  [[nodiscard]] bool is_left_heavier(const GrownSplit& split) const {
    if (has_counts_) return count(split.begin, split.boundary) > count(split.boundary, split.end);
    const double surplus =
        (2 * weights_[split.boundary]) - weights_[split.begin] - weights_[split.end];
    if (std::abs(surplus) > 1e-7 * weights_[split.end]) return surplus > 0;
    return rows_.before(split.boundary).from(split.begin).weight() >
           rows_.before(split.end).from(split.boundary).weight() * (1 + kTieTolerance);
  }

  Rows rows_;
  bool has_counts_ = false;
  Counts* counts_ = nullptr;
  double* weights_ = nullptr;
};

}  // namespace hornbeam::detail
