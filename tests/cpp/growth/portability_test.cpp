// A seed gives the same model file with any compiler, on any processor.
#include <gtest/gtest.h>

#include <concepts>
#include <cstdint>
#include <string>

#include "helpers/random_table.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

/// The CRC-32 that ends the file of a forest, grown from missing values, categories and fractional
/// weights.
template <template <std::derived_from<Criterion>> class Search, class C>
std::uint32_t file_checksum(const C& criterion, std::uint32_t n_classes) {
  RandomTable table({.n_rows = 600,
                     .n_classes = n_classes,
                     .weights = Weights::kFractional,
                     .has_missing = true});
  table.make_categorical(3, 9);
  const std::string bytes =
      to_bytes(grow_forest(table.view(), table.targets(), criterion, Search<C>(),
                           {.n_trees = 3, .seed = 7, .tree = {.n_levels = {0, 0, 0, 9, 0, 0}}}));
  return detail::crc32(detail::unframe(bytes));
}

// These change with the order of a sum, the use of random numbers or the file's format. After such
// a change, take the new values from this test and confirm them with `scripts/test-cpp aarch64`.
TEST(Portability, ModelFilesHaveTheBytesThatGccGivesOnX86) {
  EXPECT_EQ(file_checksum<BestSplitter>(Gini{}, 2), 1620480567U);
  EXPECT_EQ(file_checksum<BestSplitter>(Entropy{}, 5), 1176266009U);
  EXPECT_EQ(file_checksum<RandomSplitter>(Gini{}, 3), 3676389119U);
  EXPECT_EQ(file_checksum<BestSplitter>(SquaredError{}, 0), 2316984702U);
  EXPECT_EQ(file_checksum<RandomSplitter>(Poisson{}, 0), 444352556U);
  EXPECT_EQ(file_checksum<BestSplitter>(Tweedie{}, 0), 624409621U);
  EXPECT_EQ(file_checksum<BestSplitter>(AbsoluteError{}, 0), 2880776050U);
  EXPECT_EQ(file_checksum<BestSplitter>(Huber{}, 0), 3979222371U);
}

}  // namespace
}  // namespace hornbeam::test
