// An outcome, a treatment and an instrument, less what the features explain of them (Robinson,
// 1988), and the scores that follow from those.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "hornbeam/data/treatment.hpp"
#include "hornbeam/detail/causal/out_of_bag_means.hpp"

namespace hornbeam::detail {

/// w is the treatment, and z what was assigned: the instrument, or else the treatment again.
class Residuals {
 public:
  Residuals(const TableView& X, const Targets& y, const Treatment& treatment,
            const TreeOptions& tree, std::size_t n_trees, std::uint64_t seed,
            const Execution& execution)
      : has_instrument_(!treatment.instrument.empty()) {
    check_targets(y, X.n_rows());
    weights_ = y.weights_or_ones();
    const std::span<const double> z = has_instrument_ ? treatment.instrument : treatment.received;
    is_binary_ = std::ranges::all_of(z, [](double x) { return x == 0 || x == 1; });
    check(y, treatment);

    OutOfBagMeans means(X, y, tree, n_trees, seed);
    const int n_forests =
        1 + int{treatment.propensity.empty()} + (2 * int{has_instrument_}) + int{!is_binary_};
    const auto expected = [&, n_done = 0.0](std::span<const double> x, std::size_t leaf) mutable {
      ++n_done;
      return means.of(x, leaf, part_of(execution, (n_done - 1) / n_forests, n_done / n_forests));
    };
    find_all(y.y, treatment, z, expected);
  }

  [[nodiscard]] std::span<const double> y() const { return y_; }
  [[nodiscard]] std::span<const double> propensity() const { return propensity_; }

  /// As TreatmentEffect reads it.
  [[nodiscard]] std::vector<double> side_data() const {
    std::vector<double> both;
    for (std::size_t i = 0; i < w_.size(); ++i) both.insert(both.end(), {w_[i], z_[i]});
    return both;
  }

  /// 1 for each row whose estimated propensity or covariance was too near 0 to divide by.
  [[nodiscard]] std::span<const std::uint8_t> is_clipped() const { return is_clipped_; }

  /// Each row's doubly robust score: its effect, corrected by its weighted miss. An effect that is
  /// not finite is replaced by that of all rows, which only costs precision.
  [[nodiscard]] std::vector<double> scores(std::span<const double> effects) const {
    std::vector<double> scores = defined(effects);
    for (std::size_t i = 0; i < scores.size(); ++i)
      scores[i] += clipped_z_[i] / covariance_[i] * (y_[i] - (scores[i] * w_[i]));
    return scores;
  }

  /// The R-loss of Nie and Wager (2021). With an instrument, only the part of the treatment that
  /// it moves counts.
  [[nodiscard]] double loss(std::span<const double> effects) const {
    std::vector<double> squares = defined(effects);
    for (std::size_t i = 0; i < squares.size(); ++i) {
      const double miss = y_[i] - (squares[i] * z_[i] * (covariance_[i] / variance_[i]));
      squares[i] = miss * miss;
    }
    return mean_of(squares, weights_);
  }

 private:
  static constexpr std::size_t kLeafOfMeans = 5;
  static constexpr std::size_t kLeafOfProducts = 50;
  static constexpr double kLeastShare = 0.1;  ///< Of its mean, that a divisor is clipped to.

  static std::vector<double> combine(std::span<const double> a, std::span<const double> b,
                                     const auto& operation) {
    std::vector<double> result(a.size());
    std::ranges::transform(a, b, result.begin(), operation);
    return result;
  }

  void check(const Targets& y, const Treatment& treatment) const {
    require(y.n_outputs == 1 && !y.has_classes(),
            "a causal forest takes one number as each row's y");
    require(y.side_data.empty(), "a causal forest takes no side_data");
    check_column(treatment.received, "treatment", true);
    if (has_instrument_) check_column(treatment.instrument, "instrument", true);
    if (treatment.propensity.empty()) return;
    check_column(treatment.propensity, "propensity", false);
    for (std::size_t row = 0; is_binary_ && row < weights_.size(); ++row) {
      const double chance = treatment.propensity[row];
      require((chance > 0 && chance < 1) || weights_[row] == 0,
              "propensity must lie strictly between 0 and 1, but row ", row, " has ", chance,
              "; rows that could only be in one arm say nothing of an effect, so drop them");
    }
  }

  void check_column(std::span<const double> column, const char* name, bool must_vary) const {
    require(column.size() == weights_.size(), name, " has ", column.size(), " values for ",
            weights_.size(), " rows");
    double lowest = kInfinity;
    double highest = -kInfinity;
    for (std::size_t row = 0; row < column.size(); ++row) {
      require(std::isfinite(column[row]), name, " must be finite, and not missing, but row ", row,
              " has ", column[row]);
      if (weights_[row] == 0) continue;
      lowest = std::min(lowest, column[row]);
      highest = std::max(highest, column[row]);
    }
    require(!must_vary || lowest < highest, "the ", name, " never varies: it is ", lowest,
            " in every row that has weight, so no effect can be told");
  }

  template <class Expected>
  void find_all(std::span<const double> y, const Treatment& treatment, std::span<const double> z,
                Expected expected) {
    y_ = combine(y, expected(y, kLeafOfMeans), std::minus{});
    propensity_.assign(treatment.propensity.begin(), treatment.propensity.end());
    if (propensity_.empty()) propensity_ = expected(z, kLeafOfMeans);
    w_ = z_ = clipped_z_ = combine(z, propensity_, std::minus{});
    is_clipped_.resize(z.size());
    const auto expected_product = [&](std::span<const double> other) {
      const std::vector<double> products = combine(z_, other, std::multiplies{});
      return clip_divisors(expected(products, kLeafOfProducts), mean_of(products, weights_));
    };
    covariance_ = variance_ =
        is_binary_ ? variance_of_arms(z, treatment.propensity.empty()) : expected_product(z_);
    if (!has_instrument_) return;
    w_ = combine(treatment.received, expected(treatment.received, kLeafOfMeans), std::minus{});
    covariance_ = expected_product(w_);
  }

  std::vector<double> variance_of_arms(std::span<const double> z, bool clips) {
    const double share = mean_of(z, weights_);
    std::vector<double> variances(z.size());
    for (std::size_t i = 0; i < z.size(); ++i) {
      const double chance =
          clips || weights_[i] == 0
              ? std::clamp(propensity_[i], kLeastShare * share, 1 - (kLeastShare * (1 - share)))
              : propensity_[i];
      is_clipped_[i] = chance != propensity_[i] ? 1 : 0;
      clipped_z_[i] = z[i] - chance;
      variances[i] = chance * (1 - chance);
    }
    return variances;
  }

  std::vector<double> clip_divisors(std::vector<double> divisors, double mean) {
    require(mean != 0,
            "nothing is left of the treatment, or of its link to the instrument, once the features "
            "have explained them, so no effect can be told");
    for (std::size_t i = 0; i < divisors.size(); ++i) {
      if (divisors[i] / mean >= kLeastShare) continue;
      divisors[i] = kLeastShare * mean;
      is_clipped_[i] = 1;
    }
    return divisors;
  }

  [[nodiscard]] std::vector<double> defined(std::span<const double> effects) const {
    require(effects.size() == y_.size(), "each row needs an effect");
    const double overall = mean_of(combine(z_, y_, std::multiplies{}), weights_) /
                           mean_of(combine(z_, w_, std::multiplies{}), weights_);
    std::vector<double> result(effects.begin(), effects.end());
    std::ranges::replace_if(result, [](double effect) { return !std::isfinite(effect); }, overall);
    return result;
  }

  bool has_instrument_;
  bool is_binary_ = false;  ///< z is.
  // By row.
  std::vector<double> weights_;
  std::vector<double> y_;
  std::vector<double> w_;
  std::vector<double> z_;
  std::vector<double> clipped_z_;
  std::vector<double> propensity_;
  std::vector<double> variance_;    ///< Of z, given the features.
  std::vector<double> covariance_;  ///< Of z and w, given the features.
  std::vector<std::uint8_t> is_clipped_;
};

/// The trees of each forest that centres the rows of a causal forest.
inline std::size_t n_centring_trees(std::size_t n_trees) {
  return std::max<std::size_t>(n_trees / 4, 50);
}

}  // namespace hornbeam::detail
