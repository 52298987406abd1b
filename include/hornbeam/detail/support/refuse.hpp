// The error for bad input.
#pragma once

#include <sstream>
#include <stdexcept>

#include "hornbeam/detail/support/compiler.hpp"

namespace hornbeam::detail {

/// Throws std::invalid_argument, with the parts joined as its message.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

}  // namespace hornbeam::detail
