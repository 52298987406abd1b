// Numbers as labels, spelt as Python spells them.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace hornbeam::detail {

inline constexpr double kFirstInexactInteger = 0x1p53;

/// The shortest text that reads back as this number: "7", "0.5", "1e-05".
inline std::string shortest_text(double number) {
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 32> text{};
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), number + 0.0, format).ptr};
}

}  // namespace hornbeam::detail
