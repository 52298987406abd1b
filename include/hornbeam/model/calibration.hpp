// Which quantiles of a forest cover a given share of new rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/support/count_while.hpp"

namespace hornbeam {

/// `QuantileForest::calibrate` makes one of the out-of-bag rows.
class Calibration {
 public:
  /// A row's target lies between the quantiles of any level below `depth`, and of 1 less that.
  struct Row {
    double depth;
    double weight;
  };

  explicit Calibration(std::vector<std::vector<Row>> by_output) : rows_(std::move(by_output)) {
    for (std::vector<Row>& rows : rows_) {
      std::erase_if(rows, [](const Row& row) { return row.weight == 0; });
      require(!rows.empty(), "no tree left a row out, so there is nothing to calibrate on");
      std::ranges::stable_sort(rows, [](const Row& a, const Row& b) { return a.depth > b.depth; });
      for (double sum = 0; Row& row : rows) row.weight = sum += row.weight;
    }
  }

  /// The largest level whose interval covers that share of the rows. 0 if none does.
  [[nodiscard]] double lower_level(double coverage, std::size_t output = 0) const {
    constexpr double kMargin = 1e-10;  // For the rounding of sums of weights.
    require(coverage > 0 && coverage < 1, "coverage must lie between 0 and 1, but is ", coverage);
    const std::vector<Row>& rows = rows_.at(output);
    const double wanted = coverage * rows.back().weight;
    const Row& last =
        rows[detail::count_while(rows, [&](const Row& row) { return row.weight < wanted; })];
    return std::clamp(last.depth - kMargin, 0.0, 0.5);
  }

 private:
  std::vector<std::vector<Row>> rows_;  ///< By falling depth, each with the weight through it.
};

}  // namespace hornbeam
