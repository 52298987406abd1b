// The sizes past which input is refused.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam::detail {

/// The most rows, features, or levels of one feature that a model is fitted on. With it, the nodes
/// of a tree can be numbered in 31 bits.
inline constexpr std::size_t kMostItems = std::size_t{1} << 30;

/// The most classes of one output. Every open node holds a share for each.
inline constexpr std::uint32_t kMostClasses = 1U << 20;

/// The most competing causes of an event. Each costs a split two statistics.
inline constexpr std::size_t kMostCauses = 32;

}  // namespace hornbeam::detail
