// A generalized forest of treatment effects, which also knows their average.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "hornbeam/model/generalized_forest.hpp"

namespace hornbeam {

struct AverageEffect {
  double effect;
  double standard_error;
  /// The share of the rows' weight whose estimated propensity was clipped. Above a hundredth, the
  /// arms overlap too little for the estimate to be trusted.
  double clipped_share;
};

namespace detail {

/// The training rows' doubly robust scores, whose mean estimates the average effect.
struct EffectScores {
  static constexpr const char* kScores = "effects.scores";
  static constexpr const char* kIsClipped = "effects.is_clipped";
  static constexpr const char* kPropensity = "effects.propensity";

  std::vector<double> scores;
  std::vector<std::uint8_t> is_clipped;
  std::vector<double> weights;        ///< Empty if all are equal.
  std::vector<std::uint32_t> groups;  ///< Empty if the rows are independent.

  [[nodiscard]] AverageEffect average(const std::vector<bool>& mask) const {
    const std::size_t n = scores.size();
    require(n > 0 && is_clipped.size() == n && (weights.empty() || weights.size() == n) &&
                (groups.empty() || groups.size() == n),
            "the model lacks the scores of its training rows");
    require(mask.size() == n, "the mask has ", mask.size(), " entries for ", n, " training rows");
    struct Unit {
      double weight = 0;
      double sum = 0;
    };
    std::vector<Unit> units;
    std::unordered_map<std::uint32_t, std::size_t> unit_of_group;
    Unit all;
    double clipped = 0;
    for (std::size_t row = 0; row < n; ++row) {
      const double weight = weights.empty() ? 1 : weights[row];
      if (!mask[row] || weight == 0) continue;
      const std::size_t unit =
          groups.empty() ? units.size()
                         : unit_of_group.try_emplace(groups[row], units.size()).first->second;
      if (unit == units.size()) units.emplace_back();
      for (Unit* each : {&units[unit], &all}) {
        each->weight += weight;
        each->sum += weight * scores[row];
      }
      clipped += weight * is_clipped[row];
    }
    require(units.size() >= 2, "an average effect needs at least two rows, or groups, that have ",
            "weight, but there are ", units.size());
    const double effect = all.sum / all.weight;
    double squares = 0;
    for (const Unit& unit : units) {
      const double influence = (unit.sum - (unit.weight * effect)) / all.weight;
      squares += influence * influence;
    }
    const auto n_units = static_cast<double>(units.size());
    return {effect, std::sqrt(squares * n_units / (n_units - 1)), clipped / all.weight};
  }
};

}  // namespace detail

/// Predicts the effect of one more unit of treatment.
class CausalForest : public GeneralizedForest {
 public:
  explicit CausalForest(const Forest& forest)
      : GeneralizedForest(forest),
        scores_{
            detail::items_of<double>(forest.description(), detail::EffectScores::kScores),
            detail::items_of<std::uint8_t>(forest.description(), detail::EffectScores::kIsClipped),
            detail::items_of<double>(forest.description(), detail::kStoredWeights),
            detail::items_of<std::uint32_t>(forest.description(), detail::kStoredGroups)} {}

  /// The doubly robust estimate over the training rows, with errors clustered by their groups.
  [[nodiscard]] AverageEffect average_effect() const {
    return scores_.average(std::vector(scores_.scores.size(), true));
  }

  /// The same over those that the mask marks.
  [[nodiscard]] AverageEffect average_effect(const std::vector<bool>& mask) const {
    return scores_.average(mask);
  }

 private:
  detail::EffectScores scores_;
};

}  // namespace hornbeam
