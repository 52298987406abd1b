// The base for a loss that is a function of a few sums.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/detail/criteria/block_criterion.hpp"
#include "hornbeam/detail/criteria/guarded_buffer.hpp"
#include "hornbeam/detail/support/cpu.hpp"

namespace hornbeam {

/// As the count of statistics: it depends on the targets.
inline constexpr std::size_t kDynamic = std::dynamic_extent;

namespace detail {

template <class C>
concept GivesImpurity = requires(const C& c, const Totals& totals) { double{c.impurity(totals)}; };
template <class C>
concept GivesGain = requires(const C& c, const Totals& side) { double{c.gain(side, side)}; };
template <class C>
concept GivesSideScore = requires(const C& c, const Totals& side) { double{c.side_score(side)}; };
template <class C>
concept Relabels =
    requires(const C& c, const Rows& rows, std::span<double> out) { c.relabel(rows, out); };
template <class C>
concept GivesOneValue = requires(const C& c, const Totals& totals) { double{c.value(totals)}; };
template <class C>
concept GivesValues =
    requires(const C& c, const Totals& totals, std::span<double> out) { c.value(totals, out); };

}  // namespace detail

/// You name the sums and the formula; the library sorts, sums and searches. `Derived` writes
///
///     Sums statistics(const Row& row) const;
///
/// or, with `kDynamic` for K, `n_statistics(targets)` and `statistics(row, std::span<double>)`.
/// Statistics that depend on the node, such as residuals, come from this in its place:
///
///     void relabel(const Rows& node, std::span<double> statistics) const;  // row after row
///
/// It then writes one of
///
///     double impurity(const Totals& totals) const;                 // per unit of weight
///     double gain(const Totals& left, const Totals& right) const;  // -inf refuses the split
///     double side_score(const Totals& side) const;
///
/// where `side_score` is minus weight times impurity, less any terms that add up over rows and so
/// need no statistic. It comes with Criterion's `node_impurity(rows)`. These are optional:
///
///     double value(const Totals& totals) const;  // or value(totals, std::span<double>)
///     static constexpr bool kCentred = true;     // scores get statistics less the node's means
///     static constexpr bool kConvex = true;      // a split's score is convex in its left totals
///     static constexpr bool kQuadratic = true;   // side_score is the mean of sum * sum / weight
///
/// Convexity bounds the score of a range of thresholds, which lets most be skipped. It is used
/// where there is one statistic. The formula then also meets totals that no rows have: a positive
/// weight, with a sum whose sign some row's statistic has. A quadratic score is worked out by the
/// library, without a call.
///
/// With `value` alone, a split is the best for the squared error of the rows' influences on their
/// node's value. Each side can then be made to keep `min_samples_leaf` rows below the node's mean
/// of one statistic, and as many others:
///
///     static constexpr std::size_t kBalancedStatistic = 0;
template <class Derived, std::size_t K>
class AdditiveCriterion : public detail::BlockCriterion {
 public:
  using Sums = std::array<double, K == kDynamic ? 1 : K>;
  using Totals = hornbeam::Totals;

  static constexpr bool kCentred = false;
  static constexpr bool kConvex = false;
  static constexpr bool kQuadratic = false;
  static constexpr std::size_t kBalancedStatistic = detail::AdditiveTraits::kNoStatistic;

  [[nodiscard]] detail::AdditiveTraits traits() const final {
    constexpr bool kHasValue = detail::GivesOneValue<Derived> || detail::GivesValues<Derived>;
    constexpr int kFormulas = int{detail::GivesImpurity<Derived>} +
                              int{detail::GivesGain<Derived>} +
                              int{detail::GivesSideScore<Derived>};
    constexpr bool kNamesFormula = requires { &Derived::impurity; } || requires {
      &Derived::gain;
    } || requires { &Derived::side_score; };
    static_assert(
        kFormulas == 1 ||
            (kFormulas == 0 && !kNamesFormula && kHasValue && !detail::Relabels<Derived>),
        "an AdditiveCriterion needs exactly one of `double impurity(const Totals&) const`, "
        "`double gain(const Totals&, const Totals&) const` and `side_score`, or `value` alone");
    static_assert(
        kFormulas == 0 || Derived::kBalancedStatistic == detail::AdditiveTraits::kNoStatistic,
        "kBalancedStatistic is for a criterion with `value` alone");
    static_assert(!detail::GivesSideScore<Derived> ||
                      !std::same_as<decltype(&Derived::node_impurity),
                                    decltype(&detail::BlockCriterion::node_impurity)>,
                  "side_score comes with `double node_impurity(const Rows&) const`");
    static_assert(
        kHasValue || !requires { &Derived::value; },
        "value must be `double value(const Totals&) const` or "
        "`void value(const Totals&, std::span<double>) const`");
    static_assert(!Derived::kCentred || (detail::GivesSideScore<Derived> && !kHasValue),
                  "kCentred is for a criterion with side_score and without value");
    detail::Formula formula =
        detail::GivesGain<Derived> ? detail::Formula::kGain : detail::Formula::kImpurity;
    if (detail::GivesSideScore<Derived>) formula = detail::Formula::kSideScore;
    if (kFormulas == 0) formula = detail::Formula::kInfluence;
    static_assert(!Derived::kQuadratic || Derived::kCentred, "kQuadratic comes with kCentred");
    return {.formula = formula,
            .has_value = kHasValue,
            .is_centred = Derived::kCentred,
            .is_convex = Derived::kConvex || Derived::kQuadratic,
            .is_quadratic = Derived::kQuadratic,
            .relabels = detail::Relabels<Derived>,
            .balanced = Derived::kBalancedStatistic};
  }

  /// With `kDynamic`, one for each output unless `Derived` overrides this.
  [[nodiscard]] std::size_t n_statistics(const Targets& targets) const override {
    return K == kDynamic ? targets.n_outputs : K;
  }

  [[nodiscard]] std::size_t n_values(const Targets& targets) const override {
    return detail::GivesOneValue<Derived> ? 1 : targets.n_slots();
  }

  /// Without `side_score`, rows reach the formulas only through `statistics`, so one pass tells.
  [[nodiscard]] bool reads_side_data(const Targets& targets) const override {
    if (detail::GivesSideScore<Derived>) return true;
    bool was_read = false;
    Targets watched = targets;
    watched.side_data.report_reads_to(was_read);
    check(watched);
    std::vector<double> statistics(watched.n_rows() * n_statistics(watched));
    if (!was_read) write_statistics(detail::AllRows(watched).rows(), statistics);
    return was_read;
  }

  void write_statistics(const Rows& rows, std::span<double> statistics) const final {
    constexpr bool kReturns = requires(const Row& row) {
      { self().statistics(row) } -> std::same_as<Sums>;
    };
    constexpr bool kWrites = requires(const Row& row) { self().statistics(row, statistics); };
    static_assert(
        (kReturns && K != kDynamic) || kWrites || detail::Relabels<Derived>,
        "an AdditiveCriterion needs `Sums statistics(const Row&) const`, or with kDynamic "
        "`void statistics(const Row&, std::span<double>) const`");
    const std::size_t k = n_statistics(rows.targets());
    if constexpr (detail::Relabels<Derived>) {
      thread_local detail::GuardedBuffer buffer;
      const std::span<double> all = statistics.first(rows.size() * k);
      const auto written = buffer.fill(all, all.size(), detail::GuardedBuffer::kBlank,
                                       [&](auto, auto own) { self().relabel(rows, own); });
      if (written != detail::GuardedBuffer::Written::kAll) {
        detail::refuse(name(), ".relabel must write ", k, " numbers for each row");
      }
    } else if constexpr (kWrites) {
      thread_local detail::GuardedBuffer buffer;
      const auto written = buffer.fill(
          statistics.first(rows.size() * k), k, 0.0,
          [&](std::size_t i, std::span<double> own) { self().statistics(rows[i], own); });
      if (written == detail::GuardedBuffer::Written::kTooMany) {
        detail::refuse(name(), ".statistics wrote more numbers than n_statistics, which is ", k,
                       detail::advice_on_task(*this, k));
      }
    } else if constexpr (kReturns) {
      if (k != K) {
        detail::refuse(name(), ".statistics gives ", K, " numbers, but n_statistics is ", k);
      }
      for (std::size_t i = 0; i < rows.size(); ++i) {
        std::ranges::copy(self().statistics(rows[i]), &statistics[i * K]);
      }
    }
  }

  void score_splits(const detail::TotalsBlock& left, const detail::TotalsBlock& right,
                    std::span<double> scores) const final {
    if (left.n_statistics == kUsual) {
      detail::vectorized([this, scores, left, right] {
        detail::tabulate(scores, [&](std::size_t i) HORNBEAM_FLATTEN {
          return score({left.numbers + i, kUsual, left.pitch},
                       {right.numbers + i, kUsual, right.pitch});
        });
      });
    } else {
      for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = score(left[i], right[i]);
    }
  }

  void score_groups(const detail::TotalsBlock& groups, std::span<double> answers) const final {
    const auto answer = [&]([[maybe_unused]] const Totals& group) HORNBEAM_FLATTEN {
      if constexpr (detail::GivesImpurity<Derived>) return double{self().impurity(group)};
      if constexpr (detail::GivesSideScore<Derived>) return double{self().side_score(group)};
      return kNaN;
    };
    if (groups.n_statistics == kUsual) {
      detail::vectorized([=] {
        detail::tabulate(answers, [&](std::size_t i) HORNBEAM_FLATTEN {
          return answer({groups.numbers + i, kUsual, groups.pitch});
        });
      });
    } else {
      for (std::size_t i = 0; i < answers.size(); ++i) answers[i] = answer(groups[i]);
    }
  }

  void write_values(const detail::TotalsBlock& groups,
                    [[maybe_unused]] std::span<double> values) const final {
    if (groups.size == 0) return;
    [[maybe_unused]] const std::size_t width = values.size() / groups.size;
    if constexpr (detail::GivesOneValue<Derived>) {
      if (width != 1) detail::refuse(name(), ".value gives one number, but n_values is ", width);
      if (groups.n_statistics == kUsual) {
        return detail::vectorized([=, this] {
          detail::tabulate(values, [&](std::size_t i) HORNBEAM_FLATTEN {
            return double{self().value(Totals(groups.numbers + i, kUsual, groups.pitch))};
          });
        });
      }
      for (std::size_t i = 0; i < groups.size; ++i) values[i] = self().value(groups[i]);
    } else if constexpr (detail::GivesValues<Derived>) {
      thread_local detail::GuardedBuffer buffer;
      detail::collect_values(*this, buffer, values, width,
                             [&](auto i, std::span<double> own) { self().value(groups[i], own); });
    }
  }

 private:
  /// Only with the count of sums known to the compiler does a formula vectorise across groups.
  static constexpr std::size_t kUsual = K == kDynamic ? 1 : K;

  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  [[nodiscard]] HORNBEAM_FLATTEN double score([[maybe_unused]] const Totals& left,
                                              [[maybe_unused]] const Totals& right) const {
    if constexpr (detail::GivesGain<Derived>) {
      return self().gain(left, right);
    } else if constexpr (detail::GivesSideScore<Derived>) {
      return self().side_score(left) + self().side_score(right);
    } else if constexpr (detail::GivesImpurity<Derived>) {
      return -((left.weight() * self().impurity(left)) + (right.weight() * self().impurity(right)));
    } else {
      return kNaN;  // Keeps the static_assert above the only error.
    }
  }
};

}  // namespace hornbeam
