// Lets plain formulas vectorise. hb.compile_criteria puts this before each source.
#pragma once

#include <cmath>

#include "hornbeam/criteria/math.hpp"

// Makes `std::log` of a double mean `hornbeam::log`: a call to the C library keeps a formula's loop
// scalar, and takes most of its time. A gnu_inline definition is only ever inlined, so no symbol is
// replaced.
#if defined(__GLIBC__)
extern "C" {
[[gnu::gnu_inline, gnu::always_inline]] extern inline double log(double x) noexcept {
  return hornbeam::log(x);
}
}
#endif
