#include "hornbeam/detail/support/sort_by_key.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam::test {
namespace {

TEST(SortByKey, GoesByBothNumbersAndKeepsTheOrderOfTies) {
  const std::array<detail::RealKey, 6> keys{{{2, 0}, {0, 1}, {-0.0, 1}, {0, -1}, {-3, 9}, {0, 1}}};
  std::vector<std::uint32_t> indices{5, 0, 1, 4, 2, 3};
  detail::sort_by_key(indices, [&](std::size_t i) { return keys.at(i); });
  EXPECT_EQ(indices, (std::vector<std::uint32_t>{4, 3, 5, 1, 2, 0}));
}

}  // namespace
}  // namespace hornbeam::test
