// Tables and records by name, and what embedding programs meet.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "helpers/checks.hpp"
#include "hornbeam/hornbeam.hpp"

using namespace hornbeam;  // NOLINT(*-using-namespace): this is tested.

TEST(Namespace, LeavesTheLogarithmOfTheCLibraryUsable) { EXPECT_EQ(log(1.0), 0); }

namespace hornbeam::test {
namespace {

const std::vector<std::optional<std::string>> homes{"rented", " owned", {},
                                                    "owned ", "boat",   "rented"};
const std::vector<int> ages{20, 30, 40, 50, 60, 70};

Table people() {
  Table X;
  X.add("home", homes).add("age", ages);
  return X;
}

TEST(Table, GivesAForestItsNamesLevelsAndClasses) {
  const Labels y(std::vector<std::string>{"no", "yes", "maybe", "yes", "no", "no"});
  const Forest model = from_bytes(to_bytes(grow_tree(people(), y, Gini{})));
  const Description& about = model.description();
  EXPECT_EQ(about.feature_names, (std::vector<std::string>{"home", "age"}));
  EXPECT_EQ(about.columns[0].n_levels(), 3U);
  EXPECT_EQ(about.classes[0].labels, (std::vector<Label>{{"maybe"}, {"no"}, {"yes"}}));
  EXPECT_EQ(predict_label(model, {{"age", 30}, {"home", "owned"}}).text, "yes");
  EXPECT_EQ(predict_values(model, {{"age", 40}, {"home", "tent"}}),
            predict_values(model, {{"age", 40}, {"home", std::nullopt}}));

  Table others;  // With another order of columns, and other codes.
  others.add("age", std::vector{70.0, 30.0}).add("home", std::vector{"rented", "owned"});
  EXPECT_EQ(predict_labels(model, others), (std::vector<Label>{{"no"}, {"yes"}}));
}

TEST(Table, ServesEveryKindOfTargetAndForest) {
  const Table X = people();
  EXPECT_EQ(grow_forest(X, Labels(ages), Gini{}).description().classes[0].labels[1],
            Label::integer(30));
  EXPECT_EQ(Labels(ages, [](int age) { return age > 40; }).classes.labels[1].text, "True");
  EXPECT_EQ(predict_values(grow_tree(X, ages, SquaredError{}), X),
            std::vector<double>(ages.begin(), ages.end()));
  const std::vector<double> outcomes{1, 1, 0, 2, 1, 3, 1, 4, 0, 5, 1, 6};
  EXPECT_EQ(grow_survival_forest(X, Targets(outcomes, 2)).forest().description().feature("age"),
            1U);
}

TEST(Record, FindsLevelsThatAreNumbers) {
  const Description about{
      .feature_names = {"floor"},
      .columns = {ColumnCoding(
          {{"0.0001", Label::Type::kReal}, {"2.0", Label::Type::kReal}, Label::integer(7)})}};
  for (double code = 0; const double number : {1e-4, 2.0, 7.0})
    EXPECT_EQ(encode(about, {{"floor", number}})[0], code++);
  EXPECT_TRUE(std::isnan(encode(about, {{"floor", 3}})[0]));
  EXPECT_TRUE(refuses("only numbers", [&] { encode(about, {{"floor", "7"}}); }));
}

TEST(Record, TakesWhatDatabasesGive) {
  constexpr std::int64_t kLarge = 12'345'678'901'234'567;
  const Description about{
      .feature_names = {"id", "grade"},
      .columns = {ColumnCoding({Label::integer(kLarge), Label::integer(kLarge + 1)}),
                  ColumnCoding(std::vector<Label>{{"A"}, {"B"}})}};
  EXPECT_EQ(encode(about, {{"id", kLarge + 1}, {"grade", 'B'}}), (std::vector{1.0, 1.0}));
  const char* null = nullptr;
  EXPECT_TRUE(std::isnan(encode(about, {{"id", kLarge}, {"grade", null}})[1]));
}

TEST(Record, NamesWhatIsWrong) {
  const Forest model = grow_tree(people(), ages, SquaredError{});
  const auto is_refused = [&](const char* message, const Record& record) {
    return refuses(message, [&] { predict_values(model, record); });
  };
  EXPECT_TRUE(is_refused("home is not given", {{"age", 1}}));
  EXPECT_TRUE(is_refused("no feature named size", {{"size", 1}}));
  EXPECT_TRUE(is_refused("given twice", {{"age", 1}, {"age", 2}}));
  EXPECT_TRUE(is_refused("held numbers", {{"age", "1"}, {"home", "boat"}}));
  EXPECT_TRUE(is_refused("only text", {{"age", 1}, {"home", 0}}));
  EXPECT_TRUE(refuses("has 1 rows", [] { people().add("size", std::vector{1}); }));
  EXPECT_TRUE(refuses("missing label", [] { static_cast<void>(Labels(homes)); }));
}

struct ForgetsItsTask : Criterion {
  explicit ForgetsItsTask(bool reads) : reads_counts(reads) {}
  [[nodiscard]] double node_impurity(const Rows& /*rows*/) const override { return 1; }
  void node_value(const Rows& rows, std::span<double> value) const override {
    const std::size_t n_classes = reads_counts ? rows.targets().n_classes[0] : 2;
    std::fill_n(value.data(), n_classes, 0.5);
  }
  bool reads_counts;
};

TEST(Criterion, OfClassesIsToldOfItsTask) {
  const Table X = people();
  const std::vector y{0, 1, 0, 1, 0, 1};
  for (const bool reads : {false, true}) {
    EXPECT_TRUE(refuses("override task()", [&] { grow_tree(X, y, ForgetsItsTask(reads)); }));
    EXPECT_TRUE(grow_tree(X, Labels(y), ForgetsItsTask(reads)).shape().is_classifier());
  }
}

TEST(Criterion, GetsItsKernelsThroughAReferenceToItsBase) {
  EXPECT_FALSE(plan_search(BestSplitter<Criterion>(), Gini{}).uses_splitter);
  EXPECT_FALSE(plan_search(BestSplitter<Criterion>(), Poisson{}).uses_splitter);
}

}  // namespace
}  // namespace hornbeam::test
