// The integers and strings that a model file is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "hornbeam/data/require.hpp"

namespace hornbeam::detail {

/// Folds the sign into the lowest bit, so that a small difference is a small number either way.
inline std::uint64_t zigzag(std::uint64_t difference) {
  return (difference << 1) ^ (0 - (difference >> 63));
}
inline std::uint64_t unzigzag(std::uint64_t folded) { return (folded >> 1) ^ (0 - (folded & 1)); }

class ByteWriter {
 public:
  /// Little-endian.
  void fixed(std::uint64_t number, std::size_t n_bytes) {
    for (std::size_t i = 0; i < n_bytes; ++i)
      bytes_.push_back(static_cast<char>(number >> (8 * i)));
  }

  /// Seven bits to a byte, lowest first. The eighth says that more follow.
  void varint(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_.push_back(static_cast<char>(number | 0x80));
    bytes_.push_back(static_cast<char>(number));
  }

  void raw(std::string_view bytes) { bytes_.append(bytes); }

  void string(std::string_view bytes) {
    varint(bytes.size());
    raw(bytes);
  }

  [[nodiscard]] std::string_view view() const { return bytes_; }
  [[nodiscard]] std::string finish() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Reads what ByteWriter wrote, and throws rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[nodiscard]] std::size_t n_left() const { return static_cast<std::size_t>(end_ - next_); }

  std::string_view raw(std::size_t n_bytes) {
    require(n_bytes <= n_left(), "a section ends early");
    return {std::exchange(next_, next_ + n_bytes), n_bytes};
  }

  template <std::size_t N>
  std::uint64_t fixed() {
    return [bytes = raw(N)]<std::size_t... I>(std::index_sequence<I...>) {
      return ((std::uint64_t{static_cast<std::uint8_t>(bytes[I])} << (8 * I)) | ...);
    }(std::make_index_sequence<N>());
  }

  [[gnu::always_inline]] std::uint64_t varint() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*next_++);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    refuse("an integer has no end");
  }

  std::uint32_t varint32() {
    const std::uint64_t number = varint();
    require(number <= std::numeric_limits<std::uint32_t>::max(), "an index is out of range");
    return static_cast<std::uint32_t>(number);
  }

  /// How many items follow, each of at least `item_size` bytes. It is safe to allocate that many.
  std::size_t count(std::size_t item_size = 1) {
    const std::uint64_t n_items = varint();
    require(n_items <= n_left() / item_size, "a count of ", n_items, " exceeds the bytes left");
    return static_cast<std::size_t>(n_items);
  }

  std::string_view string() { return raw(count()); }

  template <class Enum>
  Enum choice(Enum last) {
    const std::uint64_t number = varint();
    require(number <= static_cast<std::uint64_t>(last), "there is no kind or type ", number);
    return static_cast<Enum>(number);
  }

  void finish() const { require(n_left() == 0, "a section has bytes left over"); }

 private:
  const char* next_;
  const char* end_;
};

}  // namespace hornbeam::detail
