// Times to an event. Their Targets have two outputs, the event and then its time, and may have each
// row's entry as side data. An event of 0 is censoring, and 1, 2, ... name the causes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/rows.hpp"
#include "hornbeam/data/special_values.hpp"
#include "hornbeam/detail/support/count_while.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam {

/// One row of such targets. It is at risk after its entry, up to and at its time.
struct Outcome {
  explicit Outcome(const Row& row)
      : event(static_cast<std::uint32_t>(row.y)),
        time(row.targets[1]),
        entry(row.side_data.empty() ? -kInfinity : row.side_data[0]),
        weight(row.weight * static_cast<double>(entry < time)) {}

  std::uint32_t event;
  double time;
  double entry;
  double weight;  ///< 0 for a row that is never at risk.
};

/// The distinct times of a fit's rows.
struct Timeline {
  std::vector<double> times;  ///< Ascending.
  std::vector<std::uint8_t> is_event_time;
  std::size_t n_causes = 1;

  [[nodiscard]] std::uint32_t index_of(double time) const {
    return detail::count_while(times, [time](double own) { return own < time; });
  }

  /// Checks the targets, and leaves out the rows without weight.
  static Timeline of(const Targets& y) {
    check(y);
    Timeline timeline;
    std::vector<std::pair<double, bool>> ends;
    const detail::AllRows all(y);
    for (const Row& row : all.rows()) {
      const Outcome own(row);
      if (own.weight > 0) ends.emplace_back(own.time + 0.0, own.event > 0);
      timeline.n_causes = std::max<std::size_t>(timeline.n_causes, own.event);
    }
    std::ranges::sort(ends);
    for (const auto& [time, is_event] : ends) {
      if (timeline.times.empty() || timeline.times.back() < time) {
        timeline.times.push_back(time);
        timeline.is_event_time.push_back(0);
      }
      timeline.is_event_time.back() |= is_event ? 1 : 0;
    }
    require(std::ranges::count(timeline.is_event_time, 1) > 0,
            "y has no events: every row is censored, or has no weight or no time at risk");
    return timeline;
  }

  static void check(const Targets& y) {
    require(y.n_outputs == 2 && !y.has_classes() && !y.y.empty() && y.y.size() % 2 == 0,
            "y needs two numbers for each row: an event, and then a time");
    require(y.side_data.empty() || y.side_data.size() == y.n_rows(),
            "there must be one entry time for each row, or none");
    require(y.weights.empty() || y.weights.size() == y.n_rows(), "each row needs one weight");
    for (std::size_t row = 0; row < y.n_rows(); ++row) {
      const double event = y.y[2 * row];
      const double time = y.y[(2 * row) + 1];
      require(event >= 0 && event <= detail::kMostCauses && event == std::floor(event),
              "an event must be 0 for censoring, or a cause from 1 to ", detail::kMostCauses,
              ", but row ", row, " has ", event);
      require(time >= 0 && time < kInfinity, "times must be finite and not negative, but row ", row,
              " has ", time);
      if (y.side_data.empty()) continue;
      const double entry = y.side_data[row];
      require(entry >= 0, "entry must not be negative or missing, but row ", row, " has ", entry);
      require(entry <= time, "row ", row, " has its entry, at ", entry, ", after its exit, at ",
              time);
    }
  }
};

}  // namespace hornbeam
