#include "hornbeam/data/targets.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace hornbeam {
namespace {

std::vector<double> numbers(double first) { return {first, first + 1, first + 2}; }

std::vector<double> copied(std::span<const double> view) { return {view.begin(), view.end()}; }

Targets made_of_temporaries() {
  Targets targets(numbers(1));
  targets.weights = numbers(10);
  targets.side_data = std::array{20.0, 21.0, 22.0};
  targets.groups = std::vector<std::uint32_t>{7, 8, 7};
  return targets;
}

TEST(Targets, KeepWhatTheyAreGivenAsATemporary) {
  const Targets targets = made_of_temporaries();
  const std::vector<std::vector<double>> reusing_freed_memory(8, numbers(-9));
  EXPECT_EQ(copied(targets.y), numbers(1));
  EXPECT_EQ(copied(targets.weights), numbers(10));
  EXPECT_EQ(copied(targets.side_data), numbers(20));
  EXPECT_EQ(targets.groups[1], 8U);
}

TEST(Targets, ViewANamedContainerWithoutCopyingIt) {
  std::vector<double> y = numbers(1);
  const std::vector<double> weights = numbers(10);
  Targets targets(y);
  targets.weights = weights;
  targets.side_data = {weights.data(), 2};
  EXPECT_EQ(targets.y.data(), y.data());
  EXPECT_EQ(targets.weights.data(), weights.data());
  EXPECT_EQ(targets.side_data.data(), weights.data());
  targets.weights = {};
  EXPECT_TRUE(targets.weights.empty());
}

TEST(Targets, ConvertOtherTypesOfNumber) {
  const Targets targets(std::vector<int>{1, 2, 3});
  EXPECT_EQ(copied(targets.y), numbers(1));
}

}  // namespace
}  // namespace hornbeam
