// Ranks packed into as few whole bytes as hold them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/ranks/ranker.hpp"
#include "hornbeam/detail/support/large_array.hpp"
#include "hornbeam/detail/support/with_constant.hpp"

namespace hornbeam::detail {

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

  void gather(std::span<const RowIndex> rows, Rank* __restrict ranks) const {
    const auto gather_from = [&](auto codes) {
#pragma GCC unroll 4
      for (const RowIndex row : rows) *ranks++ = codes[row];
    };
    stride == 1 ? gather_from(reinterpret_cast<const std::uint8_t*>(bytes)) : gather_from(*this);
  }

  /// Also fetches the codes of as many rows again, which follow these in their list.
  void gather_and_fetch(std::span<const RowIndex> rows, Rank* __restrict ranks) const {
    const CodeView codes = *this;
#pragma GCC unroll 4
    for (const RowIndex& row : rows) {
      __builtin_prefetch(codes.address((&row)[rows.size()]), 0, 2);
      *ranks++ = codes[row];
    }
  }
};

/// One column's codes, in the narrowest width that holds them.
class Codes {
 public:
  Codes() = default;

  /// Shares the block of `previous` if there is room, or else starts one of `block_size` or more.
  Codes(std::size_t n_rows, Rank largest, const Codes& previous, std::size_t block_size)
      : width_((static_cast<std::uint32_t>(std::bit_width(largest | 1)) + 7) / 8) {
    const std::size_t size = (((n_rows * width_) + kPadding) | 63) + 1;
    const bool fits = size <= previous.offset_;
    offset_ = fits ? previous.offset_ - size : block_size / size * size;
    block_ = fits ? previous.block_ : std::make_shared<LargeArray>(offset_ + size);
  }
  Codes(std::size_t n_rows, Rank largest) : Codes(n_rows, largest, {}, 0) {}

  [[nodiscard]] CodeView view() const { return {data(), width_, ~0U >> (32 - (8 * width_))}; }

  /// Null unless each code is a byte.
  [[nodiscard]] std::uint8_t* as_bytes() const {
    return width_ == 1 ? reinterpret_cast<std::uint8_t*>(data()) : nullptr;
  }

  /// Calls `fill(set)`, where `set(row, code)` writes a code. It should capture by value, or else
  /// each byte that is written makes the compiler read all its captures again.
  template <class Fill>
  void write(const Fill& fill) {
    with_one_of<1, 2, 3, 4>(width_, [&](auto width) {
      vectorized([fill, bytes = data(), width] {
        fill([=](std::size_t row, Rank code) {
          std::byte* own = bytes + (row * width);
          for (std::size_t k = 0; k < width; ++k) own[k] = static_cast<std::byte>(code >> (8 * k));
        });
      });
    });
  }

 private:
  static constexpr std::size_t kPadding = 16;  ///< So many bytes can be read from any code on.

  [[nodiscard]] std::byte* data() const { return block_->data() + offset_; }

  std::uint32_t width_ = 4;
  std::shared_ptr<LargeArray> block_;
  std::size_t offset_ = 0;  ///< The block fills from its end.
};

}  // namespace hornbeam::detail
