// Compares floats with a double.
#pragma once

#include <bit>
#include <cstdint>

namespace hornbeam::detail {

/// The largest float up to a number. A float is above either exactly if it is above the other.
inline float round_down(double number) {
  const auto nearest = static_cast<float>(number);
  const auto bits = std::bit_cast<std::int32_t>(nearest);
  const std::int32_t step = bits < 0 ? 1 : -1;
  return std::bit_cast<float>(bits + (nearest > number ? step : 0));
}

}  // namespace hornbeam::detail
