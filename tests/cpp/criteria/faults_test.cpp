// Criteria that read what is not there, or write the wrong count of numbers.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/own_criteria.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

using Slots = std::span<double>;

static_assert(std::is_assignable_v<SideData&, const std::vector<double>&>);
static_assert(!std::is_assignable_v<SideData&, std::vector<double>>);
static_assert(std::is_convertible_v<const SideData&, std::span<const double>>);

/// Sound until a test replaces one of its parts.
struct Summed : AdditiveCriterion<Summed, kDynamic> {
  std::function<void(const Row&, Slots)> write = [](auto row, auto out) { out[0] = row.y; };
  std::function<void(Slots)> predict = [](auto out) { std::ranges::fill(out, 0.5); };
  std::function<void(const Targets&)> inspect = [](const auto&) {};
  std::size_t statistic = 0;

  void statistics(const Row& row, Slots out) const { write(row, out); }
  void value(const Totals& /*totals*/, Slots out) const { predict(out); }
  void check(const Targets& targets) const override { inspect(targets); }
  [[nodiscard]] double gain(const Totals& left, const Totals& /*right*/) const {
    return left.sum(statistic);
  }
};

/// As PlainVariance, but `slip` follows `node_value` for nodes of up to `most_rows`.
struct Slipping : PlainVariance {
  std::function<void(const Rows&, Slots)> slip;
  std::size_t most_rows = kNoLimit;

  void node_value(const Rows& rows, Slots value) const override {
    rows.size() <= most_rows ? slip(rows, value) : mean_value(rows, value);
  }
};

struct SweptSideData : VarianceOn<IncrementalCriterion<SweptSideData>> {
  double read = 0;

  void reset(const Rows& rows) { read = rows[0].side_data[0]; }
  void update(std::size_t /*position*/) {}
  [[nodiscard]] double proxy_impurity_improvement() const { return read; }
};

struct ScoresEachRow : PlainVariance {
  void proxy_impurity_improvement(const Rows& rows, Cuts /*cuts*/, Slots scores) const override {
    std::fill_n(scores.data(), rows.size(), 0.0);
  }
};

struct Miscounted : AdditiveCriterion<Miscounted, 2> {
  std::size_t statistics_claimed = 2;
  std::size_t values_claimed = 1;

  static Sums statistics(const Row& row) { return {row.y, 1}; }
  static double impurity(const Totals& totals) { return -totals.mean(0) * totals.mean(0); }
  static double value(const Totals& totals) { return totals.mean(0); }
  [[nodiscard]] std::size_t n_statistics(const Targets&) const override {
    return statistics_claimed;
  }
  [[nodiscard]] std::size_t n_values(const Targets&) const override { return values_claimed; }
};

template <class C, class Member, class Value>
C changed(Member C::* member, const Value& value) {
  C criterion;
  criterion.*member = value;
  return criterion;
}

struct CriterionFault : testing::Test {
  template <class C>
  void expect_refusal(std::string_view phrase, const C& criterion) const {
    const ForestOptions options{.n_trees = 4, .tree = tree};
    EXPECT_TRUE(refuses(phrase, [&] { grow_forest(table.view(), y, criterion, options); }));
    if constexpr (!std::is_same_v<C, SweptSideData> && !std::is_same_v<C, ScoresEachRow>) {
      EXPECT_TRUE(refuses(
          phrase, [&] { grow_forest(table.view(), y, criterion, RandomSplitter<C>(), options); }));
    }
  }

  RandomTable table{{.n_rows = 40, .n_features = 2, .n_classes = 2}};
  Targets y{table.y};
  TreeOptions tree;
};

TEST_F(CriterionFault, ReadingSideDataThatIsMissing) {
  const auto reading = [](auto read) {
    return changed(&Summed::write, [read](const Row& row, Slots out) { out[0] = read(row); });
  };
  constexpr std::string_view kNone = "reads side_data[0], but the fit was given no side_data";
  expect_refusal("Summed reads side_data[0]", reading([](auto row) { return row.side_data[0]; }));
  expect_refusal(kNone, reading([](auto row) { return row.side_data.front(); }));
  expect_refusal(kNone, reading([](auto row) { return row.side_data.back(); }));
  expect_refusal("It reads side_data", reading([](auto row) { return *row.side_data.begin(); }));
  expect_refusal("SweptSideData reads side_data[0]", SweptSideData{});
  expect_refusal("Summed reads side_data[3]",
                 changed(&Summed::inspect, [](const Targets& all) { all.side_data[3]; }));
  expect_refusal("Slipping reads side_data[0]", changed(&Slipping::slip, [](auto rows, auto value) {
                   value[0] = rows[0].side_data[0];
                 }));

  y.side_data = table.y;
  expect_refusal("reads side_data[1], but it ends at side_data[0]",
                 reading([](auto row) { return row.side_data[1]; }));
  expect_refusal("reads side_data[2]", reading([](auto row) { return row.side_data.first(3)[0]; }));
  expect_refusal("Summed reads targets[1], but y has only 1 output",
                 reading([](auto row) { return row.targets[1]; }));
}

TEST_F(CriterionFault, ReadingAStatisticThatIsMissing) {
  expect_refusal("Summed reads the total of statistic 1", changed(&Summed::statistic, 1));
}

TEST_F(CriterionFault, WritingTheWrongCountOfValues) {
  for (const std::size_t count : {0, 2, 50'000}) {
    const auto write = [count](Slots value) { std::fill_n(value.data(), count, 0.0); };
    const char* phrase = count == 0 ? "value wrote fewer numbers than n_values, which is 1"
                                    : "value wrote more numbers than n_values, which is 1";
    Slipping slipping = changed(&Slipping::slip, [write](auto, auto value) { write(value); });
    tree = {};
    expect_refusal(phrase, changed(&Summed::predict, write));
    expect_refusal(phrase, slipping);

    // A constraint asks for the values of sides that never become nodes.
    slipping.most_rows = 20;
    tree = {.min_impurity_decrease = 1e9, .monotonic_cst = {1, 1}};
    expect_refusal(phrase, slipping);
  }
  tree = {};
  expect_refusal("gives one number, but n_values is 3", changed(&Miscounted::values_claimed, 3));
}

TEST_F(CriterionFault, WritingTooManyStatisticsOrScores) {
  expect_refusal("Summed.statistics wrote more numbers than n_statistics, which is 1",
                 changed(&Summed::write, [](auto, Slots out) { out.data()[5] = 1; }));
  expect_refusal("gives 2 numbers, but n_statistics is 1",
                 changed(&Miscounted::statistics_claimed, 1));
  expect_refusal("wrote more scores than there are cuts", ScoresEachRow{});
}

TEST_F(CriterionFault, StatisticsThatAreNotWrittenAreZero) {
  const Summed sparing = changed(&Summed::write, [](const Row& row, Slots out) {
    if (row.y == 1) out[0] = 1;
  });
  EXPECT_TRUE(are_same(grow_tree(table.view(), y, sparing), grow_tree(table.view(), y, Summed{})));
}

TEST_F(CriterionFault, SharesThatAreNoProbabilities) {
  const auto giving = [](double first, double second) {
    Slipping criterion = changed(&Slipping::slip, [=](auto, Slots shares) {
      shares[0] = first;
      shares[1] = second;
    });
    criterion.most_rows = 3;
    return criterion;
  };
  y.n_classes = {2};
  expect_refusal("Slipping.node_value gave the share -0.5", giving(1.5, -0.5));
  expect_refusal("sum is 0.001 below 1", giving(0.5, 0.499));
  expect_refusal("sum is inf above 1", giving(0, kInfinity));
  const Forest rounded = grow_tree(table.view(), y, giving(-1e-16, 1 + 1e-7));
  EXPECT_EQ(std::ranges::min(rounded.predict_values(table.view())), 0);
  EXPECT_EQ(std::ranges::max(rounded.predict_values(table.view())), 1);
}

}  // namespace
}  // namespace hornbeam::test
