// Ranks packed into as few whole bytes as hold them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include "hornbeam/detail/support/large_array.hpp"
#include "hornbeam/detail/support/with_constant.hpp"

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/ranks/ranker.hpp"

namespace hornbeam::detail {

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
      : width_((static_cast<std::uint32_t>(std::bit_width(largest | 1)) + 7) / 8),
        bytes_((n_rows * width_) + sizeof(Rank)) {}

  [[nodiscard]] CodeView view() const {
    return {bytes_.data(), width_, ~0U >> (32 - (8 * width_))};
  }

  /// Calls `fill(set)`, where `set(row, code)` writes a code.
  template <class Fill>
  void write(const Fill& fill) {
    with_constant<1, 2, 3, 4>(width_, [&](auto width) {
      fill([bytes = bytes_.data(), width](std::size_t row, Rank code) {
        std::memcpy(bytes + (row * width), &code, std::min<std::size_t>(width, sizeof code));
      });
    });
  }

 private:
  std::uint32_t width_ = 4;
  LargeArray bytes_;
};

}  // namespace hornbeam::detail
