// A forest of times to an event.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/answers/curves_of_events.hpp"
#include "hornbeam/detail/model/stored_arrays.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// Gives curves at any times, as row-major arrays. Copies share the trees, and const calls are
/// thread-safe.
class SurvivalForest {
 public:
  static constexpr const char* kTimes = "survival.times";
  static constexpr const char* kIsEventTime = "survival.is_event_time";

  explicit SurvivalForest(Forest forest)
      : forest_(std::move(forest)),
        times_(detail::items_of<double>(forest_.description(), kTimes)) {
    detail::check_timeline(forest_.tree(0), times_);
    require(std::ranges::is_sorted(times_), "the times of the model's events must ascend");
  }

  /// The trees and their description, for `save` and for explanations. They predict the risk.
  [[nodiscard]] const Forest& forest() const { return forest_; }
  /// The distinct times of the training rows.
  [[nodiscard]] std::span<const double> times() const { return times_; }
  [[nodiscard]] std::size_t n_causes() const { return forest_.tree(0).compact().events.n_causes(); }

  void describe(Description description) { forest_.describe(std::move(description)); }

  /// The risk: the cumulative hazard, summed over the event times of the fit.
  [[nodiscard]] std::vector<double> predict(const TableView& X,
                                            const Execution& execution = {}) const {
    return forest_.predict(X, execution);
  }

  /// (rows, times): the chance of no event of any cause up to each time.
  [[nodiscard]] std::vector<double> predict_survival(const TableView& X,
                                                     std::span<const double> times,
                                                     const Execution& execution = {}) const {
    return curves(X, detail::Curve::kSurvival, times, execution);
  }

  /// (rows, times), of all causes together.
  [[nodiscard]] std::vector<double> predict_cumulative_hazard(
      const TableView& X, std::span<const double> times, const Execution& execution = {}) const {
    return curves(X, detail::Curve::kCumulativeHazard, times, execution);
  }

  /// (rows, causes, times): the chance of each cause's event up to each time.
  [[nodiscard]] std::vector<double> predict_cumulative_incidence(
      const TableView& X, std::span<const double> times, const Execution& execution = {}) const {
    return curves(X, detail::Curve::kCumulativeIncidence, times, execution);
  }

 private:
  [[nodiscard]] std::vector<double> curves(const TableView& X, detail::Curve curve,
                                           std::span<const double> times,
                                           const Execution& execution) const {
    return detail::predict_curves(forest_.trees(), times_, X, curve, times, execution);
  }

  Forest forest_;
  std::vector<double> times_;
};

}  // namespace hornbeam
