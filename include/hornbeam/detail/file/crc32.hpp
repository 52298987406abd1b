// The checksum of zlib and PNG.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace hornbeam::detail {

/// The polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so its 64th power. A word can thus
/// be dropped if it is added to four later ones, and only the last words need a division.
inline std::uint32_t crc32(std::string_view bytes) {
  constexpr std::size_t kSpan = 300;
  std::array<std::uint64_t, 4 * kSpan> dropped{};
  const auto carried = [&dropped](std::size_t i) {
    return dropped[i] ^ dropped[i + 89] ^ dropped[i + 117] ^ dropped[i + 155];
  };
  std::uint32_t crc = 0xffffffff;
  while (bytes.size() / 8 > kSpan) {
    dropped[0] ^= std::exchange(crc, 0);
    const std::size_t size = std::min(3 * kSpan, (bytes.size() / 8) - kSpan);
    std::memcpy(&dropped[kSpan], bytes.data(), 8 * size);
    for (std::size_t i = 0; i < size; ++i) dropped[kSpan + i] ^= carried(i);
    std::memmove(dropped.data(), &dropped[size], 8 * kSpan);
    bytes.remove_prefix(8 * size);
  }
  std::fill_n(&dropped[kSpan], kSpan, 0);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    crc ^= static_cast<std::uint8_t>(static_cast<std::uint8_t>(bytes[i]) ^
                                     (carried(i / 8) >> (i % 8 * 8)));
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
  }
  return ~crc;
}

}  // namespace hornbeam::detail
