#include "hornbeam/detail/support/scratch.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace hornbeam::test {
namespace {

TEST(Scratch, KeepsItsFirstItemsWhenItGrows) {
  detail::Scratch<int> scratch;
  int* first = scratch.take(3);
  std::iota(first, first + 3, 7);
  first = scratch.extend(3, 100'000);
  EXPECT_EQ(std::vector(first, first + 3), (std::vector{7, 8, 9}));
}

#ifdef HORNBEAM_POISON_SCRATCH
TEST(Scratch, ShowsAddressSanitizerTheSizeThatWasLastAskedFor) {
  detail::Scratch<double> scratch;
  scratch.take(100);
  for (const int size : {10, 60, 1, 99}) {
    const double* items = scratch.take(size);
    EXPECT_FALSE(__asan_address_is_poisoned(items + size - 1)) << size;
    EXPECT_TRUE(__asan_address_is_poisoned(items + size)) << size;
  }
}
#endif

}  // namespace
}  // namespace hornbeam::test
