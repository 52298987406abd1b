// Ranks, in every width and layout, against a sorted list of the values.

#include "hornbeam/detail/ranks/ranked_table.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <vector>

#include "helpers/random_table.hpp"
#include "hornbeam/detail/threads/openmp_team.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

void expect_ranks_by_sorting(const MatrixView& X, std::size_t n_threads = 1) {
  Job job({.n_threads = n_threads});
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
    ASSERT_LE(column.n_bins() + (column.has_missing ? 1 : 0), 256U);
    bool has_missing = false;
    for (RowIndex row = 0; row < X.n_rows(); ++row) {
      const double value = X(row, feature);
      const auto place =
          std::isnan(value) ? distinct.end() : std::ranges::lower_bound(distinct, value);
      const auto rank = static_cast<Rank>(std::distance(distinct.begin(), place));
      ASSERT_EQ(column.codes[row], rank) << "row " << row << " of feature " << feature;
      ASSERT_EQ(column.bins[row], std::isnan(value) ? column.n_bins() : rank >> column.shift);
      has_missing |= std::isnan(value);
      ASSERT_TRUE(column.values == nullptr || column.values[rank] == value || std::isnan(value));
    }
    ASSERT_EQ(column.has_missing, has_missing);
  }
}

using Draw = std::function<double(Random&)>;

/// Row-major, with a column for each way to draw.
template <class T>
std::vector<T> draw_table(std::size_t n_rows, const std::vector<Draw>& columns) {
  Random random(n_rows);
  std::vector<T> values;
  for (std::size_t row = 0; row < n_rows; ++row) {
    for (const Draw& draw : columns) values.push_back(static_cast<T>(draw(random)));
  }
  return values;
}

template <class T>
void expect_ranks_of_uneven_columns(std::size_t n_rows) {
  using Limits = std::numeric_limits<T>;
  const std::vector<Draw> columns{
      [](Random& r) { return r.below(10) > 0 ? 0 : r.uniform(); },
      [](Random& r) { return r.below(100) > 0 ? r.uniform() : -1e30; },
      [](Random& r) { return r.below(10) > 0 ? kNaN : r.uniform(); },
      [](Random& r) { return r.below(10) > 0 ? r.uniform() : (r.uniform() - 0.5) * kInfinity; },
      [](Random& r) { return std::ldexp(r.uniform() - 0.5, static_cast<int>(r.below(240)) - 120); },
      [](Random& r) { return ((2 * r.uniform()) - 1) * Limits::max(); },
      [](Random& r) { return (r.below(9000) - 4500.0) * Limits::denorm_min(); },
      [](Random& r) { return r.below(2) + (r.below(9000) * double{Limits::epsilon()}); },
      [](Random& r) { return r.below(300); },
      [](Random& /*r*/) { return kNaN; },
      [](Random& /*r*/) { return 7; }};
  expect_ranks_by_sorting({draw_table<T>(n_rows, columns).data(), n_rows, columns.size()});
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

TEST(RankedTable, RanksColumnsThatCrowdIntoFewBucketsOnEachInstructionSet) {
  const InstructionSet before = instruction_set();
  for (const auto set :
       {InstructionSet::kBaseline, InstructionSet::kAvx2, InstructionSet::kAvx512}) {
    limit_instruction_set(set);
    for (const std::size_t n_rows : {2U, 9U, 501U, 37'000U}) {
      expect_ranks_of_uneven_columns<float>(n_rows);
      expect_ranks_of_uneven_columns<double>(n_rows);
    }
  }
  limit_instruction_set(before);
}

TEST(RankedTable, ReadsEachLayoutOfALargeTableOnTwoThreads) {
  constexpr std::size_t kRows = 30'001;
  constexpr std::size_t kFeatures = 71;
  std::vector<Draw> columns;
  columns.reserve(kFeatures);
  for (std::uint32_t j = 0; j < kFeatures; ++j) {
    columns.emplace_back([j](Random& r) { return r.below(2 + (j % 7 * 80)); });
  }
  const std::vector<float> values = draw_table<float>(kRows, columns);
  expect_ranks_by_sorting({values.data(), kRows, kFeatures}, 2);
  expect_ranks_by_sorting({values.data(), kRows, kFeatures, 1, kRows}, 2);
  expect_ranks_by_sorting({&values.back(), 99, kFeatures, -std::ptrdiff_t{2 * kFeatures}, -1});
}

TEST(RankedTable, LaysTheCodesOfNeighboursSideBySide) {
  const std::vector<float> values =
      draw_table<float>(70'000, {[](Random& r) { return r.below(9); }, &Random::uniform,
                                 [](Random& r) { return r.below(999); }});
  Job job;
  const RankedTable table(MatrixView(values.data(), 70'000, 3), {}, job);
  const auto columns = table.columns();
  EXPECT_EQ(columns[1].codes.address(5), columns[0].codes.address(5) + 1);
  EXPECT_EQ(columns[2].codes.address(5), columns[1].codes.address(5) + 3);
}

TEST(RankedTable, RanksOnlyTheColumnsThatAFitWillRead) {
  const std::vector<double> values = draw_table<double>(
      4000, {[](Random& r) { return r.below(3); }, [](Random& r) { return r.below(400); },
             &Random::uniform, [](Random& r) { return r.below(2) * r.uniform(); }});
  const std::vector<std::uint32_t> n_levels{3, 0, 0, 0};
  const auto are_ranked = [&](Ranked ranked) {
    Job job;
    const RankedTable table(MatrixView(values.data(), 4000, 4), n_levels, job, {ranked});
    std::vector<bool> answers;
    for (const Column& column : table.columns()) answers.push_back(column.codes.bytes != nullptr);
    return answers;
  };
  EXPECT_EQ(are_ranked(Ranked::kNone), std::vector({true, false, false, false}));
  EXPECT_EQ(are_ranked(Ranked::kFewValued), std::vector({true, true, false, false}));
  EXPECT_EQ(are_ranked(Ranked::kAll), std::vector({true, true, true, true}));
}

TEST(RankedTable, FindsTheFewValuesOfAColumnThatCyclesOrAscends) {
  constexpr std::size_t kRows = 40'000;
  std::vector<float> values;
  for (std::size_t row = 0; row < kRows; ++row) {
    for (const std::size_t value : {row % 1000, row % 1024, row % 1009, row / 10}) {
      values.push_back(static_cast<float>(value));
    }
  }
  Job job;
  const RankedTable table(MatrixView(values.data(), kRows, 4), {}, job, {Ranked::kFewValued});
  for (const Column& column : table.columns()) EXPECT_NE(column.codes.bytes, nullptr);
  expect_ranks_by_sorting({values.data(), kRows, 4});
}

TEST(RankedTable, RanksASparseTableAsItsDenseForm) {
  for (const std::size_t n_rows : {3U, 40U, 900U}) {
    RandomTable table({.n_rows = n_rows, .n_features = 150, .has_missing = true});
    for (std::size_t j = 0; j < 150; ++j) table.at(1, j) = 0;  // A sparse column always ranks zero.
    const SparseCopy copy(table.view());
    Job job;
    const RankedTable dense(table.view(), {}, job);
    const RankedTable sparse(copy.view(), {}, job);
    for (std::size_t j = 0; j < 150; ++j) {
      const CodeView expected = dense.columns()[j].codes;
      ASSERT_EQ(sparse.columns()[j].missing_rank, dense.columns()[j].missing_rank);
      ASSERT_EQ(sparse.zero_rank(j), expected[1]);
      for (RowIndex entry = 0; const auto row : sparse.source().sparse()->line(j).indices) {
        ASSERT_EQ(sparse.columns()[j].codes[entry++], expected[static_cast<RowIndex>(row)]);
      }
    }
  }
}

}  // namespace
}  // namespace hornbeam::test
