// Grouping rows by level, finding their copies and placing levels, each against a plain loop.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "helpers/random_table.hpp"
#include "hornbeam/detail/levels/level_rows.hpp"
#include "hornbeam/detail/levels/row_copies.hpp"
#include "hornbeam/detail/ranks/sample.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

/// Calls `check(ranked, targets)` for one categorical column, of codes of one to three bytes.
void for_each_category(const auto& check) {
  for (const std::size_t n_rows : {1U, 100U, 5003U}) {
    for (const std::uint32_t n_levels : {1U, 7U, 255U, 256U, 3000U, 70'000U}) {
      SCOPED_TRACE(testing::Message() << n_rows << " rows, " << n_levels << " levels");
      RandomTable table({.n_rows = n_rows, .n_features = 1, .has_missing = true});
      table.make_categorical(0, n_levels);
      Job job;
      check(RankedTable(table.view(), std::vector{n_levels}, job), table.targets());
    }
  }
}

TEST(Levels, RowsAreGroupedInOrderWithoutThoseThatAreMissing) {
  LevelGrouper grouper;
  LevelRows grouped;
  for_each_category([&](const RankedTable& table, const Targets& targets) {
    std::map<Rank, std::vector<RowIndex>> expected;
    for (RowIndex row = 0; row < targets.n_rows(); ++row) {
      const double level = (*table.source().dense())(row, 0);
      if (!std::isnan(level)) expected[static_cast<Rank>(level)].push_back(row);
    }
    grouper.group(AllRows(targets).rows(), table.columns()[0], grouped);
    ASSERT_EQ(grouped.levels.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_TRUE(std::ranges::equal(grouped.of(i), expected.at(grouped.levels[i])));
    }
    EXPECT_TRUE(std::ranges::is_sorted(grouped.levels));
  });
}

TEST(Levels, EachRowReadsAsThePositionOfItsLevel) {
  for_each_category([](const RankedTable& table, const Targets& targets) {
    const Rank missing = table.columns()[0].missing_rank;
    const auto position_of = [missing](Rank level) {
      return level % 3 == 2 ? ~Rank{0} : missing - 1 - level;
    };
    for (const bool is_shared : {false, true}) {
      Sample sample(table, targets, is_shared);
      sample.place_levels(AllRows(targets).rows(), 0, position_of);
      for (RowIndex row = 0; row < targets.n_rows(); ++row) {
        const double level = (*table.source().dense())(row, 0);
        const bool is_placed = !std::isnan(level) && static_cast<Rank>(level) % 3 != 2;
        ASSERT_EQ(sample.column(0).codes[row], is_placed ? missing - 1 - level : missing);
      }
    }
  });
}

TEST(Levels, RowsAreCopiesOnlyIfAllWithTheirFeaturesAgreeInTargetsAndSideData) {
  constexpr std::size_t kRows = 1500;
  const std::vector<double> numbers{0.0, -0.0, kNaN, -kNaN, 1, 2, 3, 4, 5, 6};
  Random random(0);
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> side_data;
  std::map<std::vector<double>, std::vector<RowIndex>> alike;
  for (RowIndex row = 0; row < kRows; ++row) {
    const double level = random.below(40);
    const double number = numbers[random.below(10)];
    x.insert(x.end(), {level, number, 0});
    y.push_back(random.below(15) == 0 ? 1 : 0);
    side_data.push_back(random.below(15) == 0 ? 1 : 0);
    alike[{level, std::isnan(number) ? -1 : number}].push_back(row);
  }
  std::vector<RowIndex> expected(kRows);
  for (const auto& group : alike) {
    const RowIndex first = group.second.front();
    const bool agree = std::ranges::all_of(group.second, [&](RowIndex row) {
      return y[row] == y[first] && side_data[row] == side_data[first];
    });
    for (const RowIndex row : group.second) expected[row] = agree ? first : row;
  }

  Targets targets(y);
  targets.side_data = side_data;
  Job job;
  const std::vector<std::uint32_t> n_levels{40, 0, 2};
  const RankedTable table(MatrixView(x.data(), kRows, 3), n_levels, job);
  const RowCopies copies(table, targets, [](std::size_t feature) { return feature == 0; }, job);
  EXPECT_TRUE(std::ranges::equal(copies.originals(0), expected));
  EXPECT_TRUE(copies.originals(2).empty());
}

}  // namespace
}  // namespace hornbeam::test
