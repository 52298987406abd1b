// Holds every kernel and scan, on every instruction set, against the naive splitter.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <vector>

#include "helpers/checks.hpp"
#include "helpers/forced_paths.hpp"
#include "helpers/naive_splitter.hpp"
#include "helpers/own_criteria.hpp"
#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

using namespace detail;

template <std::size_t K>
double moment_distance(plain::Points left, plain::Points right) {
  const double on_left = plain::weight(left);
  const double on_right = plain::weight(right);
  if (on_left < MomentDistance<K>::kLightestLeft) return -kInfinity;
  double distance = 1;
  for (std::size_t k = 1; k <= K; ++k) {
    const auto power = [k](double y) { return std::pow(y / 10, k); };
    distance +=
        std::abs((plain::sum(left, power) / on_left) - (plain::sum(right, power) / on_right));
  }
  return distance * on_left * on_right / ((on_left + on_right) * (on_left + on_right));
}

double majority_flip(plain::Points left, plain::Points right) {
  const auto is_odd = [](plain::Points side) {
    return plain::share_of_odd(side) > MajorityFlip::kMajority;
  };
  const double lighter = std::min(plain::weight(left), plain::weight(right));
  return is_odd(left) == is_odd(right) ? 0 : lighter / (plain::weight(left) + plain::weight(right));
}

/// A criterion, its plain formula, and the targets to try them on.
struct Subject {
  const char* name;
  std::shared_ptr<const Criterion> criterion;
  NaiveSplitter oracle;
  std::uint32_t n_classes = 0;
  std::size_t n_outputs = 1;
  std::size_t most_rows = kNoLimit;  ///< For formulas that are slow to evaluate naively.

  friend std::ostream& operator<<(std::ostream& out, const Subject& subject) {
    return out << subject.name;
  }
};

template <class C, class Formula>
Subject subject(const char* name, Formula formula, std::uint32_t n_classes = 0,
                std::size_t n_outputs = 1, std::size_t most_rows = kNoLimit) {
  return {name, std::make_shared<C>(), NaiveSplitter(formula), n_classes, n_outputs, most_rows};
}

/// `grow(X, splitter)` must give the oracle's tree by rows, and then the same bits on every path.
template <class Search, class Reference, class ByRows, class Grow>
void expect_paths_agree(const RandomTable& table, const Reference& oracle, const ByRows& by_rows,
                        bool has_kernels, const Grow& grow) {
  const Forest expected = grow(table.view(), oracle);
  EXPECT_TRUE(are_same(expected, grow(table.view(), by_rows), kRounding));
  const Forest usual = grow(table.view(), Search());
  EXPECT_TRUE(are_same(expected, usual, kRounding));
  if (!has_kernels) return;
  const SparseCopy sparse(table.view());
  const std::vector<float> floats(table.values.begin(), table.values.end());
  on_each_instruction_set([&] {
    EXPECT_TRUE(are_same(usual, grow(sparse.view(), Search())));
    EXPECT_TRUE(are_same(
        usual,
        grow(MatrixView(floats.data(), table.spec.n_rows, table.spec.n_features), Search())));
    on_each_path(
        [&](ForcedPath path) { EXPECT_TRUE(are_same(usual, grow(table.view(), Search(path)))); });
  });
}

class Oracle : public testing::TestWithParam<Subject> {
 protected:
  /// The seed also picks the kind of weights and values, so that 40 seeds meet every combination.
  static RandomTable table_for(std::uint32_t seed, std::size_t n_rows, std::size_t n_features) {
    return RandomTable({.seed = seed,
                        .n_rows = std::min(n_rows, GetParam().most_rows),
                        .n_features = n_features,
                        .n_classes = GetParam().n_classes,
                        .n_outputs = GetParam().n_outputs,
                        .weights = static_cast<Weights>(seed % 5),
                        .has_missing = seed % 2 == 1,
                        .has_infinities = seed % 4 >= 2,
                        .has_coarse_y = seed % 8 >= 4});
  }

  static bool has_kernels() {
    const Criterion* criterion = GetParam().criterion.get();
    return dynamic_cast<const BlockCriterion*>(criterion) != nullptr ||
           dynamic_cast<const SlotCriterion*>(criterion) != nullptr;
  }

  static void expect_all_scans_agree(const RandomTable& table, const TreeOptions& options) {
    const auto seed = static_cast<std::uint32_t>(table.spec.seed);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << table.spec.n_rows << " rows");
    const Criterion& criterion = *GetParam().criterion;
    const auto grow = [&](const TableView& X, const auto& splitter) {
      return grow_tree(X, table.targets(), criterion, splitter, options, seed, {.n_threads = 1});
    };
    expect_paths_agree<BestSplitter<Criterion>>(table, GetParam().oracle, BestByRows(),
                                                has_kernels(), grow);
  }
};

TEST_P(Oracle, AgreesOnWholeTrees) {
  constexpr std::array<std::size_t, 13> kSizes{2, 3, 5, 8, 16, 17, 32, 33, 64, 65, 128, 257, 530};
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    expect_all_scans_agree(table_for(seed, kSizes[seed % kSizes.size()], 6), {});
  }
}

TEST_P(Oracle, AgreesOnWideTablesAndDrawnFeatures) {
  for (std::uint32_t seed = 40; seed < 48; ++seed) {
    // Codes of 29 features fill most of a short row, and those of 37 are too many for one.
    expect_all_scans_agree(table_for(seed, 40, seed % 3 == 0 ? 29 : 37),
                           {.max_features = 1 + (5 * (seed - 40))});
  }
}

TEST_P(Oracle, AgreesUnderLimitsOnLeaves) {
  for (std::uint32_t seed = 50; seed < 62; ++seed) {
    expect_all_scans_agree(table_for(seed, 200, 5),
                           {.min_samples_leaf = seed % 3 == 0 ? 1 : 2 + (3 * (seed - 50)),
                            .min_weight_fraction_leaf = seed % 3 == 1 ? 0 : 0.02 * (seed - 49)});
  }
}

TEST_P(Oracle, AgreesOnThousandsOfCandidates) {
  expect_all_scans_agree(table_for(70, 2400, 2), {.max_depth = 2});
  expect_all_scans_agree(table_for(77, 2600, 1), {.max_depth = 1, .min_samples_leaf = 30});
}

TEST_P(Oracle, RandomSplitterByTotalsAgreesWithThatByRows) {
  const Criterion& criterion = *GetParam().criterion;
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    // The first two are wide enough to be read from their codes, and long enough for parts.
    const RandomTable table = seed < 2 ? table_for(seed, 2200, 40) : table_for(seed, 15 * seed, 7);
    const TreeOptions options{.max_depth = seed < 2 ? 3 : kNoLimit,
                              .min_samples_leaf = 1 + (seed % 3),
                              .min_weight_fraction_leaf = seed % 7 == 0 ? 0.05 : 0,
                              .max_features = seed < 2 ? 20 * seed : seed % 6};
    const auto grow = [&](const TableView& X, const auto& splitter) {
      return grow_tree(X, table.targets(), criterion, splitter, options, seed);
    };
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    expect_paths_agree<RandomSplitter<Criterion>>(table, RandomByRows(), RandomByRows(),
                                                  has_kernels(), grow);
  }
}

TEST_P(Oracle, AgreesWhenTheBestNodeIsSplitFirst) {
  for (std::uint32_t seed = 80; seed < 83; ++seed) {
    expect_all_scans_agree(table_for(seed, 300, 5), {.max_leaf_nodes = 12});
  }
}

/// Targets that a sum in fixed point, or one that is not centred, would get wrong.
TEST(HardTargets, EveryPathFindsTheOraclesSplits) {
  const auto check = [](const char* name, const Criterion& criterion, plain::Loss loss,
                        const auto& change) {
    for (const Weights weights : {Weights::kNone, Weights::kInteger, Weights::kFractional}) {
      SCOPED_TRACE(testing::Message() << name << ", " << criterion.name() << ", weights "
                                      << static_cast<int>(weights));
      RandomTable table(
          {.seed = 5, .n_rows = 600, .n_features = 5, .weights = weights, .has_missing = true});
      for (std::size_t row = 0; row < table.y.size(); ++row)
        table.y[row] = change(row, table.y[row]);
      const auto grow = [&](const TableView& X, const auto& splitter) {
        return grow_tree(X, table.targets(), criterion, splitter,
                         {.max_depth = 9, .min_samples_split = 8}, 0, {.n_threads = 1});
      };
      expect_paths_agree<BestSplitter<Criterion>>(table, NaiveSplitter(loss), BestByRows(), true,
                                                  grow);
    }
  };
  const auto outliers = [](std::size_t row, double y) { return row % 97 == 0 ? 1e9 * y : y; };
  const auto thirty_orders = [](std::size_t, double y) {
    return std::pow(10.0, (30 * std::sqrt((y - 1) / 9)) - 15);
  };
  check("ties", SquaredError{}, plain::squared_error,
        [](std::size_t row, double) { return row % 2; });
  check("offset", SquaredError{}, plain::squared_error,
        [](std::size_t, double y) { return 1e9 + y; });
  check("outliers", SquaredError{}, plain::squared_error, outliers);
  check("outliers", Tweedie(2), plain::gamma, outliers);
  check("thirty orders", SquaredError{}, plain::squared_error, thirty_orders);
  check("thirty orders", Tweedie(2), plain::gamma, thirty_orders);
  check("thirty orders", Gamma{}, plain::gamma, thirty_orders);
}

INSTANTIATE_TEST_SUITE_P(
    Criteria, Oracle,
    testing::ValuesIn(std::vector{
        subject<Gini>("Gini2", plain::gini, 2),
        subject<Gini>("Gini3", plain::gini, 3),
        subject<Gini>("Gini26", plain::gini, 26),
        subject<Gini>("Gini300", plain::gini, 300, 1, 300),
        subject<Gini>("Gini2TwoOutputs", plain::gini, 2, 2, 300),
        subject<Entropy>("Entropy2", plain::entropy, 2),
        subject<Entropy>("Entropy7", plain::entropy, 7),
        subject<Entropy>("Entropy3TwoOutputs", plain::entropy, 3, 2, 300),
        subject<SquaredError>("SquaredError", plain::squared_error),
        subject<SquaredError>("SquaredErrorTwoOutputs", plain::squared_error, 0, 2, 300),
        subject<SquaredError>("SquaredErrorFourOutputs", plain::squared_error, 0, 4, 130),
        subject<Poisson>("Poisson", plain::poisson),
        subject<Poisson>("PoissonTwoOutputs", plain::poisson, 0, 2, 130),
        subject<AbsoluteError>("AbsoluteError", plain::absolute_error, 0, 1, 100),
        subject<AbsoluteError>("AbsoluteErrorTwoOutputs", plain::absolute_error, 0, 2, 50),
        subject<CoinVariance>("ImpurityOf1", plain::coin_variance),
        subject<RankedProbability<2>>("ImpurityOf2", plain::ranked_probability<2>),
        subject<RankedProbability<5>>("ImpurityOf5", plain::ranked_probability<5>),
        subject<MomentDistance<1>>("GainOf1", moment_distance<1>, 0, 1, 200),
        subject<MomentDistance<2>>("GainOf2", moment_distance<2>, 0, 1, 130),
        subject<MomentDistance<5>>("GainOf5", moment_distance<5>, 0, 1, 70),
        subject<MajorityError>("MostlyZeroImprovement", plain::majority_error, 0, 1, 300),
        subject<MajorityFlip>("MostlyZeroGain", majority_flip, 0, 1, 200),
        subject<RunningVariance>("Incremental", plain::squared_error, 0, 1, 300),
        subject<PlainVariance>("Plain", plain::squared_error, 0, 1, 130),
    }),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace hornbeam::test
