// A criterion of gradients as the splitters see it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/detail/gradients/equation_solver.hpp"

namespace hornbeam::detail {

/// Adds up a node's statistics, which come row after row, from the first row's.
struct GradientVariance {
  GradientVariance(const Rows& rows, const double* statistics, std::size_t k,
                   std::size_t n_left = 0) {
    weight = rows.weight();
    const double left_weight = rows.before(n_left).weight();
    for (std::size_t j = 0; j < k; ++j) {
      const auto sum = [&](std::size_t first, std::size_t end, const auto& term) {
        double total = 0;
        for (std::size_t i = first; i < end; ++i) {
          total += rows.source().weights[rows.indices()[i]] *
                   term(statistics[(i * k) + j] - statistics[j]);
        }
        return total;
      };
      const double left = sum(0, n_left, std::identity{});
      const double right = sum(n_left, rows.size(), std::identity{});
      const double mean = (left + right) / weight;
      variance += sum(0, rows.size(), [mean](double x) { return (x - mean) * (x - mean); });
      if (n_left == 0) continue;
      const double right_weight = rows.from(n_left).weight();
      const double step = (left / left_weight) - (right / right_weight);
      gain += step * step * (left_weight * (right_weight / weight));
    }
    variance /= weight * static_cast<double>(k);
    gain /= static_cast<double>(k);
  }

  double weight;
  double variance = 0;  ///< Averaged over the statistics.
  double gain = 0;      ///< What the cut after `n_left` rows takes off their squared error.
};

/// Relabels a node's rows by their gradients at its value, and splits those by squared error. These
/// methods solve each node from the first guess; the grower starts from its parent's value.
class EstimatingEquation : public AdditiveCriterion<EstimatingEquation, kDynamic>,
                           public GradientSource {
 public:
  static constexpr bool kCentred = true;
  static constexpr bool kQuadratic = true;

  void relabel(const Rows& node, std::span<double> statistics) const {
    std::vector<double> value(n_values(node.targets()));
    solve(node, value, statistics.data());
  }

  static double side_score(const Totals& side) { return SquaredError::side_score(side); }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const final {
    std::vector<double> statistics(rows.size() * value.size());
    solve(rows, value, statistics.data());
    const GradientVariance found(rows, statistics.data(), value.size());
    return {found.weight, found.variance, found.variance == 0};
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const final {
    std::vector<double> value(n_values(rows.targets()));
    return summarize(rows, value).impurity;
  }

  void node_value(const Rows& rows, std::span<double> value) const final {
    static_cast<void>(summarize(rows, value));
  }

  [[nodiscard]] std::size_t n_statistics(const Targets& targets) const final {
    return n_values(targets);
  }

  [[nodiscard]] std::string method_behind(Answer /*answer*/) const final { return "gradient"; }

  /// Replaces the parent's estimate by the node's, and writes its rows' statistics. It is virtual
  /// so that only a program with such a criterion compiles the solver.
  virtual void solve_node(EquationSolver& solver, const Rows& rows, std::span<double> estimate,
                          double* statistics) const {
    solver.solve(*this, *this, rows, estimate);
    solver.write_statistics(statistics);
  }

 private:
  void solve(const Rows& rows, std::span<double> value, double* statistics) const {
    std::vector<double> estimate(2 * value.size(), kNaN);
    EquationSolver solver;
    solve_node(solver, rows, estimate, statistics);
    std::copy_n(estimate.begin(), value.size(), value.begin());
  }
};

}  // namespace hornbeam::detail
