// The integers and strings that a model file is made of.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/support/compiler.hpp"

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
    std::memcpy(room(sizeof number), &number, sizeof number);
    size_ += n_bytes;
  }

  /// Seven bits to a byte, lowest first. The eighth says that more follow.
  void varint(std::uint64_t number) {
    for (; number >= 0x4000; number >>= 7) fixed(number | 0x80, 1);
    const std::uint64_t is_long = (number + 0x3f80) >> 14;  // One byte or two, without a branch.
    fixed(number + (number & 0x3f80) + (is_long << 7), 1 + is_long);
  }

  void raw(std::string_view bytes) { size_ += bytes.copy(room(bytes.size()), bytes.size()); }

  void string(std::string_view bytes) {
    varint(bytes.size());
    raw(bytes);
  }

  void reserve_more(std::size_t n_bytes) { bytes_.reserve(size_ + n_bytes + kSpareBytes); }
  void shrink_to_fit() { std::string(view()).swap(bytes_); }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
  [[nodiscard]] std::string finish() && { return std::move(bytes_.erase(size_)); }

 private:
  static constexpr std::size_t kSpareBytes = 1024;

  char* room(std::size_t n_bytes) {
    if (bytes_.size() - size_ < n_bytes) bytes_.resize(size_ + n_bytes + kSpareBytes);
    return bytes_.data() + size_;
  }

  std::string bytes_;  ///< With room to spare.
  std::size_t size_ = 0;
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
    std::uint64_t number = 0;
    std::memcpy(&number, raw(N).data(), N);
    return number;
  }

  [[gnu::always_inline]] std::uint64_t varint() {
    if (next_ != end_ && static_cast<std::uint8_t>(*next_) < 0x80) [[likely]]
      return static_cast<std::uint8_t>(*next_++);
    // The lengths of longer ones are hard to foresee, so up to eight bytes take no branch.
    std::uint64_t word = ~std::uint64_t{0};
    if (n_left() >= sizeof word) std::memcpy(&word, next_, sizeof word);
    if (const std::uint64_t ends = ~word & 0x8080'8080'8080'8080; ends != 0) [[likely]] {
      next_ += (std::countr_zero(ends) / 8) + 1;
      word &= ends ^ (ends - 1);
      word = (word & 0x007f'007f'007f'007f) | ((word & 0x7f00'7f00'7f00'7f00) >> 1);
      word = (word & 0x0000'3fff'0000'3fff) | ((word & 0x3fff'0000'3fff'0000) >> 2);
      return (word & 0x0fff'ffff) | (word >> 32 << 28);
    }
    const auto [number, next] = varint_by_bytes(next_, end_);
    next_ = next;
    return number;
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
  /// Returns the number and its end. It takes no reader, whose position can so stay in a register.
  [[gnu::noinline]] static std::pair<std::uint64_t, const char*> varint_by_bytes(const char* next,
                                                                                 const char* end) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && next != end; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*next++);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return {number, next};
    }
    refuse("an integer has no end");
  }

  const char* next_;
  const char* end_;
};

}  // namespace hornbeam::detail
