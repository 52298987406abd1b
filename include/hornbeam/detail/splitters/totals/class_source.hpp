// Stands between a class criterion and the scans.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/splitters/scans/ordered_scan.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/support/with_constant.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// A group's totals are its weight in each class. Only the classes that a node holds get a slot, so
/// most nodes of a many-class tree take the paths made for two or four.
class ClassSource {
 public:
  using CriterionKind = SlotCriterion;
  static constexpr bool kIsSigned = false;

  void start_fit(const SlotCriterion& criterion, const SplitSettings& settings) {
    criterion_ = &criterion;
    const Targets& targets = *settings.targets;
    n_outputs_ = targets.n_outputs;
    n_classes_ = targets.n_slots();
    slot_of_class_.resize(n_classes_);
    if (is_binary()) {
      binary_classes_ =
          std::make_shared<std::vector<std::uint8_t>>(targets.y.begin(), targets.y.end());
      return;
    }
    auto classes = std::make_shared<std::vector<std::uint32_t>>();
    classes->reserve(targets.y.size());
    for (std::size_t row = 0; row < targets.n_rows(); ++row) {
      SlotCriterion::append_slots(targets, row, *classes);
    }
    classes_ = classes;
  }

  [[nodiscard]] bool is_convex() const { return criterion_->is_convex(); }
  static std::size_t block_size() { return kCompiledBlockSize; }

  /// Returns false to leave it to the criterion's own `summarize`.
  bool summarize_all(std::span<Node> nodes, std::span<double> values) {
    if (n_outputs_ > 1) return false;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const std::span<double> shares = values.subspan(i * n_classes_, n_classes_);
      nodes[i].summary = is_binary() ? summarize_two(nodes[i].rows, shares)
                                     : summarize_many(nodes[i].rows, shares);
    }
    return true;
  }

  /// Lays the node's terms side by side, for `with_terms`.
  LoadedNode load(const Node& node) {
    if (is_binary()) {
      n_slots_ = 2;
      double* terms = terms_.take(2 * node.rows.size());
      for_each_binary_term(
          node.rows, [&terms](Pair term) { store_lanes(std::exchange(terms, terms + 2), term); });
    } else {
      lay_out_slots(node.rows);
    }
    const NodeSummary& summary = node.summary;
    return {padded_width(n_slots_), -summary.weight * summary.impurity,
            tie_band(summary, summary.weight)};
  }

  template <class Use>
  void with_terms(const Use& use) const {
    if (n_slots_ <= 2) return use(DenseTerms<2>{terms_.data()});
    if (n_slots_ <= kMostDense) return use(DenseTerms<kMostDense>{terms_.data()});
    if (n_outputs_ == 1) return use(SlotTerms<true>{slotted()});
    use(SlotTerms<false>{slotted()});
  }

  void score(const double* left, const double* right, std::size_t width,
             std::span<double> scores) const {
    criterion_->score_splits({left, right, width, n_outputs_}, scores);
  }

  /// Scores cuts of the loaded node with a running score, for SlotTerms.
  void score(const OrderedCuts& arranged, std::span<double> scores) {
    const std::size_t size = SlotCriterion::room_needed(slotted(), arranged.order.size());
    criterion_->score_cuts(slotted(), arranged.order, arranged.cuts, {terms_.take(size), size},
                           scores);
  }

  [[nodiscard]] double weight_of(const double* totals, std::size_t width) const {
    return std::accumulate(totals, totals + width, 0.0) / static_cast<double>(n_outputs_);
  }

  /// For monotonic constraints, which need two classes: each group's share of the second.
  static void last_values(const double* totals, std::size_t /*n_values*/, std::span<double> out) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = totals[(2 * i) + 1] / (totals[2 * i] + totals[(2 * i) + 1]);
    }
  }

 private:
  static constexpr std::size_t kMostDense = 4;

  [[nodiscard]] ClassRows slotted() const {
    return {slots_.data(), weights_.data(), n_outputs_, n_slots_};
  }

  [[nodiscard]] bool is_binary() const { return n_classes_ == 2 && n_outputs_ == 1; }

  template <class Use>
  void for_each_binary_term(const Rows& rows, const Use& use) const {
    static constexpr std::array kOneHot{Pair{1, 0}, Pair{0, 1}};
    const std::uint8_t* classes = binary_classes_->data();
    const double* weights = rows.source().weights;
#pragma GCC unroll 2
    for (const std::size_t row : rows.indices()) {
      use(weights[row] * kOneHot[classes[row]]);
    }
  }

  [[nodiscard]] NodeSummary summarize_two(const Rows& rows, std::span<double> shares) const {
    Pair sums{};
    for_each_binary_term(rows, [&sums](Pair term) { sums += term; });
    const double weight = sums[0] + sums[1];
    store_lanes(shares.data(), sums / weight);
    const bool is_pure = std::min(shares[0], shares[1]) == 0;
    return {weight, select(is_pure, 0.0, criterion_->impurity_of(shares, 1)), is_pure};
  }

  NodeSummary summarize_many(const Rows& rows, std::span<double> shares) const {
    const std::uint32_t* classes = classes_->data();
    const double* weights = rows.source().weights;
    const std::uint32_t first = classes[rows.indices()[0]];
    std::ranges::fill(shares, 0.0);
    double weight = 0;
    std::uint32_t differences = 0;
    for (const std::size_t row : rows.indices()) {
      const double own = weights[row];
      shares[classes[row]] += own;
      weight += own;
      differences |= classes[row] ^ first;
    }
    if (differences == 0) {
      shares[first] = 1;
      return {weight, 0.0, true};
    }
    for (double& share : shares) share /= weight;
    return {weight, criterion_->impurity_of(shares, 1), false};
  }

  void lay_out_slots(const Rows& rows) {
    const std::size_t n = rows.size();
    std::uint32_t* __restrict slots = slots_.take(n * n_outputs_);
    double* weights = weights_.take(n);
    std::ranges::fill(slot_of_class_, 0);
    with_constant<1>(n_outputs_, [&, classes = classes_->data(), of_row = rows.source().weights,
                                  is_present = slot_of_class_.data()](auto n_outputs) {
      std::size_t i = 0;
      for (const std::size_t row : rows.indices()) {
        weights[i] = of_row[row];
        for (std::size_t output = 0; output < n_outputs; ++output) {
          const std::uint32_t own = classes[(row * n_outputs) + output];
          slots[(i * n_outputs) + output] = own;
          is_present[own] = 1;
        }
        ++i;
      }
    });
    number_classes_present({slots, n * n_outputs_});
    if (n_slots_ > kMostDense) return;

    const std::size_t width = padded_width(n_slots_);
    double* terms = terms_.take(n * width);
    std::fill_n(terms, n * width, 0.0);
    for (std::size_t i = 0; i < n; ++i) SlotTerms<false>{slotted()}.add_to(terms + (i * width), i);
  }

  /// Replaces classes by slots, numbered from 0 in the order of the classes that are marked
  /// present.
  void number_classes_present(std::span<std::uint32_t> classes) {
    std::uint32_t n_slots = 0;
    for (std::uint32_t& slot : slot_of_class_) slot = std::exchange(n_slots, n_slots + slot);
    n_slots_ = n_slots;
    if (n_slots == n_classes_) return;
    const std::uint32_t* slot_of_class = slot_of_class_.data();
#pragma GCC unroll 2
    for (std::uint32_t& each : classes) each = slot_of_class[each];
  }

  const SlotCriterion* criterion_ = nullptr;
  std::size_t n_outputs_ = 1;
  std::size_t n_classes_ = 0;
  std::size_t n_slots_ = 0;
  std::shared_ptr<const std::vector<std::uint32_t>> classes_;
  std::shared_ptr<const std::vector<std::uint8_t>> binary_classes_;  ///< In their place.
  std::vector<std::uint32_t> slot_of_class_;
  Scratch<std::uint32_t> slots_;
  Scratch<double> weights_;
  Scratch<double> terms_;
};

}  // namespace hornbeam::detail
