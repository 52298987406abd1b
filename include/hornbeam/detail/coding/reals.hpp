// Doubles, bit for bit, in as few bytes as what is known of them allows.
#pragma once

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/support/compiler.hpp"

static_assert(FLT_EVAL_METHOD == 0 || FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 16,
              "a model file needs arithmetic that rounds to double at each step; use -mfpmath=sse");

namespace hornbeam::detail {

/// Zero in place of a number too large, too small or NaN. Arithmetic on the others meets no NaN
/// and no subnormal, which are where processors and their settings disagree.
inline double zero_if_extreme(double number) {
  constexpr auto kLeast = std::bit_cast<std::uint64_t>(0x1p-128) << 1;
  constexpr auto kMost = std::bit_cast<std::uint64_t>(0x1p128) << 1;
  const auto bits = std::bit_cast<std::uint64_t>(number);
  // Zero is common, so it passes for a 2 and takes the usual branch.
  const std::uint64_t size = (bits << 1) | (static_cast<std::uint64_t>(bits == 0) << 63);
  if (size - kLeast > kMost - kLeast) [[unlikely]]
    return 0;
  return number;
}

/// What the writer and the reader both know of the next double.
struct Hint {
  double guess = 0;
  double denominator = 1;  ///< Positive, and not extreme.
};

/// The lowest two bits of the varint that starts a double. The others are its payload.
enum RealForm : std::uint8_t {
  kNearGuess,  ///< The payload is the difference between its bits and those of the guess.
  kFraction,   ///< The payload is a numerator.
  kNaNBits,    ///< The quiet NaN that stands for an impurity that a criterion does not have.
  kVerbatim,   ///< Its eight bytes follow.
};

inline constexpr std::uint64_t kQuietNaN = 0x7ff8'0000'0000'0000;

inline double fraction(std::uint64_t folded_numerator, double denominator) {
  return static_cast<double>(static_cast<std::int64_t>(unzigzag(folded_numerator))) / denominator;
}

inline void write_real(ByteWriter& out, double number, Hint hint = {}) {
  constexpr std::uint64_t kTooLong = std::uint64_t{1} << 54;
  const auto bits = std::bit_cast<std::uint64_t>(number);
  if (bits == kQuietNaN) return out.varint(kNaNBits);

  RealForm form = kNearGuess;
  std::uint64_t payload = zigzag(bits - std::bit_cast<std::uint64_t>(hint.guess));
  if (const double scaled = number * hint.denominator; payload >= 32 && std::abs(scaled) < 0x1p52) {
    const auto halves = static_cast<std::int64_t>(2 * scaled);  // As llround, without the call.
    const std::uint64_t numerator = zigzag(static_cast<std::uint64_t>(halves - (halves / 2)));
    if (numerator < payload &&
        std::bit_cast<std::uint64_t>(fraction(numerator, hint.denominator)) == bits) {
      form = kFraction;
      payload = numerator;
    }
  }
  if (payload < kTooLong) return out.varint((payload << 2) | form);
  out.fixed(kVerbatim, 1);
  out.fixed(bits, 8);
}

[[gnu::always_inline]] inline double read_real(ByteReader& in, Hint hint = {}) {
  const std::uint64_t head = in.varint();
  const std::uint64_t payload = head >> 2;
  if (head % 4 == kNearGuess) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(hint.guess) + unzigzag(payload));
  }
  if (head % 4 == kFraction) return fraction(payload, hint.denominator);
  require(payload == 0, "a number has an unknown form");
  return std::bit_cast<double>(head == kVerbatim ? in.fixed<8>() : kQuietNaN);
}

[[gnu::always_inline]] inline void skip_real(ByteReader& in) {
  if (in.varint() == kVerbatim) in.raw(8);
}

}  // namespace hornbeam::detail
