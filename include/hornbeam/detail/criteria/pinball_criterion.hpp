// What absolute error and quantile loss have in common.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/criteria/incremental_criterion.hpp"
#include "hornbeam/detail/criteria/quantile_sweep.hpp"

namespace hornbeam::detail {

/// The pinball loss, averaged over outputs, at O(n log n) a scan. `Derived` gives
/// `quantile_level()`, a factor `kScale` on the loss, and `choose(Minimisers)` for a node's value.
template <class Derived>
class PinballCriterion : public IncrementalCriterion<Derived> {
 public:
  [[nodiscard]] Task task() const final { return Task::kRegression; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const final { return false; }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const final {
    SortedTargets sorted;
    double loss = 0;
    for (std::size_t output = 0; output < value.size(); ++output) {
      sorted.assign(rows, output);
      value[output] = Derived::choose(sorted.quantile(level()));
      loss += sorted.pinball_loss(level());
    }
    return {rows.weight(), scaled(loss, value.size()), Criterion::have_same_targets(rows)};
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const final {
    std::vector<double> value(rows.targets().n_outputs);
    return summarize(rows, value).impurity;
  }

  void node_value(const Rows& rows, std::span<double> value) const final {
    static_cast<void>(summarize(rows, value));
  }

  void prepare(const Rows& node) {
    sweeps_.resize(node.targets().n_outputs);
    for (std::size_t output = 0; output < sweeps_.size(); ++output) {
      sweeps_[output].prepare(node, output, level());
    }
  }

  void reset(const Rows& rows) {
    rows_ = rows.indices();
    position_ = 0;
    for (QuantileSweep& sweep : sweeps_) sweep.reset();
  }

  void update(std::size_t position) {
    for (; position_ < position; ++position_) {
      for (QuantileSweep& sweep : sweeps_) sweep.move_left(rows_[position_]);
    }
  }

  [[nodiscard]] double proxy_impurity_improvement() const {
    double loss = 0;
    for (const QuantileSweep& sweep : sweeps_) loss += sweep.left().loss + sweep.right().loss;
    return -scaled(loss, sweeps_.size());
  }

  [[nodiscard]] std::pair<double, double> children_values() const {
    return {sweeps_.back().left().quantile, sweeps_.back().right().quantile};
  }

 private:
  [[nodiscard]] double level() const { return static_cast<const Derived&>(*this).quantile_level(); }

  static double scaled(double loss, std::size_t n_outputs) {
    return Derived::kScale * loss / static_cast<double>(n_outputs);
  }

  std::vector<QuantileSweep> sweeps_;
  std::span<const RowIndex> rows_;
  std::size_t position_ = 0;
};

}  // namespace hornbeam::detail
