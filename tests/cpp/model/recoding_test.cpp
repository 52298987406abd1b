// Giving a forest's levels other codes.
#include "hornbeam/detail/forest/recoding.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

TEST(Recoding, CopiesATreeOnlyIfAnotherForestHoldsIt) {
  const std::vector<double> codes{0, 1, 2};
  const std::vector<double> y{5, 6, 7};
  const MatrixView X(codes.data(), 3, 1);
  const Forest original =
      grow_tree(X, y, SquaredError{}, BestSplitter<SquaredError>(), {.n_levels = {3}});

  Forest recoded = original;
  detail::recode_levels(recoded, {{0, {2, 1, 0}}});
  EXPECT_EQ(recoded.predict(X), (std::vector<double>{7, 6, 5}));
  EXPECT_EQ(original.predict(X), y);

  const Tree* own = &recoded.tree(0);
  detail::recode_levels(recoded, {{0, {2, 1, 0}}});
  EXPECT_EQ(recoded.predict(X), y);
  EXPECT_EQ(&recoded.tree(0), own);
}

}  // namespace
}  // namespace hornbeam::test
