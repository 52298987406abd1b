// The checksum of zlib and PNG.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace hornbeam::detail {

/// Table n holds what a byte adds to the checksum once n more bytes have followed it.
inline constexpr auto kCrcTables = [] {
  std::array<std::array<std::uint32_t, 256>, 16> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
      table[byte] = crc;
    }
  }
  return tables;
}();

inline std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = 0xffffffff;
  // The look-ups of one step do not wait for each other.
  const auto step = [&]<std::size_t... I>(std::index_sequence<I...>) {
    const auto byte = [&](std::size_t i) {
      return static_cast<std::uint8_t>(static_cast<std::uint8_t>(bytes[i]) ^
                                       (i < 4 ? crc >> (8 * i) : 0));
    };
    crc = (kCrcTables[sizeof...(I) - 1 - I][byte(I)] ^ ...) ^ (sizeof...(I) == 1 ? crc >> 8 : 0);
    bytes.remove_prefix(sizeof...(I));
  };
  while (bytes.size() >= kCrcTables.size()) step(std::make_index_sequence<kCrcTables.size()>());
  while (!bytes.empty()) step(std::make_index_sequence<1>());
  return ~crc;
}

}  // namespace hornbeam::detail
