// Has a criterion of sums or of classes score blocks of candidate splits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/kernels/side_block.hpp"
#include "hornbeam/detail/kernels/tree_context.hpp"
#include "hornbeam/detail/splitters/candidate_selector.hpp"

namespace hornbeam::detail {

class BlockScorer {
 public:
  explicit BlockScorer(const TreeContext& context)
      : context_(&context),
        statistics_(context.statistics),
        classes_(dynamic_cast<const SlotCriterion*>(&context.criterion())) {}

  /// The candidates to collect for one call. Compiled code wants them to stay in the cache.
  [[nodiscard]] std::size_t block_size() const {
    if (classes_ != nullptr) return kCompiledBlockSize;
    const std::size_t wanted = statistics_->traits().block_size;
    if (wanted > kCompiledBlockSize) return wanted;
    return std::clamp<std::size_t>(16 * wanted / statistics_->size(), 64, wanted);
  }

  /// Valid until the next call.
  const SideBlock& spare_block(std::size_t n_numbers, std::size_t capacity) {
    spare_block_.reserve(n_numbers, capacity);
    return spare_block_;
  }

  /// Scores the block's first `size` candidates. `scores` has room for their padding.
  void apply_formula(const SideBlock& block, std::size_t size, double* scores) {
    if (size != SideBlock::padded(size)) block.pad(size);
    size = SideBlock::padded(size);
    apply_formula(block.lefts(size), block.rights(size), {scores, size});
  }

  /// Refuses the candidates that have too light a side, or break `constraint_of(i)`.
  template <class ConstraintOf>
  void apply_constraints(const SideBlock& block, std::span<double> scores,
                         const ConstraintOf& constraint_of) {
    const std::size_t size = scores.size();
    for (std::size_t i = 0; context_->min_weight_leaf > 0 && i < size; ++i) {
      if (std::min(block.left(0)[i], block.right(0)[i]) < context_->min_weight_leaf)
        scores[i] = -kInfinity;
    }
    if (context_->is_balanced() && block.lefts(size).n_statistics == context_->n_sums())
      refuse_unbalanced(block, scores);
    if (!context_->is_monotonic()) return;
    double* left = last_values_.take(2 * size);
    double* right = left + size;
    write_last_values(block.lefts(size), left);
    write_last_values(block.rights(size), right);
    for (std::size_t i = 0; i < size; ++i) {
      const Constraint constraint = constraint_of(i);
      if (constraint.direction == 0) continue;
      scores[i] = select(constraint.bounds.admit(constraint.direction, left[i], right[i]),
                         scores[i], -kInfinity);
    }
  }

  /// Raises the bounds to the scores of runs of `padded(n_bins)` corners. A corner is no real
  /// split, and bounds nothing where the score is refused or undefined.
  void raise_to_corners(const TotalsBlock& left, const TotalsBlock& right, std::size_t n_bins,
                        double* bounds) {
    const std::span<double> scores(answers_.take(left.size), left.size);
    apply_formula(left, right, scores);
    vectorized([=, run = SideBlock::padded(n_bins)] {
      for (std::size_t first = 0; first < scores.size(); first += run) {
        tabulate({bounds, run}, [corner = &scores[first]](std::size_t i, double bound) {
          return std::max(bound, select(corner[i] > -kInfinity, corner[i], kInfinity));
        });
      }
    });
  }

 private:
  void apply_formula(TotalsBlock left, TotalsBlock right, std::span<double> scores) {
    if (classes_ != nullptr) {
      terms_.reserve(2, scores.size());
      sum_terms(left, terms_.left(0), terms_.left(1));
      sum_terms(right, terms_.right(0), terms_.right(1));
      return classes_->score_terms(terms_.lefts(left.size), terms_.rights(left.size),
                                   context_->settings->targets->n_outputs, scores);
    }
    left.n_statistics = right.n_statistics = statistics_->size();
    if (!statistics_->traits().is_quadratic)
      return statistics_->criterion().score_any(left, right, context_->settings->n_values, scores);
    // One division serves all of a side's statistics.
    vectorized([=, k = left.n_statistics]<class Isa>(Isa) {
      for (std::size_t i = 0; i < scores.size(); i += kLanesOf<double, Isa>) {
        Doubles<Isa> score{};
        for (const TotalsBlock& side : {left, right}) {
          Doubles<Isa> sum;
          Doubles<Isa> squares{};
          load_lanes(sum, side.numbers + i);
          const Doubles<Isa> per_weight = 1 / sum;
          for (std::size_t j = 1; j <= k; ++j) {
            load_lanes(sum, side.numbers + (j * side.pitch) + i);
            squares += sum * (sum * per_weight);
          }
          score += squares;
        }
        store_lanes(&scores[i], score * (1 / static_cast<double>(k)));
      }
    });
  }

  /// A side's last two sums count its rows below and above the node's mean, in the kernel that has
  /// them. The others see to the balance themselves.
  void refuse_unbalanced(const SideBlock& block, std::span<double> scores) const {
    const std::size_t below = 1 + statistics_->size();
    vectorized([scores, fewest = static_cast<double>(context_->settings->min_samples_leaf),
                left = block.left(below), right = block.right(below), above = block.pitch()] {
      tabulate(scores, [&](std::size_t i, double score) {
        const double least =
            std::min(std::min(left[i], left[above + i]), std::min(right[i], right[above + i]));
        return select(least >= fewest, score, -kInfinity);
      });
    });
  }

  /// The sums of such sides are their weights in some slots, outside which they have none.
  void sum_terms(const TotalsBlock& sides, double* weights, double* terms) const {
    std::copy_n(sides.numbers, sides.size, weights);
    std::fill_n(terms, sides.size, 0.0);
    for (std::size_t j = 1; j <= sides.n_statistics; ++j)
      classes_->add_terms(sides.numbers + (j * sides.pitch), {terms, sides.size});
  }

  /// The last number of each side's value, which is what a monotonic constraint orders. Without a
  /// formula for it, that is the mean of the last sum: the second class, or y.
  void write_last_values(const TotalsBlock& sides, double* last) {
    if (classes_ != nullptr || !statistics_->traits().has_value) {
      vectorized([=, sums = sides.numbers + (sides.n_statistics * sides.pitch)] {
        tabulate({last, sides.size}, [&](std::size_t i) { return sums[i] / sides.numbers[i]; });
      });
      return;
    }
    const std::size_t n_values = context_->settings->n_values;
    const std::span<double> values(answers_.take(sides.size * n_values), sides.size * n_values);
    statistics_->criterion().write_values(sides, values);
    for (std::size_t i = 0; i < sides.size; ++i) last[i] = values[((i + 1) * n_values) - 1];
  }

  const TreeContext* context_;
  const RowStatistics* statistics_;
  const SlotCriterion* classes_;
  SideBlock spare_block_;
  SideBlock terms_;
  Scratch<double> answers_;
  Scratch<double> last_values_;
};

}  // namespace hornbeam::detail
