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
  EXPECT_EQ(file_checksum<BestSplitter>(Gini{}, 2), 2079078922U);
  EXPECT_EQ(file_checksum<BestSplitter>(Entropy{}, 5), 1060277550U);
  EXPECT_EQ(file_checksum<RandomSplitter>(Gini{}, 3), 3209821114U);
  EXPECT_EQ(file_checksum<BestSplitter>(SquaredError{}, 0), 2588039595U);
  EXPECT_EQ(file_checksum<RandomSplitter>(Poisson{}, 0), 2699144428U);
  EXPECT_EQ(file_checksum<BestSplitter>(Tweedie{}, 0), 2238889508U);
  EXPECT_EQ(file_checksum<BestSplitter>(AbsoluteError{}, 0), 793684118U);
  EXPECT_EQ(file_checksum<BestSplitter>(Huber{}, 0), 2868211945U);
}

}  // namespace
}  // namespace hornbeam::test
