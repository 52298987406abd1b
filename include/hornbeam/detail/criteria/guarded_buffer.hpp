// Memory for a criterion to write its answers to, which survives a wrong count of them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/support/with_constant.hpp"

namespace hornbeam::detail {

/// A std::span checks nothing. So a criterion writes to the start of a far larger buffer, in which
/// marks show what it left out and whether it went past the end.
class GuardedBuffer {
 public:
  enum class Written : std::uint8_t { kAll, kTooFew, kTooMany };

  /// Marks a place as not written. It is a signalling NaN, which no arithmetic gives or keeps.
  static constexpr double kBlank = std::bit_cast<double>(0x7FF4'0000'DEAD'BEEFULL);

  /// Fills `out` in parts of `width`, each by `write(part, span)`. A span starts as all `initial`.
  template <class Write>
  [[nodiscard]] Written fill(std::span<double> out, std::size_t width, double initial,
                             const Write& write) {
    double* own = buffer_.take(width + kMargin);
    const std::span<double, kMarked> marks(own + width, kMarked);
    std::ranges::fill(marks, kBlank);
    std::uint64_t blanks = 0;  // In its top bit: SSE2 has no comparison of 64-bit integers.
    with_constant<1>(width, [&](auto size) {
      for (std::size_t part = 0; part * size < out.size(); ++part) {
        std::fill_n(own, std::size_t{size}, initial);
        write(part, std::span<double>(own, size));
        for (std::size_t i = 0; i < size; ++i) {
          const std::uint64_t difference = difference_from_blank(own[i]);
          blanks |= (difference - 1) & ~difference;
          out[(part * size) + i] = own[i];
        }
      }
    });
    std::uint64_t changed = 0;
    for (const double mark : marks) changed |= difference_from_blank(mark);
    if (changed != 0) return Written::kTooMany;
    return blanks >> 63 != 0 ? Written::kTooFew : Written::kAll;
  }

  /// Makes room for a criterion that mistakenly writes a number for each row.
  void allow_for(std::size_t n_rows) { buffer_.take(n_rows + kMargin); }

 private:
  /// Beyond the marks the margin is never touched, so it costs addresses but no memory.
  static constexpr std::size_t kMargin = std::size_t{1} << 17;
  static constexpr std::size_t kMarked = 64;

  static std::uint64_t difference_from_blank(double number) {
    return std::bit_cast<std::uint64_t>(number) ^ std::bit_cast<std::uint64_t>(kBlank);
  }

  Scratch<double> buffer_;
};

}  // namespace hornbeam::detail
