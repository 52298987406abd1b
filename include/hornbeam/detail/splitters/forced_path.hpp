// The switches by which tests and benchmarks force a path through the grower. None changes a tree.
#pragma once

#include <cstdint>

namespace hornbeam::detail {

/// Any but the first turns the lanes off. Where a scan cannot serve, kSort does.
enum class Scan : std::uint8_t { kFastest, kExactBins, kBoundedBins, kSort };

struct ForcedPath {
  Scan scan = Scan::kFastest;
  bool general_kernel = false;
};

}  // namespace hornbeam::detail
