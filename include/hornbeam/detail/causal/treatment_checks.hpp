// What a treatment, an instrument and a known propensity must satisfy.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "hornbeam/data/treatment.hpp"
#include "hornbeam/model/causal_forest.hpp"

namespace hornbeam::detail {

/// What was assigned: the instrument, or else the treatment.
struct Assignment {
  std::span<const double> z;
  bool is_binary;
  std::size_t fewest_units;  ///< Rows or groups in the smaller arm; without arms, half of all.
};

inline void check_column(std::span<const double> column, const char* name,
                         std::span<const double> weights, bool must_vary) {
  require(column.size() == weights.size(), name, " has ", column.size(), " values for ",
          weights.size(), " rows");
  double lowest = kInfinity;
  double highest = -kInfinity;
  for (std::size_t row = 0; row < column.size(); ++row) {
    require(std::isfinite(column[row]), name, " must be finite, and not missing, but row ", row,
            " has ", column[row]);
    if (weights[row] == 0) continue;
    lowest = std::min(lowest, column[row]);
    highest = std::max(highest, column[row]);
  }
  require(!must_vary || lowest < highest, "the ", name, " never varies: it is ", lowest,
          " in every row that has weight, so no effect can be told");
}

inline void check_propensity(std::span<const double> propensity, const Assignment& assignment,
                             const Targets& y) {
  EffectScores misses{{},
                      std::vector<std::uint8_t>(y.n_rows()),
                      y.weights_or_ones(),
                      {y.groups.begin(), y.groups.end()}};
  check_column(propensity, "propensity", misses.weights, false);
  double squares = 0;
  double weight = 0;
  for (std::size_t row = 0; row < propensity.size(); ++row) {
    const double chance = propensity[row];
    require(!assignment.is_binary || (chance > 0 && chance < 1) || misses.weights[row] == 0,
            "propensity must lie strictly between 0 and 1, but row ", row, " has ", chance,
            "; rows that could only be in one arm say nothing of an effect, so drop them");
    const double miss = misses.scores.emplace_back(assignment.z[row] - chance);
    squares += misses.weights[row] * miss * miss;
    weight += misses.weights[row];
  }
  const AverageEffect mean = misses.average(std::vector(y.n_rows(), true));
  require(
      std::abs(mean.effect) <= std::max(5 * mean.standard_error, 0.1 * std::sqrt(squares / weight)),
      "propensity is not the mean of the treatment, or of any instrument: under the rows' weights, "
      "it is off by ",
      mean.effect, " on average. Code the arms as 0 and 1, or leave propensity out");
}

inline Assignment check_treatment(const Targets& y, const Treatment& treatment) {
  require(y.n_outputs == 1 && !y.has_classes(), "a causal forest takes one number as each row's y");
  require(y.side_data.empty(), "a causal forest takes no side_data");
  const std::vector<double> weights = y.weights_or_ones();
  check_column(treatment.received, "treatment", weights, true);
  const bool has_instrument = !treatment.instrument.empty();
  if (has_instrument) check_column(treatment.instrument, "instrument", weights, true);
  const std::span<const double> z = has_instrument ? treatment.instrument : treatment.received;
  const bool is_binary = std::ranges::all_of(z, [](double x) { return x == 0 || x == 1; });

  std::array<std::size_t, 2> n_units{};
  std::array<std::unordered_set<std::uint32_t>, 2> groups;
  for (std::size_t row = 0; row < z.size(); ++row) {
    const std::size_t arm = is_binary && z[row] == 1 ? 1 : 0;
    if (weights[row] > 0 && (y.groups.empty() || groups.at(arm).insert(y.groups[row]).second))
      ++n_units.at(arm);
  }
  const Assignment assignment{z, is_binary, is_binary ? std::ranges::min(n_units) : n_units[0] / 2};
  require(assignment.fewest_units >= 2, "an effect needs at least two ",
          y.groups.empty() ? "rows" : "groups", " in each arm, or four with a dose",
          y.groups.empty() ? "" : ". groups label rows that depend on each other, not the arms");
  if (!treatment.propensity.empty()) check_propensity(treatment.propensity, assignment, y);
  return assignment;
}

}  // namespace hornbeam::detail
