// Lets one loop be compiled for its most usual sizes.
#pragma once

#include <cassert>
#include <cstddef>
#include <type_traits>

#include "hornbeam/detail/support/compiler.hpp"

namespace hornbeam::detail {

/// Calls `use(size)`, with `size` as a compile-time constant if it is one of `Usual`.
template <std::size_t... Usual, class Use>
void with_constant(std::size_t size, const Use& use) {
  const bool is_usual =
      ((size == Usual && (use(std::integral_constant<std::size_t, Usual>{}), true)) || ...);
  if (!is_usual) use(size);
}

/// The same for a `size` that is known to be one of `All`.
template <std::size_t... All, class Use>
HORNBEAM_FLATTEN inline void with_one_of(std::size_t size, const Use& use) {
  assert(((size == All) || ...));
  static_cast<void>(
      ((size == All && (use(std::integral_constant<std::size_t, All>{}), true)) || ...));
}

}  // namespace hornbeam::detail
