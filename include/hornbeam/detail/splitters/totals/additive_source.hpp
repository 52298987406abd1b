// Stands between an additive criterion and the scans.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/criteria/block_criterion.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/support/with_constant.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// Holds each row's statistics for a whole fit. A group's totals are its weight and their sums.
class AdditiveSource {
 public:
  using CriterionKind = BlockCriterion;
  static constexpr bool kIsSigned = true;

  void start_fit(const BlockCriterion& criterion, const SplitSettings& settings) {
    criterion_ = &criterion;
    traits_ = criterion.traits();
    k_ = criterion.n_statistics(*settings.targets);
    require(k_ > 0, criterion.name(), ".statistics must give at least one statistic");
    // The default value is the mean of y, which a constraint then needs at every cut.
    carries_y_ = !settings.monotonic_cst.empty() && !traits_.has_value;
    width_ = padded_width(1 + k_ + (carries_y_ ? 1 : 0));
    own_statistics_ = statistics_of(*settings.targets);
    // Most built-in losses sum y itself, and then need no second copy in memory or in the cache.
    if (std::ranges::equal(*own_statistics_, settings.targets->y)) own_statistics_.reset();
    statistics_ = own_statistics_ ? own_statistics_->data() : settings.targets->y.data();
  }

  [[nodiscard]] bool is_convex() const { return traits_.is_convex; }
  [[nodiscard]] std::size_t block_size() const { return traits_.block_size; }

  /// Returns false to leave it to the criterion's own `summarize`.
  bool summarize_all(std::span<Node> nodes, std::span<double> values) {
    if (traits_.formula == Formula::kSideScore) return false;
    double* totals = totals_.take(nodes.size() * (1 + k_));
    with_constant<1, 2>(k_, [&](auto k) {
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        nodes[i].summary = sum_up(nodes[i].rows, k, totals + (i * (1 + k)));
      }
    });
    const TotalsBlock groups{totals, nodes.size(), 1 + k_, k_};
    if (traits_.formula == Formula::kImpurity) {
      const std::span<double> impurities(answers_.take(nodes.size()), nodes.size());
      criterion_->score_groups(groups, impurities);
      for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].summary.impurity = impurities[i];
    }
    if (traits_.has_value) {
      criterion_->write_values(groups, values);
      return true;
    }
    const std::size_t width = values.size() / nodes.size();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      mean_value(nodes[i].rows, values.subspan(i * width, width));
    }
    return true;
  }

  /// Lays the node's weighted terms side by side, for `with_terms`.
  LoadedNode load(const Node& node) {
    double* totals = totals_.take(1 + k_);
    if (width_ == 2) {
      lay_out_one_statistic(node.rows, totals);
    } else {
      with_constant<2>(k_, [&](auto k) { lay_out(node.rows, k, totals); });
    }
    if (traits_.formula == Formula::kGain) return {width_, kNaN, kNaN};
    const double unsplit = traits_.formula == Formula::kImpurity
                               ? -node.summary.weight * node.summary.impurity
                               : criterion_->unsplit_score({totals, 1, 1 + k_, k_}, node.summary);
    return {width_, unsplit, tie_band(node.summary, unsplit)};
  }

  template <class Use>
  void with_terms(const Use& use) const {
    if (width_ == 2) return use(DenseTerms<2>{terms_.data()});
    if (width_ == 4) return use(DenseTerms<4>{terms_.data()});
    use(DenseTerms<kAnyWidth>{terms_.data(), width_});
  }

  void score(const double* left, const double* right, std::size_t width,
             std::span<double> scores) const {
    criterion_->score_splits({left, scores.size(), width, k_}, {right, scores.size(), width, k_},
                             scores);
  }

  static double weight_of(const double* totals, std::size_t /*width*/) { return totals[0]; }

  /// For monotonic constraints: the last value of each group.
  void last_values(const double* totals, std::size_t n_values, std::span<double> out) {
    if (carries_y_) {
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i] = totals[(i * width_) + 1 + k_] / totals[i * width_];
      }
      return;
    }
    const std::span<double> values(answers_.take(out.size() * n_values), out.size() * n_values);
    criterion_->write_values({totals, out.size(), width_, k_}, values);
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = values[((i + 1) * n_values) - 1];
  }

 private:
  [[nodiscard]] std::shared_ptr<const std::vector<double>> statistics_of(
      const Targets& targets) const {
    auto statistics = std::make_shared<std::vector<double>>(targets.n_rows() * k_);
    const AllRows all(targets);
    criterion_->write_statistics(all.rows(), *statistics);
    for (std::size_t i = 0; i < statistics->size(); ++i) {
      if (!std::isfinite((*statistics)[i]) && all.rows()[i / k_].weight > 0) {
        const bool lacks_side_data = targets.side_data.empty() &&
                                     traits_.formula != Formula::kSideScore &&
                                     criterion_->reads_side_data(targets);
        refuse(criterion_->name(), ".statistics gave ", (*statistics)[i], " for row ", i / k_,
               ", where y is ", all.rows()[i / k_].y, "; statistics must be finite, and not NaN",
               lacks_side_data ? ". It reads side_data, but the fit was given none" : "");
      }
    }
    return statistics;
  }

  /// Writes the rows' totals, and returns their summary but for the impurity.
  template <class Count>
  NodeSummary sum_up(const Rows& rows, Count k, double* __restrict totals) const {
    const double* statistics = statistics_;
    const double* weights = rows.source().weights;
    const double* first = statistics + (rows.indices()[0] * k);
    std::fill_n(totals, 1 + k, 0.0);
    bool varies = false;
    for (const std::size_t row : rows.indices()) {
      totals[0] += weights[row];
      for (std::size_t j = 0; j < k; ++j) {
        totals[1 + j] += weights[row] * statistics[(row * k) + j];
        varies |= statistics[(row * k) + j] != first[j];
      }
    }
    return {totals[0], kNaN, !varies};
  }

  /// As `lay_out`, with a row's weight and its statistic in one register.
  void lay_out_one_statistic(const Rows& rows, double* totals) {
    const double* statistics = statistics_;
    const double* weights = rows.source().weights;
    double* __restrict terms = terms_.take(2 * rows.size());
    const Pair origin{-1, traits_.is_centred ? statistics[rows.indices()[0]] : 0};
    Pair sums{};
    double* next = terms;
#pragma GCC unroll 2
    for (const std::size_t row : rows.indices()) {
      const Pair own = weights[row] * (Pair{0, statistics[row]} - origin);
      store_lanes(std::exchange(next, next + 2), own);
      sums += own;
    }
    if (traits_.is_centred) {
      const Pair shift{0, sums[1] / sums[0]};
#pragma GCC unroll 2
      for (; terms != next; terms += 2) {
        const Pair own = load_pair(terms);
        store_lanes(terms, own - (own[0] * shift));
      }
      sums[1] = 0;
    }
    store_lanes(totals, sums);
  }

  template <class Count>
  void lay_out(const Rows& rows, Count k, double* __restrict totals) {
    const std::size_t width = width_;
    const double* statistics = statistics_;
    const double* weights = rows.source().weights;
    double* __restrict terms = terms_.take(rows.size() * width);

    // A centred statistic is first measured from the first row's, so that an offset costs no
    // digits.
    const double* first = statistics + (rows.indices()[0] * k);
    const bool is_centred = traits_.is_centred;
    std::fill_n(totals, 1 + k, 0.0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t row = rows.indices()[i];
      double* own = terms + (i * width);
      own[width - 1] = 0;
      totals[0] += own[0] = weights[row];
      for (std::size_t j = 0; j < k; ++j) {
        const double origin = is_centred ? first[j] : 0;
        totals[1 + j] += own[1 + j] = weights[row] * (statistics[(row * k) + j] - origin);
      }
    }
    for (std::size_t j = 0; is_centred && j < k; ++j) {
      const double mean = std::exchange(totals[1 + j], 0.0) / totals[0];
      for (std::size_t i = 0; i < rows.size(); ++i) {
        terms[(i * width) + 1 + j] -= terms[i * width] * mean;
      }
    }
    for (std::size_t i = 0; carries_y_ && i < rows.size(); ++i) {
      terms[(i * width) + 1 + k] = rows[i].weight * rows[i].y;
    }
  }

  const BlockCriterion* criterion_ = nullptr;
  AdditiveTraits traits_;
  std::size_t k_ = 0;
  std::size_t width_ = 0;
  bool carries_y_ = false;
  std::shared_ptr<const std::vector<double>> own_statistics_;
  const double* statistics_ = nullptr;
  Scratch<double> terms_;
  Scratch<double> totals_;
  Scratch<double> answers_;
};

}  // namespace hornbeam::detail
