// Ranks packed into 8, 16 or 32 bits.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include "hornbeam/support/large_array.hpp"

#include "hornbeam/data/ranker.hpp"
#include "hornbeam/data/table_view.hpp"

namespace hornbeam {

static_assert(std::endian::native == std::endian::little, "Hornbeam needs a little-endian target");

/// Reads four bytes and masks them whatever the width, so that no caller branches on it.
struct CodeView {
  const std::byte* bytes = nullptr;
  std::uint32_t stride = 0;
  std::uint32_t mask = 0;

  [[nodiscard]] const std::byte* address(RowIndex row) const {
    return bytes + (std::size_t{row} * stride);
  }

  Rank operator[](RowIndex row) const {
    Rank code = 0;
    std::memcpy(&code, address(row), sizeof code);
    return code & mask;
  }

  /// Calls `use` with something that reads as this does, but with less work if the codes are
  /// packed.
  template <class Use>
  void with_reader(const Use& use) const {
    if (stride == 1) return use(reinterpret_cast<const std::uint8_t*>(bytes));
    if (stride == 2 && mask == 0xffff) return use(reinterpret_cast<const std::uint16_t*>(bytes));
    use(*this);
  }

  void gather(std::span<const RowIndex> rows, Rank* ranks) const {
    const auto gather_with = [=](auto codes) {
      Rank* __restrict to = ranks;
#pragma GCC unroll 4
      for (const RowIndex row : rows) *to++ = codes[row];
    };
    // Choosing a reader risks a missed branch, which a few rows do not repay.
    rows.size() < 32 ? gather_with(*this) : with_reader(gather_with);
  }
};

/// One column's codes, in the narrowest width that holds them.
class Codes {
 public:
  Codes() = default;
  Codes(std::size_t n_rows, Rank largest)
      : width_(width_for(largest)), bytes_((n_rows * width_) + sizeof(Rank)) {}

  static std::uint32_t width_for(Rank largest) {
    if (largest <= 0xff) return 1;
    return largest <= 0xffff ? 2 : 4;
  }

  [[nodiscard]] CodeView view() const {
    return {bytes_.data(), width_, ~0U >> (32 - (8 * width_))};
  }

  /// Calls `fill` with the first code's address, as a pointer to integers of the codes' width.
  template <class Fill>
  void write(const Fill& fill) {
    if (width_ == 1) return fill(reinterpret_cast<std::uint8_t*>(bytes_.data()));
    if (width_ == 2) return fill(reinterpret_cast<std::uint16_t*>(bytes_.data()));
    fill(reinterpret_cast<std::uint32_t*>(bytes_.data()));
  }

 private:
  std::uint32_t width_ = 4;
  LargeArray bytes_;
};

}  // namespace hornbeam
