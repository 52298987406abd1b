// Every way through the grower.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "hornbeam/detail/splitters/forced_path.hpp"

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

}  // namespace hornbeam::test
