// Ranks, in every width and layout, against a sorted list of the values.

#include "hornbeam/detail/ranks/ranked_table.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <vector>

#include "helpers/random_table.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

void expect_ranks_by_sorting(const MatrixView& X) {
  Job job;
  const RankedTable table(X, {}, job);
  for (std::size_t feature = 0; feature < X.n_features(); ++feature) {
    std::vector<double> distinct;
    for (RowIndex row = 0; row < X.n_rows(); ++row) {
      if (!std::isnan(X(row, feature))) distinct.push_back(X(row, feature));
    }
    std::ranges::sort(distinct);
    // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile libstdc++'s subrange.
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());

    const Column& column = table.columns()[feature];
    ASSERT_EQ(column.missing_rank, distinct.size());
    for (RowIndex row = 0; row < X.n_rows(); ++row) {
      const double value = X(row, feature);
      const auto place =
          std::isnan(value) ? distinct.end() : std::ranges::lower_bound(distinct, value);
      const auto rank = static_cast<Rank>(std::distance(distinct.begin(), place));
      ASSERT_EQ(column.codes[row], rank) << "row " << row << " of feature " << feature;
      ASSERT_EQ(column.codes_by_row[row], rank);
      ASSERT_TRUE(column.values == nullptr || column.values[rank] == value || std::isnan(value));
    }
  }
}

TEST(RankedTable, RanksFewAndManyValuesWithNaNsAndInfinities) {
  for (const std::size_t n_rows : {1U, 31U, 32U, 700U, 90'000U}) {
    const RandomTable table(
        {.n_rows = n_rows, .has_missing = true, .has_infinities = n_rows < 1000});
    const std::vector<float> floats(table.values.begin(), table.values.end());
    expect_ranks_by_sorting(table.view());
    expect_ranks_by_sorting({floats.data(), n_rows, 6});
  }
}

TEST(RankedTable, PartsNeighbouringDoublesButNotTheTwoZerosOrKindsOfNaN) {
  const std::vector<double> few{std::nextafter(1.0, 2.0), -0.0, 1.0, kNaN, 0.0, -kNaN};
  std::vector<double> values;
  for (int i = 0; i < 20; ++i) values.insert(values.end(), few.begin(), few.end());
  expect_ranks_by_sorting({values.data(), few.size(), 1});
  expect_ranks_by_sorting({values.data(), values.size(), 1});
}

}  // namespace
}  // namespace hornbeam::test
