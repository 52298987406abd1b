// Lets one loop be compiled for its most usual sizes.
#pragma once

#include <cstddef>
#include <type_traits>

namespace hornbeam::detail {

/// Calls `use(size)`, with `size` as a compile-time constant if it is one of `Usual`.
template <std::size_t... Usual, class Use>
void with_constant(std::size_t size, const Use& use) {
  const bool is_usual =
      ((size == Usual && (use(std::integral_constant<std::size_t, Usual>{}), true)) || ...);
  if (!is_usual) use(size);
}

}  // namespace hornbeam::detail
