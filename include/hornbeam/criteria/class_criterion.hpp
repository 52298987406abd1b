// The base for a loss that sums a term over the weights of the classes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/with_constant.hpp"

namespace hornbeam {

/// An additive criterion in which a row adds to a single slot, its class. `Derived` writes
///
///     double term(double class_weight) const;          // 0 for a weight of 0
///     double loss(double weight, double terms) const;  // weight times impurity; 0 if pure
///
/// where `terms` sums `term` over the classes, averaged over outputs. Moving a row changes one
/// term, so scans keep a running score. `kConvex` is as for AdditiveCriterion, and `kQuadratic`
/// says that the impurity is Gini's.
template <class Derived>
class ClassCriterion : public detail::SlotCriterion {
 public:
  static constexpr bool kConvex = false;
  static constexpr bool kQuadratic = false;

  [[nodiscard]] detail::ClassTraits traits() const final {
    return {Derived::kConvex || Derived::kQuadratic, Derived::kQuadratic};
  }

  [[nodiscard]] double impurity_of(std::span<const double> shares,
                                   std::size_t n_outputs) const final {
    double terms = 0;
    for (const double share : shares) terms += term_of(share);
    return loss_of(1.0, terms / static_cast<double>(n_outputs));
  }

  void add_terms(const double* class_weights, std::span<double> sums) const final {
    detail::vectorized([=, this] {
      detail::tabulate(sums, [&](std::size_t i, double sum)
                                 HORNBEAM_FLATTEN { return sum + term_of(class_weights[i]); });
    });
  }

  void score_terms(const detail::TotalsBlock& left, const detail::TotalsBlock& right,
                   std::size_t n_outputs, std::span<double> scores) const final {
    detail::vectorized([=, this, per_output = 1 / static_cast<double>(n_outputs)] {
      detail::tabulate(scores, [&](std::size_t i) HORNBEAM_FLATTEN {
        return -(loss_of(left.numbers[i], left.numbers[left.pitch + i] * per_output) +
                 loss_of(right.numbers[i], right.numbers[right.pitch + i] * per_output));
      });
    });
  }

  void score_cuts(const detail::ClassRows& rows, std::span<const std::uint32_t> order, Cuts cuts,
                  std::span<double> room, std::span<double> scores) const final {
    const std::size_t n = order.size();
    double* left = room.data() + (4 * rows.n_slots);
    double* right = left + (2 * (n + 1));
    std::fill(room.data(), left, 0.0);
    detail::with_constant<1>(rows.n_outputs, [&](auto n_outputs) {
      RunningSide from_left{room.data()};
      RunningSide from_right{room.data() + (2 * rows.n_slots)};
      for (std::size_t i = 1; i < n; ++i) {
        add_row(rows, n_outputs, order[i - 1], from_left, left + (2 * i));
        add_row(rows, n_outputs, order[n - i], from_right, right + (2 * (n - i)));
      }
    });
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      detail::store_lanes(left + (2 * i), detail::load_pair(left + (2 * std::size_t{cuts[i]})));
      detail::store_lanes(right + (2 * i), detail::load_pair(right + (2 * std::size_t{cuts[i]})));
    }
    detail::vectorized(
        [this, left, right, scores, per_output = 1 / static_cast<double>(rows.n_outputs)] {
          detail::tabulate(scores, [&](std::size_t i) HORNBEAM_FLATTEN {
            return -(loss_of(left[2 * i], left[(2 * i) + 1] * per_output) +
                     loss_of(right[2 * i], right[(2 * i) + 1] * per_output));
          });
        });
  }

 private:
  struct RunningSide {
    double* slots;  ///< Each slot's weight, and its term.
    double weight = 0;
    double terms = 0;
  };

  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  [[nodiscard]] HORNBEAM_FLATTEN double term_of([[maybe_unused]] double class_weight) const {
    constexpr bool kIsGiven = requires { double{self().term(class_weight)}; };
    static_assert(kIsGiven, "a ClassCriterion needs `double term(double class_weight) const`");
    if constexpr (kIsGiven) return self().term(class_weight);
    return 0;  // Keeps the static_assert the only error.
  }

  [[nodiscard]] HORNBEAM_FLATTEN double loss_of([[maybe_unused]] double weight,
                                                [[maybe_unused]] double terms) const {
    constexpr bool kIsGiven = requires { double{self().loss(weight, terms)}; };
    static_assert(kIsGiven,
                  "a ClassCriterion needs `double loss(double weight, double terms) const`");
    if constexpr (kIsGiven) return self().loss(weight, terms);
    return 0;
  }

  /// Adds a row to a side, and writes the side's weight and terms to `out`.
  [[gnu::always_inline]] void add_row(const detail::ClassRows& rows, std::size_t n_outputs,
                                      std::size_t row, RunningSide& side, double* out) const {
    const double weight = rows.weights[row];
    for (std::size_t output = 0; output < n_outputs; ++output) {
      double* slot = side.slots + (2 * std::size_t{rows.slots[(row * n_outputs) + output]});
      const double sum = slot[0] + weight;
      const double term = term_of(sum);
      side.terms += term - slot[1];
      slot[0] = sum;
      slot[1] = term;
    }
    side.weight += weight;
    out[0] = side.weight;
    out[1] = side.terms;
  }
};

}  // namespace hornbeam
