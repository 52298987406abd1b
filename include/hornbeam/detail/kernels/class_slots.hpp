// A node's classes, as every kernel for classes numbers and scales them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/kernels/block_scorer.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam::detail {

/// Only the classes that a node holds get a slot, so most nodes of a tree of many classes cost what
/// those of a few do.
class ClassSlots {
 public:
  /// With more slots than this, a criterion's running score beats writing all of them at each cut.
  static constexpr std::size_t kMostWritten = 16;

  explicit ClassSlots(const TreeContext& context)
      : criterion_(&dynamic_cast<const SlotCriterion&>(context.criterion())),
        traits_(criterion_->traits()),
        n_outputs_(context.settings->targets->n_outputs),
        slot_of_class_(context.settings->targets->n_slots()),
        labels_(slot_of_class_.size()),
        totals_(slot_of_class_.size()),
        shares_(slot_of_class_.size()),
        counts_(4 * slot_of_class_.size()) {}

  [[nodiscard]] const SlotCriterion& criterion() const { return *criterion_; }
  [[nodiscard]] ClassTraits traits() const { return traits_; }
  [[nodiscard]] std::size_t n_classes() const { return slot_of_class_.size(); }
  [[nodiscard]] std::size_t n_outputs() const { return n_outputs_; }

  /// Starts on a node of one output, from its rows' tags.
  void count(std::span<const Tag> tags) {
    if (n_classes() == 2) {
      Tag all = 0;
      Tag ones = 0;
      for (const Tag tag : tags) {
        all += count_of(tag);
        ones += count_of(tag) & (0 - class_of(tag));
      }
      return number(std::array{all - ones, ones}.data());
    }
    if (are_few(tags.size())) {
      return add_few(tags.size(), [&](std::size_t i) {
        return std::pair<std::uint32_t, double>(class_of(tags[i]), count_of(tags[i]));
      });
    }
    // Many rows take turns among four tallies, so that none waits for the row before.
    const std::size_t n = n_classes();
    const std::size_t n_shared = tags.size() >= 4 * n ? tags.size() & ~std::size_t{3} : 0;
    Tag* __restrict counts = counts_.data();
    std::fill_n(counts, n_shared > 0 ? 4 * n : n, 0);
    for (std::size_t i = 0; i < n_shared; i += 4) {
      const std::array four{tags[i], tags[i + 1], tags[i + 2], tags[i + 3]};
      for (std::size_t j = 0; j < 4; ++j) counts[(j * n) + class_of(four[j])] += count_of(four[j]);
    }
    for (const Tag tag : tags.subspan(n_shared)) counts[class_of(tag)] += count_of(tag);
    for (std::size_t i = 0; n_shared > 0 && i < n; ++i)
      counts[i] += counts[n + i] + counts[(2 * n) + i] + counts[(3 * n) + i];
    number(counts_.data());
  }

  /// Starts on a node, whose weight in each class is given.
  template <class Weight>
  void number(const Weight* weight_of_class) {
    std::uint32_t size = 0;
    for (std::size_t label = 0; label < n_classes(); ++label) {
      slot_of_class_[label] = size;
      labels_[size] = static_cast<std::uint32_t>(label);
      totals_[size] = weight_of_class[label];
      size += weight_of_class[label] > 0 ? 1 : 0;
    }
    set_size(size);
  }

  /// Whether a node of so many labels is better started by `add_few`.
  [[nodiscard]] bool are_few(std::size_t n_labels) const {
    return 32 + (4 * n_labels) < n_classes();
  }

  /// Starts on a node from each label's `class_and_weight(i)`, and looks at no other class.
  template <class ClassAndWeight>
  void add_few(std::size_t n_labels, const ClassAndWeight& class_and_weight) {
    std::uint32_t size = 0;
    for (std::size_t i = 0; i < n_labels; ++i) {
      const auto [label, weight] = class_and_weight(i);
      std::uint32_t& slot = slot_of_class_[label];
      if (slot >= size || labels_[slot] != label) {
        slot = size++;
        labels_[slot] = label;
        totals_[slot] = 0;
      }
      totals_[slot] += weight;
    }
    set_size(size);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_pure() const { return size_ == n_outputs_; }
  [[nodiscard]] double weight() const { return weight_; }
  [[nodiscard]] std::uint32_t label(std::size_t slot) const { return labels_[slot]; }
  [[nodiscard]] double total(std::size_t slot) const { return totals_[slot]; }
  [[nodiscard]] const std::uint32_t* slot_of_class() const { return slot_of_class_.data(); }

  [[nodiscard]] NodeScale scale(std::size_t most_slots = kMostItems) {
    if (is_pure()) return {NodeScale::kPure, weight_, 0, 0};
    if (size_ > most_slots) return {NodeScale::kUnfit, weight_, 0, 0};
    if (traits_.is_quadratic && n_outputs_ == 1) {
      double squares = 0;
      for (std::size_t slot = 0; slot < size_; ++slot) squares += totals_[slot] * totals_[slot];
      return scale_of(weight_, weight_ - (squares / weight_));
    }
    for (std::size_t slot = 0; slot < size_; ++slot) shares_[slot] = totals_[slot] / weight_;
    const double impurity = criterion_->impurity_of({shares_.data(), size_}, n_outputs_);
    if (!std::isfinite(impurity)) refuse_answer(*criterion_, Answer::kImpurity);
    return scale_of(weight_, weight_ * impurity);
  }

  /// The same for a node of the only two classes.
  [[nodiscard]] NodeScale scale_of_two(double zeros, double ones) {
    if (!traits_.is_quadratic) {
      number(std::array{zeros, ones}.data());
      return scale();
    }
    NodeScale scale = scale_of(zeros + ones, 2 * zeros * ones / (zeros + ones));
    scale.state = zeros * ones == 0 ? NodeScale::kPure : NodeScale::kOpen;
    return scale;
  }

  static NodeScale scale_of(double weight, double loss) {
    return {NodeScale::kOpen, weight, -loss, tie_band({1, loss}, weight)};
  }

  /// As `HistogramKernel::raise_bounds`.
  ///
  /// With two classes, no cut beats sending all of one class left and all of the other right. With
  /// more, the bin's rows are left out of both sides, as more rows never lower a concave loss.
  void raise_bounds(BlockScorer& scorer, const SideBlock& edges, std::size_t at, std::size_t n_bins,
                    double* bounds) const {
    const std::size_t run = SideBlock::padded(n_bins);
    edges.pad(at + n_bins + 1);
    if (size_ > 2) {
      return scorer.raise_to_corners({edges.left(0) + at, run, edges.pitch(), size_},
                                     {edges.right(0) + at + 1, run, edges.pitch(), size_}, n_bins,
                                     bounds);
    }
    const SideBlock& room = scorer.spare_block(3, 2 * run);
    vectorized([&, at, run] {
      const auto write = [&](const double* from, double* to, std::size_t corner) {
        const double* first = from + edges.pitch() + at + corner;
        const double* second = from + (2 * edges.pitch()) + at + 1 - corner;
        to += corner * run;
        tabulate({to, run}, [=](std::size_t i) { return first[i] + second[i]; });
        tabulate({to + room.pitch(), run}, [=](std::size_t i) { return first[i]; });
        tabulate({to + (2 * room.pitch()), run}, [=](std::size_t i) { return second[i]; });
      };
      for (std::size_t corner = 0; corner < 2; ++corner) {
        write(edges.left(0), room.left(0), corner);
        write(edges.right(0), room.right(0), corner);
      }
    });
    scorer.raise_to_corners(room.lefts(2 * run), room.rights(2 * run), n_bins, bounds);
  }

 private:
  void set_size(std::size_t size) {
    size_ = size;
    weight_ = std::accumulate(totals_.data(), totals_.data() + size, 0.0) /
              static_cast<double>(n_outputs_);
  }

  const SlotCriterion* criterion_;
  ClassTraits traits_;
  std::size_t n_outputs_;
  std::vector<std::uint32_t> slot_of_class_;
  std::vector<std::uint32_t> labels_;
  std::vector<double> totals_;
  std::vector<double> shares_;
  std::vector<Tag> counts_;
  std::size_t size_ = 0;
  double weight_ = 0;
};

}  // namespace hornbeam::detail
