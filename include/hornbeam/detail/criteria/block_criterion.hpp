// An additive criterion as the splitters see it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/detail/criteria/influence.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"

namespace hornbeam::detail {

/// Which formula an additive criterion gives.
enum class Formula : std::uint8_t {
  kImpurity,   ///< Of a group's totals.
  kGain,       ///< Of both sides' totals; there is no impurity.
  kSideScore,  ///< Of a group's totals, while the impurity is computed from its rows.
  kInfluence,  ///< Only the value. A gain is the variance between the sides' influences on it.
};

struct AdditiveTraits {
  static constexpr std::size_t kNoStatistic = ~std::size_t{0};

  Formula formula = Formula::kImpurity;
  bool has_value = false;     ///< Else a node predicts `mean_value`.
  bool is_centred = false;    ///< See AdditiveCriterion.
  bool is_convex = false;     ///< See AdditiveCriterion.
  bool is_quadratic = false;  ///< See AdditiveCriterion.
  bool relabels = false;      ///< A row's statistics depend on the other rows of its node.
  bool is_rational = false;   ///< The formula only adds, subtracts, multiplies and divides.

  /// The possible splits to collect, across nodes, for one call.
  std::size_t block_size = kCompiledBlockSize;
  std::size_t balanced = kNoStatistic;  ///< See AdditiveCriterion.

  [[nodiscard]] bool is_balanced() const { return balanced != kNoStatistic; }
};

/// A loss that is a function of sums, asked about many groups of rows in each call. That makes the
/// cost of the call vanish, whether it goes to inlined C++, to a plugin or to NumPy.
/// To write one in C++, subclass AdditiveCriterion.
class BlockCriterion : public Criterion {
 public:
  [[nodiscard]] virtual AdditiveTraits traits() const = 0;
  [[nodiscard]] virtual std::size_t n_statistics(const Targets& targets) const = 0;

  /// Writes the statistics of each row, unweighted, row after row. If the criterion relabels,
  /// `rows` are those of one node.
  virtual void write_statistics(const Rows& rows, std::span<double> statistics) const = 0;

  /// Writes each split's gain, or else the sum of its sides' scores. A side's score is minus its
  /// weight times its impurity, unless the formula is `kSideScore`. Not for `kInfluence`.
  virtual void score_splits(const TotalsBlock& left, const TotalsBlock& right,
                            std::span<double> scores) const = 0;

  /// Writes each group's impurity or side score, whichever the formula is. Only if
  /// `has_impurity`.
  virtual void score_groups(const TotalsBlock& groups, std::span<double> answers) const = 0;

  /// Writes each group's `n_values` numbers, group after group. Only if `has_value`.
  virtual void write_values(const TotalsBlock& groups, std::span<double> values) const = 0;

  /// `score_splits` for any formula.
  void score_any(const TotalsBlock& left, const TotalsBlock& right, std::size_t n_values,
                 std::span<double> scores) const {
    if (traits().formula != Formula::kInfluence) return score_splits(left, right, scores);
    thread_local Influences influences;
    if (!scores.empty()) influences.score_splits(*this, left, right, n_values, scores);
  }

  // The rest answers Criterion's questions from the above, for splitters that work on rows.

  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    if (!has_impurity()) return kNaN;
    double impurity = 0;
    score_groups(RunningTotals(*this, rows).all(), {&impurity, 1});
    return impurity;
  }

  void node_value(const Rows& rows, std::span<double> value) const override {
    if (!traits().has_value) return mean_value(rows, value);
    write_values(RunningTotals(*this, rows).all(), value);
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const override {
    NodeSummary summary = Criterion::summarize(rows, value);
    if (traits().formula != Formula::kSideScore) {
      summary.is_pure = RunningTotals(*this, rows).are_all_equal();
    }
    return summary;
  }

  void proxy_impurity_improvement(const Rows& rows, Cuts cuts,
                                  std::span<double> scores) const final {
    RunningTotals totals(*this, rows);
    score_any(totals.before(cuts), totals.from(cuts), n_values(rows.targets()), scores);
    if (has_impurity()) return;
    for (double& gain : scores) gain *= totals.all()[0].weight();
  }

  [[nodiscard]] double impurity_improvement(const Rows& left, const Rows& right,
                                            const NodeSummary& node) const final {
    std::vector<RowIndex> both(left.indices().begin(), left.indices().end());
    both.insert(both.end(), right.indices().begin(), right.indices().end());
    RunningTotals totals(*this, left.with(both));
    const auto cut = static_cast<std::uint32_t>(left.size());
    double own = 0;
    score_any(totals.before({&cut, 1}), totals.from({&cut, 1}), n_values(left.targets()),
              {&own, 1});
    return has_impurity() ? (own - unsplit_score(totals.all(), node)) / node.weight : own;
  }

  /// The score of a node as a single side, which a split's score has to exceed.
  [[nodiscard]] double unsplit_score(const TotalsBlock& totals, const NodeSummary& node) const {
    if (traits().formula != Formula::kSideScore) return -node.weight * node.impurity;
    double own = 0;
    score_groups(totals, {&own, 1});
    return own;
  }

  [[nodiscard]] bool has_impurity() const final {
    return traits().formula == Formula::kImpurity || traits().formula == Formula::kSideScore;
  }

  [[nodiscard]] std::string method_behind(Answer answer) const override {
    if (answer == Answer::kValue || traits().formula == Formula::kInfluence) return "value";
    if (traits().formula == Formula::kImpurity) return "impurity";
    if (answer == Answer::kImpurity) return "node_impurity";
    return has_impurity() ? "side_score" : "gain";
  }

 private:
  /// The totals of some rows, and of either side of cuts through them, summed plainly.
  class RunningTotals {
   public:
    RunningTotals(const BlockCriterion& criterion, const Rows& rows)
        : rows_(rows), k_(criterion.n_statistics(rows.targets())), statistics_(rows.size() * k_) {
      criterion.write_statistics(rows, statistics_);
      sum_all();
      if (!criterion.traits().is_centred) return;
      const Totals uncentred = all()[0];
      for (std::size_t i = 0; i < statistics_.size(); ++i) statistics_[i] -= uncentred.mean(i % k_);
      sum_all();
    }

    [[nodiscard]] TotalsBlock all() const { return block(all_); }

    TotalsBlock before(Cuts cuts) {
      std::vector<double> sums(k_ + 1);
      before_.resize(cuts.size() * sums.size());
      for (std::size_t i = 0, position = 0; i < cuts.size(); ++i) {
        while (position < cuts[i]) add(position++, sums);
        for (std::size_t k = 0; k <= k_; ++k) before_[(k * cuts.size()) + i] = sums[k];
      }
      return block(before_);
    }

    TotalsBlock from(Cuts cuts) {
      std::vector<double> sums(k_ + 1);
      from_.resize(cuts.size() * sums.size());
      for (std::size_t i = cuts.size(), position = rows_.size(); i-- > 0;) {
        while (position > cuts[i]) add(--position, sums);
        for (std::size_t k = 0; k <= k_; ++k) from_[(k * cuts.size()) + i] = sums[k];
      }
      return block(from_);
    }

    [[nodiscard]] bool are_all_equal() const {
      return std::equal(statistics_.begin() + static_cast<std::ptrdiff_t>(k_), statistics_.end(),
                        statistics_.begin());
    }

   private:
    void sum_all() {
      all_.assign(k_ + 1, 0.0);
      for (std::size_t position = 0; position < rows_.size(); ++position) add(position, all_);
    }

    void add(std::size_t position, std::vector<double>& sums) const {
      const double weight = rows_[position].weight;
      sums[0] += weight;
      for (std::size_t k = 0; k < k_; ++k) sums[1 + k] += weight * statistics_[(position * k_) + k];
    }

    [[nodiscard]] TotalsBlock block(const std::vector<double>& numbers) const {
      const std::size_t size = numbers.size() / (k_ + 1);
      return {numbers.data(), size, size, k_};
    }

    Rows rows_;
    std::size_t k_;
    std::vector<double> statistics_;
    std::vector<double> all_;
    std::vector<double> before_;
    std::vector<double> from_;
  };
};

}  // namespace hornbeam::detail
