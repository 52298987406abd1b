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
#include "hornbeam/detail/sampling/subsample.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/model/tree.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam {
namespace detail {

/// In a tree that is not honest, each part is the whole bag.
enum class BagPart : std::uint8_t { kWhole, kSplitting, kFilling };

/// What a row is to a tree. Unless the tree is honest, the rows that fill its leaves also chose its
/// splits.
enum class Role : std::uint8_t { kWeightless, kLeftOut, kOnlySplits, kFills };

}  // namespace detail

/// Draws units, which are rows or whole groups. With replacement their chances follow their
/// weights; without it all are as likely, and keep their weights. A bag follows from its tree's
/// seed, so it is drawn again and never stored.
class Bagging {
 public:
  /// `weights` and `groups` may be empty. An `n_draws` of 0 takes as many as there are units, or
  /// without replacement 63.2% of those that have weight.
  Bagging(std::size_t n_rows, std::span<const double> weights,
          std::span<const std::uint32_t> groups, std::size_t n_draws)
      : n_rows_(n_rows), n_units_(n_rows), n_draws_(n_draws) {
    require(
        n_rows > 0 && n_rows <= detail::kMostItems && (groups.empty() || groups.size() == n_rows),
        "a bootstrap needs rows, and a group for each or for none");
    require(n_draws <= detail::kMostItems, "max_samples can be at most ", detail::kMostItems);
    detail::check_weights(weights, n_rows);
    if (!groups.empty()) number_groups(groups);
    n_weighted_units_ = n_units_;
    if (std::ranges::any_of(weights, [](double weight) { return weight != 1; }))
      weights_.assign(weights.begin(), weights.end());
    if (std::ranges::adjacent_find(weights, std::not_equal_to{}) == weights.end()) return;
    weigh_units(weights);
    n_weighted_units_ = detail::count_drawn(std::span(chances_));
    heavy_ = detail::HeavyUnits(chances_, n_with_replacement());
  }

  /// For a forest without bootstrap, each of whose trees gets every row.
  static Bagging of_all_rows(std::size_t n_rows, std::span<const double> weights,
                             std::span<const std::uint32_t> groups) {
    Bagging all(n_rows, weights, groups, 0);
    all.draws_ = false;
    return all;
  }

  [[nodiscard]] std::size_t n_rows() const { return n_rows_; }
  [[nodiscard]] std::size_t n_weighted_units() const { return n_weighted_units_; }

  [[nodiscard]] std::size_t n_without_replacement() const {
    return n_draws_ > 0 ? n_draws_ : std::max<std::size_t>(n_weighted_units_ * 632 / 1000, 1);
  }

  void check_rows(std::size_t n_rows) const {
    require(n_rows == n_rows_, "X has ", n_rows, " rows, but the forest was fitted on ", n_rows_);
  }

  /// False for a row of weight 0, which is neither in a bag nor out of one.
  [[nodiscard]] bool has_weight(std::size_t row) const {
    return weights_.empty() || weights_[row] > 0;
  }

  /// How often each row is in a tree's bag.
  [[nodiscard]] std::vector<std::uint32_t> counts(detail::BagKey bag) const {
    std::vector<std::uint32_t> by_row(n_rows_);
    count<std::uint32_t>(bag, detail::BagPart::kWhole, by_row);
    return by_row;
  }

  [[nodiscard]] std::vector<detail::Role> roles(detail::BagKey bag) const {
    std::vector<std::uint32_t> whole(n_units_);
    draw<std::uint32_t>(bag, whole);
    std::vector<std::uint32_t> filling = whole;
    take_part<std::uint32_t>(bag, detail::BagPart::kFilling, filling);
    std::vector<detail::Role> roles(n_rows_);
    for (std::size_t row = 0; row < n_rows_; ++row) {
      const std::size_t unit = unit_of_row_.empty() ? row : unit_of_row_[row];
      const int role = 1 + int{whole[unit] > 0} + int{filling[unit] > 0};
      roles[row] = static_cast<detail::Role>(has_weight(row) ? role : 0);
    }
    return roles;
  }

  /// Each row's weight in a tree.
  void weigh(detail::BagKey bag, std::span<double> weights,
             detail::BagPart part = detail::BagPart::kWhole) const {
    count(bag, part, weights);
    const std::span<const double> factors = factors_in(bag);
    for (std::size_t row = 0; row < factors.size(); ++row) weights[row] *= factors[row];
  }

  /// The same, unless it returns false: a weight may then be no whole number up to 255.
  bool weigh_in_bytes(detail::BagKey bag, std::span<std::uint8_t> weights,
                      detail::BagPart part) const {
    return factors_in(bag).empty() && count(bag, part, weights);
  }

 private:
  [[nodiscard]] std::size_t n_with_replacement() const {
    return n_draws_ > 0 ? n_draws_ : n_units_;
  }

  /// What is left of the weights after the draw.
  [[nodiscard]] std::span<const double> factors_in(detail::BagKey bag) const {
    return draws_ && bag.replaces() ? weights_within_group_ : weights_;
  }

  /// These two return whether the counts fit.
  template <class Count>
  bool count(detail::BagKey bag, detail::BagPart part, std::span<Count> by_row) const {
    const std::span<Count> by_unit = by_row.first(n_units_);
    const bool fit = draw(bag, by_unit);
    take_part(bag, part, by_unit);
    // No row comes before its group's number, so going backwards overwrites none that is needed.
    for (std::size_t row = unit_of_row_.size(); row-- > 0;)
      by_row[row] = by_unit[unit_of_row_[row]];
    return fit;
  }

  template <class Count>
  bool draw(detail::BagKey bag, std::span<Count> by_unit) const {
    Random random(detail::derive_key(bag.seed, 1));
    if (!draws_ || !bag.replaces()) {
      std::ranges::fill(by_unit, 1);
      for (std::size_t unit = 0; unit < chances_.size(); ++unit) by_unit[unit] = chances_[unit] > 0;
      if (draws_) subsample(bag, random, by_unit);
      return true;
    }
    std::ranges::fill(by_unit, 0);
    if (chances_.empty()) {
      const auto n_units = static_cast<std::uint32_t>(n_units_);
      for (std::size_t i = n_with_replacement(); i > 0; --i) ++by_unit[random.below(n_units)];
    } else {
      draw_by_chances(bag.rule, random, by_unit);
    }
    if constexpr (sizeof(Count) > 1) {
      return true;
    } else {
      return std::accumulate(by_unit.begin(), by_unit.end(), std::size_t{0}) ==
             n_with_replacement();
    }
  }

  template <class Count>
  void subsample(detail::BagKey bag, Random random, std::span<Count> by_unit) const {
    std::size_t n_left = n_weighted_units_;
    if (bag.rule == detail::BagRule::kWithinHalf) {
      n_left = (n_left + 1) / 2;
      detail::pick_at_random(by_unit, n_left, Random(detail::derive_key(bag.seed / 2, 2)));
    }
    if (n_without_replacement() < n_left)
      detail::pick_at_random(by_unit, n_without_replacement(), random);
  }

  /// Of an odd number of units, the leaves get the larger half.
  template <class Count>
  static void take_part(detail::BagKey bag, detail::BagPart part, std::span<Count> by_unit) {
    if (!bag.is_honest || part == detail::BagPart::kWhole) return;
    detail::pick_at_random(by_unit, detail::count_drawn(by_unit) / 2,
                           Random(detail::derive_key(bag.seed, 3)),
                           part == detail::BagPart::kSplitting);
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
    for (std::size_t i = n_with_replacement(); i > 0; --i) {
      const double point = random.uniform();
      unit = first_in_slice[static_cast<std::size_t>(point * n_slices)];
      while (through[unit] <= point) ++unit;
      ++counts[unit];
    }
  }

  std::size_t n_rows_;
  std::size_t n_units_;
  std::size_t n_weighted_units_ = 0;
  std::size_t n_draws_;
  bool draws_ = true;
  std::vector<double> weights_;               ///< Empty if all are 1.
  std::vector<std::uint32_t> unit_of_row_;    ///< Empty without groups.
  std::vector<double> chances_;               ///< Empty if all are equal.
  std::vector<double> weights_within_group_;  ///< Empty without groups or weights.
  detail::HeavyUnits heavy_;
};

}  // namespace hornbeam
