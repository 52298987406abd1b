// The answer of a survival forest: the mean of its leaves' curves, at the times that are asked for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hornbeam/detail/support/sort_by_key.hpp"
#include "hornbeam/detail/traversal/combine_leaves.hpp"

namespace hornbeam::detail {

/// By Kaplan and Meier, Nelson and Aalen, and Aalen and Johansen.
enum class Curve : std::uint8_t { kSurvival, kCumulativeHazard, kCumulativeIncidence };

/// A Combiner that fills a row-major array of (rows, curves, times), which starts at zero. Each
/// event adds its step at the first time that it has reached, and the steps are summed last.
class CurvesOfEvents {
 public:
  /// `timeline` has the times of the fit, and `times` may come in any order.
  CurvesOfEvents(std::span<const SharedTree> trees, std::span<const double> timeline, Curve curve,
                 std::span<const double> times, std::span<double> out)
      : trees_(trees), curve_(curve), order_(times.size()), out_(out) {
    std::iota(order_.begin(), order_.end(), 0U);
    sort_by_key(order_, [&](std::size_t i) { return RealKey{times[i]}; });
    for (const std::size_t i : order_) {
      const auto n_reached = std::ranges::upper_bound(timeline, times[i]) - timeline.begin();
      n_reached_.push_back(static_cast<std::uint32_t>(n_reached));
    }
  }

  static std::size_t n_curves(const Tree& tree, Curve curve) {
    return curve == Curve::kCumulativeIncidence ? tree.compact().events.n_causes() : 1;
  }

  void add(RowRange rows, std::size_t tree, std::span<const LeafIndex> leaves) {
    constexpr std::size_t kLargeLeaf = 256;  // Bytes. Its steps serve all rows that reach it.
    const TreeEvents& events = trees_[tree]->compact().events;
    of_large_leaves_.clear();
    for (std::size_t i = 0; i < rows.size; ++i) {
      double* sums = &out_[(rows.first + i) * width()];
      if (events.n_bytes(leaves[i]) < kLargeLeaf) {
        for_each_step(events, leaves[i], [sums](std::size_t at, double step) { sums[at] += step; });
        continue;
      }
      const auto [known, is_new] = of_large_leaves_.try_emplace(leaves[i]);
      Steps& steps = known->second;
      if (is_new) steps = merged_steps(events, leaves[i]);
      for (const auto& [at, step] : steps) sums[at] += step;
    }
  }

  void finish(RowRange rows) const {
    const auto n_trees = static_cast<double>(trees_.size());
    const std::span<double> all = out_.subspan(rows.first * width(), rows.size * width());
    for (std::size_t first = 0; first < all.size(); first += order_.size()) {
      double sum = 0;
      for (const std::size_t i : order_) {
        const double mean = (sum += all[first + i]) / n_trees;
        const double share = curve_ == Curve::kCumulativeHazard ? mean : std::min(mean, 1.0);
        all[first + i] = curve_ == Curve::kSurvival ? 1 - share : share;
      }
    }
  }

 private:
  using Steps = std::vector<std::pair<std::size_t, double>>;

  [[nodiscard]] std::size_t width() const { return n_curves(*trees_[0], curve_) * order_.size(); }

  /// Calls `use(place in a row of the answer, step)`. Survival steps down by all the incidence.
  template <class Use>
  void for_each_step(const TreeEvents& events, LeafIndex leaf, const Use& use) const {
    double survival = 1;
    double before = 1;  // The survival before the current time.
    std::uint32_t time = 0;
    auto next = n_reached_.begin();
    events.for_each(leaf, [&](const LeafEvents& own) {
      if (std::exchange(time, own.time) != own.time) before = survival;
      const double lost = before * own.weight / own.at_risk;
      survival -= lost;
      if (next != n_reached_.end() && *next <= time)
        next = std::upper_bound(next, n_reached_.end(), time);
      if (next == n_reached_.end()) return;
      const std::size_t first =
          curve_ == Curve::kCumulativeIncidence ? own.cause * order_.size() : 0;
      use(first + order_[static_cast<std::size_t>(next - n_reached_.begin())],
          curve_ == Curve::kCumulativeHazard ? own.weight / own.at_risk : std::max(lost, 0.0));
    });
  }

  /// One for each place.
  [[nodiscard]] Steps merged_steps(const TreeEvents& events, LeafIndex leaf) const {
    Steps steps;
    std::vector<std::size_t> last_of_curve(n_curves(*trees_[0], curve_), ~std::size_t{0});
    for_each_step(events, leaf, [&](std::size_t at, double step) {
      std::size_t& last = last_of_curve[at / order_.size()];
      if (last >= steps.size() || steps[last].first != at) {
        last = steps.size();
        steps.emplace_back(at, 0.0);
      }
      steps[last].second += step;
    });
    return steps;
  }

  std::span<const SharedTree> trees_;
  Curve curve_;
  std::vector<std::uint32_t> order_;      ///< Of the times, ascending.
  std::vector<std::uint32_t> n_reached_;  ///< In that order, the times of the fit up to each.
  std::span<double> out_;
  std::unordered_map<LeafIndex, Steps> of_large_leaves_;
};

inline void check_timeline(const Tree& tree, std::span<const double> timeline) {
  const TreeEvents& events = tree.compact().events;
  require(!events.empty() && tree.shape().n_values == 1,
          "the trees are not those of a survival forest: their leaves lack events");
  require(timeline.size() == events.n_times(), "the model lacks the times of its events");
}

inline std::vector<double> predict_curves(std::span<const SharedTree> trees,
                                          std::span<const double> timeline, const TableView& X,
                                          Curve curve, std::span<const double> times,
                                          const Execution& execution) {
  constexpr double kNanosecondsPerLeaf = 50;
  check_timeline(*trees[0], timeline);
  for (const double time : times)
    require(time >= 0, "times must not be negative or missing, but one is ", time);
  std::vector<double> out(X.n_rows() * CurvesOfEvents::n_curves(*trees[0], curve) * times.size());
  if (times.empty()) return out;
  Job job(execution);
  combine_leaves(trees, X, job, CurvesOfEvents(trees, timeline, curve, times, out),
                 {.nanoseconds_per_leaf = kNanosecondsPerLeaf});
  return out;
}

}  // namespace hornbeam::detail
