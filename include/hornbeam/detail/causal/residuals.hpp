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

#include "hornbeam/detail/causal/out_of_bag_means.hpp"
#include "hornbeam/detail/causal/treatment_checks.hpp"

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
    const Assignment assignment = check_treatment(y, treatment);
    const std::span<const double> z = assignment.z;
    is_binary_ = assignment.is_binary;
    fewest_units_ = assignment.fewest_units;

    OutOfBagMeans means(X, y, tree, n_trees, seed);
    const int n_forests = 2 + int{has_instrument_} +
                          int{has_instrument_ && treatment.propensity.empty()} + int{!is_binary_};
    const auto expected = [&, n_done = 0.0](std::span<const double> x, std::size_t leaf) mutable {
      ++n_done;
      return means.of(x, leaf, part_of(execution, (n_done - 1) / n_forests, n_done / n_forests));
    };
    find_all(y.y, treatment, z, expected);
  }

  [[nodiscard]] std::span<const double> y() const { return y_; }
  [[nodiscard]] std::span<const double> propensity() const { return propensity_; }

  /// The rows, or groups, in the smaller arm; without arms, half of all.
  [[nodiscard]] std::size_t fewest_units() const { return fewest_units_; }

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
    if (has_instrument_) limit_outliers(scores);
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

  template <class Expected>
  void find_all(std::span<const double> y, const Treatment& treatment, std::span<const double> z,
                Expected expected) {
    y_ = combine(y, expected(y, kLeafOfMeans), std::minus{});
    // Even beside a known propensity, w is centred as y is. The scores then survive a wrong one.
    const std::vector<double> mean_w = expected(treatment.received, kLeafOfMeans);
    w_ = combine(treatment.received, mean_w, std::minus{});
    require(variance_of(w_) > 0.005 * variance_of(treatment.received),
            "the features determine the treatment, so no effect can be told. Is the treatment, or "
            "something that follows from it, among the columns of X?");
    propensity_.assign(treatment.propensity.begin(), treatment.propensity.end());
    if (propensity_.empty()) propensity_ = has_instrument_ ? expected(z, kLeafOfMeans) : mean_w;
    z_ = clipped_z_ = combine(z, propensity_, std::minus{});
    is_clipped_.resize(z.size());
    const auto expected_product = [&](std::span<const double> other) {
      const std::vector<double> products = combine(z_, other, std::multiplies{});
      return as_divisors(expected(products, kLeafOfProducts), products);
    };
    variance_ =
        is_binary_ ? variance_of_arms(z, treatment.propensity.empty()) : expected_product(z_);
    covariance_ = has_instrument_ ? expected_product(w_) : variance_;
  }

  [[nodiscard]] double covariance_of(std::span<const double> a, std::span<const double> b) const {
    const double mean_a = mean_of(a, weights_);
    const double mean_b = mean_of(b, weights_);
    return mean_of(combine(a, b, [=](double x, double y) { return (x - mean_a) * (y - mean_b); }),
                   weights_);
  }

  [[nodiscard]] double variance_of(std::span<const double> x) const { return covariance_of(x, x); }

  /// Where an instrument is weak, a few effects are ratios of nearly nothing.
  static void limit_outliers(std::span<double> effects) {
    std::vector<double> sorted(effects.begin(), effects.end());
    std::ranges::sort(sorted);
    const double low = sorted[sorted.size() / 4];
    const double high = sorted[sorted.size() * 3 / 4];
    for (double& effect : effects)
      effect = std::clamp(effect, low - (high - low), high + (high - low));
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

  /// Noise in a divisor inflates the scores. So estimates keep only the part of their spread that
  /// the products bear out, and are clipped.
  std::vector<double> as_divisors(std::vector<double> divisors, std::span<const double> products) {
    const double mean = mean_of(products, weights_);
    require(mean != 0, "the instrument does not move the treatment, so no effect can be told");
    const double spread = variance_of(divisors);
    const double trust =
        spread > 0 ? std::clamp(covariance_of(divisors, products) / spread, 0.0, 1.0) : 0;
    for (double& divisor : divisors) divisor = mean + (trust * (divisor - mean));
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
  std::size_t fewest_units_ = 0;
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
