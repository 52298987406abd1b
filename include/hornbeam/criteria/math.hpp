// Arithmetic that gives the same bits everywhere.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "hornbeam/data/special_values.hpp"
#include "hornbeam/detail/support/compiler.hpp"
#include "hornbeam/detail/support/no_contraction.hpp"

namespace hornbeam {

/// `condition ? yes : no` on the bits, which leaves a compiler no branch to stop vectorising at.
inline double select(bool condition, double yes, double no) {
  const std::uint64_t mask = 0 - static_cast<std::uint64_t>(condition);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(yes) & mask) |
                               (std::bit_cast<std::uint64_t>(no) & ~mask));
}

/// The natural logarithm to within 2 ulp. Unlike std::log it vectorises, and its result does not
/// depend on the C library. As a template it yields to that library's, where a using-directive
/// shows both.
template <class = void>
HORNBEAM_FLATTEN inline double log(double x) {
  const bool subnormal = x < std::numeric_limits<double>::min();
  const auto bits = std::bit_cast<std::uint64_t>(x * select(subnormal, 0x1p54, 1.0));

  // x = m * 2^e with m in [sqrt(1/2), sqrt(2)). Or-ing e into 2^52 converts it without an
  // instruction that only AVX-512 has.
  constexpr std::uint64_t kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kOne = 0x3ff0000000000000;
  const std::uint64_t shifted = bits + (kOne - kRootHalf);
  const double m = std::bit_cast<double>((shifted & 0x000fffffffffffff) + kRootHalf);
  const double e = std::bit_cast<double>((shifted >> 52) | 0x4330000000000000) -
                   select(subnormal, 0x1p52 + 1023 + 54, 0x1p52 + 1023);

  // log m = 2 atanh s = 2s + s z (2/3 + 2z/5 + ...), and 2s = f - s f, where f is exact. The
  // polynomial meets that series at seven Chebyshev nodes, and is summed in parts that run at once.
  const double f = m - 1;
  const double s = f / (m + 1);
  const double z = s * s;
  const double z2 = z * z;
  const double low = (0.666666666666667 + 0.39999999999899505 * z) +
                     z2 * (0.28571428625975487 + 0.2222221113479508 * z);
  const double high = (0.18182889125261723 + 0.15331721600556042 * z) + z2 * 0.14616449685043406;

  constexpr double kLog2High = 0x1.62e42fee00000p-1;
  constexpr double kLog2Low = 0x1.a39ef35793c76p-33;
  const double most =
      select(x > 0, select(x < kInfinity, e * kLog2High, x), select(x == 0, -kInfinity, kNaN));
  return most + ((f + (e * kLog2Low - s * f)) + (s * z) * (low + (z2 * z2) * high));
}

namespace detail {

/// x log x, continued to 0 at x = 0.
HORNBEAM_FLATTEN inline double x_log_x(double x) { return x * log(select(x > 0, x, 1.0)); }

}  // namespace detail

}  // namespace hornbeam
