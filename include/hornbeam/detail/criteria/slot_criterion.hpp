// A class criterion as the splitters see it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"

namespace hornbeam::detail {

/// Rows that each add their weight to one slot for each output. A slot is a class.
struct ClassRows {
  const std::uint32_t* slots;  ///< Row i's start at `i * n_outputs`.
  const double* weights;
  std::size_t n_outputs;
  std::size_t n_slots;
};

struct ClassTraits {
  bool is_convex = false;     ///< See ClassCriterion.
  bool is_quadratic = false;  ///< See ClassCriterion.
};

/// A loss of class weights, asked about many splits in each call. To write one, subclass
/// ClassCriterion.
/// A split's score is minus the sum of both sides' weight times impurity.
class SlotCriterion : public Criterion {
 public:
  [[nodiscard]] virtual ClassTraits traits() const = 0;

  /// Adds the term of each of some class weights to a sum of its own.
  virtual void add_terms(const double* class_weights, std::span<double> sums) const = 0;

  /// Scores splits whose sides have one sum, that of their terms.
  virtual void score_terms(const TotalsBlock& left, const TotalsBlock& right, std::size_t n_outputs,
                           std::span<double> scores) const = 0;

  /// Scores cuts of `rows` taken in `order`, in constant time for each row however many the
  /// classes are. `room` has `room_needed` places to work in.
  virtual void score_cuts(const ClassRows& rows, std::span<const std::uint32_t> order, Cuts cuts,
                          std::span<double> room, std::span<double> scores) const = 0;

  /// The impurity of rows with these class shares.
  [[nodiscard]] virtual double impurity_of(std::span<const double> shares,
                                           std::size_t n_outputs) const = 0;

  static std::size_t room_needed(const ClassRows& rows, std::size_t n_rows) {
    return 4 * (rows.n_slots + n_rows + 1);
  }

  [[nodiscard]] Task task() const final { return Task::kClassification; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const final { return false; }
  [[nodiscard]] std::string method_behind(Answer /*answer*/) const final { return "loss"; }

  void node_value(const Rows& rows, std::span<double> value) const final {
    class_shares(rows, value);
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const final {
    std::vector<double> shares(rows.targets().n_slots());
    return summarize(rows, shares).impurity;
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const final {
    const double weight = class_shares(rows, value);
    const std::size_t n_outputs = rows.targets().n_outputs;
    std::size_t n_present = 0;
    for (const double share : value) n_present += static_cast<std::size_t>(share > 0);
    if (n_present == n_outputs) return {weight, 0.0, true};
    return {weight, impurity_of(value, n_outputs), false};
  }

  void proxy_impurity_improvement(const Rows& rows, Cuts cuts,
                                  std::span<double> scores) const final {
    const Targets& targets = rows.targets();
    std::vector<std::uint32_t> slots;
    std::vector<std::uint32_t> order;
    std::vector<double> weights;
    slots.reserve(rows.size() * targets.n_outputs);
    order.reserve(rows.size());
    weights.reserve(rows.size());
    for (const Row& row : rows) {
      append_slots(targets, row.index, slots);
      order.push_back(static_cast<std::uint32_t>(order.size()));
      weights.push_back(row.weight);
    }
    const ClassRows slotted{slots.data(), weights.data(), targets.n_outputs, targets.n_slots()};
    std::vector<double> room(room_needed(slotted, rows.size()));
    score_cuts(slotted, order, cuts, room, scores);
  }

  /// Appends a row's slot for each output. Slots number the classes of all outputs in a row.
  static void append_slots(const Targets& targets, std::size_t row,
                           std::vector<std::uint32_t>& slots) {
    std::uint32_t first = 0;
    for (std::size_t output = 0; output < targets.n_outputs; ++output) {
      slots.push_back(first +
                      static_cast<std::uint32_t>(targets.y[(row * targets.n_outputs) + output]));
      first += targets.n_classes[output];
    }
  }
};

}  // namespace hornbeam::detail
