// Integers in as few whole bytes as the largest of them needs.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace hornbeam::detail {

class PackedIntegers {
 public:
  PackedIntegers() = default;

  explicit PackedIntegers(std::span<const std::uint32_t> numbers) {
    std::uint32_t bits = 1;
    for (const std::uint32_t number : numbers) bits |= number;
    width_ = (static_cast<std::uint32_t>(std::bit_width(bits)) + 7) / 8;
    mask_ = ~0U >> (32 - (8 * width_));
    // Each is written and read as four little-endian bytes, so that nothing branches on the width.
    bytes_.resize((numbers.size() * width_) + sizeof mask_);
    std::byte* next = bytes_.data();
    for (const std::uint32_t number : numbers) {
      std::memcpy(next, &number, sizeof number);
      next += width_;
    }
  }

  std::uint32_t operator[](std::size_t index) const {
    std::uint32_t number = 0;
    std::memcpy(&number, &bytes_[index * width_], sizeof number);
    return number & mask_;
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
  std::uint32_t width_ = 0;
  std::uint32_t mask_ = 0;
};

}  // namespace hornbeam::detail
