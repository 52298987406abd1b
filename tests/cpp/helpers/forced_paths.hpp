// Every way through the grower.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "helpers/checks.hpp"
#include "hornbeam/splitters/built_in_splitters.hpp"

namespace hornbeam::test {

/// Calls `check` with each scan, for the narrow kernels and for the general ones.
inline void on_each_path(const std::function<void(detail::ForcedPath)>& check) {
  using detail::Scan;
  for (const Scan scan : {Scan::kFastest, Scan::kExactBins, Scan::kBoundedBins, Scan::kSort}) {
    for (const bool is_general : {false, true}) {
      SCOPED_TRACE(testing::Message()
                   << "scan " << static_cast<int>(scan) << (is_general ? ", general" : ", narrow"));
      check({scan, is_general});
    }
  }
}

/// `grow(splitter)` must give on every path what the scan of rows gives.
template <class C, class Grow>
void expect_paths_to_agree(const Grow& grow, double tolerance = kRounding) {
  const Forest best = grow(BestByRows());
  const Forest random = grow(RandomByRows());
  on_each_path([&](ForcedPath path) {
    EXPECT_TRUE(are_same(best, grow(BestSplitter<C>(path)), tolerance));
    EXPECT_TRUE(are_same(random, grow(RandomSplitter<C>(path)), tolerance));
  });
}

}  // namespace hornbeam::test
