// NaN, which is a missing value, and infinity.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>

#include "hornbeam/detail/support/compiler.hpp"

namespace hornbeam {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

namespace detail {

/// Refuses the two halves of Clang's -ffinite-math-only, which show only in the code that it makes.
inline void check_special_values() {
  const volatile double nan = kNaN;
  const volatile double infinity = kInfinity;
  if (std::isnan(nan) && std::isinf(infinity)) return;
  throw std::logic_error("compile Hornbeam without -fno-honor-nans and -fno-honor-infinities");
}

}  // namespace detail

}  // namespace hornbeam
