// The exponential, with the same bits everywhere.
#pragma once

#include <bit>
#include <cstdint>

#include "hornbeam/criteria/math.hpp"

namespace hornbeam::detail {

/// e^x to within 2 ulp for x from -708 to 709; 0 below that and infinity above. Unlike std::exp it
/// vectorises, and its result does not depend on the C library.
HORNBEAM_FLATTEN inline double exp(double x) {
  // x = n log 2 + r. Adding 1.5 * 2^52 rounds to an integer, and leaves it in the lowest bits.
  constexpr double kRounder = 0x1.8p52;
  const double shifted = (x * 0x1.71547652b82fep0) + kRounder;
  const double n = shifted - kRounder;
  const double r = (x - (n * 0x1.62e42fee00000p-1)) - (n * 0x1.a39ef35793c76p-33);

  // Taylor's series from r^2 to r^13, in two chains that run side by side.
  const double z = r * r;
  const double even_tail = 1. / 40320 + z * (1. / 3628800 + z * (1. / 479001600));
  const double odd_tail = 1. / 362880 + z * (1. / 39916800 + z * (1. / 6227020800));
  const double even = 1. / 2 + z * (1. / 24 + z * (1. / 720 + z * even_tail));
  const double odd = 1. / 6 + z * (1. / 120 + z * (1. / 5040 + z * odd_tail));
  const double exp_r = 1 + (r + z * (even + r * odd));

  const auto two_to_n = std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52);
  return select(x < -708, 0.0, select(x > 709, kInfinity, exp_r * two_to_n));
}

}  // namespace hornbeam::detail
