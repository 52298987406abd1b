// The error for bad input.
#pragma once

#include <sstream>
#include <stdexcept>
#include <type_traits>

#include "hornbeam/detail/support/compiler.hpp"

namespace hornbeam::detail {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_joined(Parts... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

/// A literal goes as a pointer, so that messages of any length share their code.
template <class Part>
using Passed = std::conditional_t<std::is_class_v<Part>, const Part&, std::decay_t<const Part>>;

/// Throws std::invalid_argument, with the parts joined as its message.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw_joined<Passed<Parts>...>(parts...);
}

}  // namespace hornbeam::detail
