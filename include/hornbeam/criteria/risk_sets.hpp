// Who is at risk, and who has an event, at each event time of some rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/data/survival.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/support/sort_by_key.hpp"

namespace hornbeam {

/// A step is a time at which one of the rows has an event. Rows that come in the order of their
/// times need no sorting.
class RiskSets {
 public:
  void assign(const Rows& rows, std::size_t n_causes) {
    n_causes_ = n_causes;
    if (!count_in_order(rows, std::identity{})) {
      const std::span order(order_.take(rows.size()), rows.size());
      std::iota(order.begin(), order.end(), std::size_t{0});
      detail::sort_by_key(order,
                          [&](std::size_t i) { return detail::RealKey{Outcome(rows[i]).time}; });
      count_in_order(rows, [&](std::size_t i) { return order[i]; });
    }
    if (n_causes > 1) part_causes(rows);
    if (!rows.targets().side_data.empty()) delay_entries(rows);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double time(std::size_t step) const { return steps_[first_ + step].time; }
  [[nodiscard]] double at_risk(std::size_t step) const { return steps_[first_ + step].at_risk; }
  /// The weight of the events of all causes.
  [[nodiscard]] double events(std::size_t step) const { return steps_[first_ + step].events; }

  /// Of one cause, from 1 on.
  [[nodiscard]] double events(std::size_t step, std::size_t cause) const {
    return n_causes_ == 1 ? events(step) : by_cause_[(step * n_causes_) + cause - 1];
  }

  /// The first step at which a row is at risk, and the one after its last.
  struct Span {
    std::uint32_t begin;
    std::uint32_t end;
  };

  [[nodiscard]] Span steps_of(std::size_t position) const { return spans_[position]; }

 private:
  /// Of prefetching: in a large table, each of a node's rows is a cache miss.
  static constexpr std::size_t kRowsAhead = 64;

  struct Step {
    double time;
    double at_risk;
    double events;
  };

  /// Goes from the last row to the first, so that the weight at risk is a sum and no difference.
  /// Returns whether their times were in order.
  template <class Order>
  bool count_in_order(const Rows& rows, const Order& order) {
    Step* steps = steps_.take(rows.size());
    Span* spans = spans_.take(rows.size());
    auto step = static_cast<std::uint32_t>(rows.size());
    Step open{kInfinity, 0, 0};
    bool is_sorted = true;
    const double* y = rows.targets().y.data();
    const std::size_t width = rows.targets().n_outputs;
    for (std::size_t i = rows.size(); i-- > 0;) {
      if (i >= kRowsAhead) __builtin_prefetch(y + (rows.indices()[order(i - kRowsAhead)] * width));
      const Outcome own(rows[order(i)]);
      const bool is_earlier = own.time < open.time;
      is_sorted &= own.time <= open.time;
      step -= std::uint32_t{is_earlier} & std::uint32_t{open.events > 0};
      // The next row waits for this sum, and a product is quicker than a `select` of it.
      open = {own.time, open.at_risk + own.weight,
              (open.events * select(is_earlier, 0, 1)) + select(own.event > 0, own.weight, 0)};
      steps[step - 1] = open;
      spans[order(i)] = {0, step};
    }
    first_ = step - (open.events > 0 ? 1 : 0);
    size_ = rows.size() - first_;
    for (Span& span : std::span(spans, rows.size())) span.end -= first_;
    return is_sorted;
  }

  void part_causes(const Rows& rows) {
    std::fill_n(by_cause_.take(size_ * n_causes_), size_ * n_causes_, 0.0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (const Outcome own(rows[i]); own.event > 0 && own.weight > 0)
        by_cause_[((spans_[i].end - 1) * n_causes_) + own.event - 1] += own.weight;
    }
  }

  void delay_entries(const Rows& rows) {
    const std::span<Step> steps(steps_.data() + first_, size_);
    double* entering = entering_.take(size_ + 1);
    std::fill_n(entering, size_ + 1, 0.0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Outcome own(rows[i]);
      spans_[i].begin =
          detail::count_while(steps, [&](const Step& step) { return step.time <= own.entry; });
      entering[spans_[i].begin] += own.weight;
    }
    double to_come = 0;
    for (std::size_t step = size_; step-- > 0;) {
      to_come += entering[step + 1];
      steps[step].at_risk = std::max(steps[step].at_risk - to_come, steps[step].events);
    }
  }

  std::size_t n_causes_ = 1;
  std::uint32_t first_ = 0;  ///< The steps fill their array from the end.
  std::size_t size_ = 0;
  detail::Scratch<std::size_t> order_;
  detail::Scratch<Step> steps_;
  detail::Scratch<Span> spans_;
  detail::Scratch<double> by_cause_;
  detail::Scratch<double> entering_;
};

}  // namespace hornbeam
