// The rows that each tree of a forest gets.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <unordered_map>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/sampling/set_aside.hpp"
#include "hornbeam/model/tree.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam {

/// Draws units, which are rows or whole groups, with replacement and with chances that follow their
/// weights. A bag follows from its tree's seed, so it is drawn again and never stored.
class Bagging {
 public:
  /// `weights` and `groups` may be empty. An `n_draws` of 0 takes as many as there are units.
  Bagging(std::size_t n_rows, std::span<const double> weights,
          std::span<const std::uint32_t> groups, std::size_t n_draws)
      : n_rows_(n_rows), n_units_(n_rows) {
    require(
        n_rows > 0 && n_rows <= detail::kMostItems && (groups.empty() || groups.size() == n_rows),
        "a bootstrap needs rows, and a group for each or for none");
    require(n_draws <= detail::kMostItems, "max_samples can be at most ", detail::kMostItems);
    detail::check_weights(weights, n_rows);
    if (!groups.empty()) number_groups(groups);
    n_draws_ = n_draws == 0 ? n_units_ : n_draws;
    if (std::ranges::adjacent_find(weights, std::not_equal_to{}) == weights.end()) return;
    weigh_units(weights);
    heavy_ = detail::HeavyUnits(chances_, n_draws_);
  }

  [[nodiscard]] std::size_t n_rows() const { return n_rows_; }

  /// False for a row of weight 0, which is neither in a bag nor out of one.
  [[nodiscard]] bool has_weight(std::size_t row) const {
    const std::vector<double>& weights = unit_of_row_.empty() ? chances_ : weights_within_group_;
    return weights.empty() || weights[row] > 0;
  }

  /// How often each row is in a tree's bag.
  [[nodiscard]] std::vector<std::uint32_t> counts(detail::BagKey bag) const {
    std::vector<std::uint32_t> by_row(n_rows_);
    count<std::uint32_t>(bag, by_row);
    return by_row;
  }

  /// Each row's weight in a tree.
  void weigh(detail::BagKey bag, std::span<double> weights) const {
    count(bag, weights);
    for (std::size_t row = 0; row < weights_within_group_.size(); ++row) {
      weights[row] *= weights_within_group_[row];
    }
  }

  /// The same, unless it returns false: a weight is then no whole number up to 255.
  bool weigh_in_bytes(detail::BagKey bag, std::span<std::uint8_t> weights) const {
    return weights_within_group_.empty() && count(bag, weights);
  }

 private:
  /// Returns whether the counts fit.
  template <class Count>
  bool count(detail::BagKey bag, std::span<Count> by_row) const {
    Random random(detail::derive_key(bag.seed, 1));
    const std::span<Count> by_unit = by_row.first(n_units_);
    std::ranges::fill(by_unit, 0);
    if (chances_.empty()) {
      const auto n_units = static_cast<std::uint32_t>(n_units_);
      for (std::size_t i = n_draws_; i > 0; --i) ++by_unit[random.below(n_units)];
    } else {
      draw_by_chances(bag.rule, random, by_unit);
    }
    bool fit = true;
    if constexpr (sizeof(Count) == 1)
      fit = std::accumulate(by_unit.begin(), by_unit.end(), std::size_t{0}) == n_draws_;
    // No row comes before its group's number, so going backwards overwrites none that is needed.
    for (std::size_t row = unit_of_row_.size(); row-- > 0;)
      by_row[row] = by_unit[unit_of_row_[row]];
    return fit;
  }

  /// Numbers groups by first appearance, so that their labels do not matter.
  void number_groups(std::span<const std::uint32_t> groups) {
    std::unordered_map<std::uint32_t, std::uint32_t> numbers;
    for (const std::uint32_t label : groups) {
      unit_of_row_.push_back(numbers.try_emplace(label, numbers.size()).first->second);
    }
    n_units_ = numbers.size();
  }

  /// A group's chance is its rows' mean weight, and they keep their weights relative to that.
  void weigh_units(std::span<const double> weights) {
    if (unit_of_row_.empty()) {
      chances_.assign(weights.begin(), weights.end());
      return;
    }
    chances_.resize(n_units_);
    std::vector<double> sizes(n_units_);
    for (const std::size_t unit : unit_of_row_) ++sizes[unit];
    for (std::size_t row = 0; row < n_rows_; ++row) {
      chances_[unit_of_row_[row]] += weights[row] / sizes[unit_of_row_[row]];
    }
    for (std::size_t row = 0; row < n_rows_; ++row) {
      const double chance = chances_[unit_of_row_[row]];
      weights_within_group_.push_back(chance > 0 ? weights[row] / chance : 0);
    }
  }

  template <class Count>
  void draw_by_chances(detail::BagRule rule, Random& random, std::span<Count> counts) const {
    std::vector<double> through = chances_;  // Becomes the chances of all units up to each.
    rule == detail::BagRule::kAnyTenth ? detail::set_any_tenth_aside(through, random)
                                       : heavy_.set_some_aside(through, random);
    std::partial_sum(through.begin(), through.end(), through.begin());
    const double total = through.back();
    for (double& sum : through) sum /= total;

    // Cuts [0, 1) into equal slices and notes where each starts, so a draw takes about two steps.
    const auto n_slices = static_cast<double>(std::bit_floor(n_units_));
    std::vector<std::uint32_t> first_in_slice(std::bit_floor(n_units_));
    std::uint32_t unit = 0;
    for (std::size_t slice = 0; slice < first_in_slice.size(); ++slice) {
      while (through[unit] <= static_cast<double>(slice) / n_slices) ++unit;
      first_in_slice[slice] = unit;
    }
    for (std::size_t i = 0; i < n_draws_; ++i) {
      const double point = random.uniform();
      unit = first_in_slice[static_cast<std::size_t>(point * n_slices)];
      while (through[unit] <= point) ++unit;
      ++counts[unit];
    }
  }

  std::size_t n_rows_;
  std::size_t n_units_;
  std::size_t n_draws_ = 0;
  std::vector<std::uint32_t> unit_of_row_;    ///< Empty without groups.
  std::vector<double> chances_;               ///< Empty if all are equal.
  std::vector<double> weights_within_group_;  ///< Empty without groups or weights.
  detail::HeavyUnits heavy_;
};

}  // namespace hornbeam
