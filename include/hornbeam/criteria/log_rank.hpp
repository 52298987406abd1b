// The log-rank test, for times to an event.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/criteria/additive_criterion.hpp"
#include "hornbeam/criteria/risk_sets.hpp"

namespace hornbeam {

/// Under its node's Nelson-Aalen hazard, a row expects some events. A side's observed less expected
/// events are then a sum, and so is Peto's variance of that: a cut costs constant time (Sverdrup
/// and others, 2025). Competing causes add their statistics.
template <bool kCompeting = false>
class LogRank final : public AdditiveCriterion<LogRank<kCompeting>, kCompeting ? kDynamic : 2> {
 public:
  explicit LogRank(const Timeline& timeline) : n_causes_(timeline.n_causes) {
    for (std::size_t i = 0; i < timeline.times.size(); ++i) {
      if (timeline.is_event_time[i] != 0) events_.times.push_back(timeline.times[i]);
    }
  }

  /// For each cause, a row's observed less its expected events, and the expected.
  void relabel(const Rows& node, std::span<double> out) const {
    thread_local RiskSets sets;
    thread_local std::vector<double> hazard;
    sets.assign(node, n_causes_);
    hazard.resize(std::max(hazard.size(), sets.size() + 1));
    for (std::size_t cause = 1; cause <= n_causes_; ++cause) {
      double sum = 0;
      for (std::size_t step = 0; step < sets.size(); ++step)
        hazard[step + 1] = sum += sets.events(step, cause) / sets.at_risk(step);
      for (std::size_t i = 0, at = 2 * (cause - 1); i < node.size(); ++i, at += 2 * n_causes_) {
        const Outcome own(node[i]);
        const auto [begin, end] = sets.steps_of(i);
        const double expected = out[at + 1] = hazard[end] - hazard[begin];
        out[at] = select(own.event == cause, select(own.weight > 0, 1, 0), 0) - expected;
      }
    }
  }

  static double gain(const Totals& left, const Totals& right) {
    double statistic = 0;
    for (std::size_t j = 0; j < left.size(); j += 2) {
      const double expected = left.sum(j + 1) * right.sum(j + 1);
      const double term =
          left.sum(j) * left.sum(j) * (left.sum(j + 1) + right.sum(j + 1)) / expected;
      statistic += select(expected > 0, term, 0);
    }
    const double gain = statistic / (left.weight() + right.weight());
    return select(gain > 1e-24, gain, -kInfinity);  // Less than that is rounding.
  }

  /// The risk: the cumulative hazard, summed over the event times of the fit.
  void node_value(const Rows& rows, std::span<double> value) const override {
    thread_local RiskSets sets;
    sets.assign(rows, n_causes_);
    value[0] = 0;
    for (std::size_t step = 0; step < sets.size(); ++step) {
      const std::size_t n_later = events_.times.size() - events_.index_of(sets.time(step));
      value[0] += sets.events(step) * static_cast<double>(n_later) / sets.at_risk(step);
    }
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const override {
    node_value(rows, value);
    return {rows.weight(), kNaN, value[0] == 0};
  }

  void check(const Targets& targets) const override {
    Timeline::check(targets);
    const std::size_t most = kCompeting ? n_causes_ : 1;
    for (std::size_t row = 0; row < targets.n_rows(); ++row) {
      require(targets.y[2 * row] <= static_cast<double>(std::min(most, n_causes_)), "row ", row,
              " has a cause that this LogRank was not made for");
    }
  }

  [[nodiscard]] std::size_t n_statistics(const Targets& /*y*/) const override {
    return 2 * n_causes_;
  }
  [[nodiscard]] std::size_t n_values(const Targets& /*y*/) const override { return 1; }
  [[nodiscard]] bool estimates_y() const override { return false; }
  [[nodiscard]] std::vector<std::string> output_names() const override { return {"risk"}; }

 private:
  std::size_t n_causes_;
  Timeline events_;  ///< Only the times of events.
};

}  // namespace hornbeam
