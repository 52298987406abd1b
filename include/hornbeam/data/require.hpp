// Checks of the caller's input.
#pragma once

#include "hornbeam/detail/support/refuse.hpp"

namespace hornbeam {

/// Unless `condition` holds, throws std::invalid_argument with the parts joined as its message.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    detail::refuse(parts...);
  }
}

}  // namespace hornbeam
