// Sums over groups of rows, one at a time and in blocks.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>

#include "hornbeam/detail/support/checked_span.hpp"
#include "hornbeam/detail/support/compiler.hpp"

namespace hornbeam {

/// The weight of a group of rows and the weighted sum of each of their statistics.
/// A sum of non-negative statistics is never negative, and is exactly 0 if no row adds to it.
class Totals {
 public:
  /// `numbers` holds the weight and then the sums, `pitch` places apart.
  Totals(const double* numbers, std::size_t n_statistics, std::size_t pitch = 1)
      : numbers_(numbers), size_(n_statistics), pitch_(pitch) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double weight() const { return numbers_[0]; }

  /// In a scan the compiler knows the size, so the check of a constant index costs nothing.
  [[nodiscard]] double sum(std::size_t statistic) const {
    if (statistic >= size_) [[unlikely]] {
      refuse_index(statistic, size_);
    }
    return numbers_[(1 + statistic) * pitch_];
  }
  [[nodiscard]] double mean(std::size_t statistic) const { return sum(statistic) / weight(); }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_index(std::size_t statistic,
                                                                  std::size_t size) {
    throw detail::ReadPastEnd("reads the total of statistic " + std::to_string(statistic) +
                              ", but n_statistics is " + std::to_string(size) +
                              " and they count from 0");
  }

  const double* numbers_;
  std::size_t size_;
  std::size_t pitch_;
};

namespace detail {

/// The splits that compiled code scores in one call: enough to hide its cost, and within L1.
inline constexpr std::size_t kCompiledBlockSize = 512;

/// Many groups of rows, so that one virtual call covers them all. The weights of all groups come
/// first, and then each sum in turn, so that neighbouring groups fill a vector.
struct TotalsBlock {
  const double* numbers;
  std::size_t size;
  std::size_t pitch;  ///< From one of a group's numbers to the next.
  std::size_t n_statistics;

  Totals operator[](std::size_t group) const { return {numbers + group, n_statistics, pitch}; }
};

/// Writes `answer(i)`, or `answer(i, out[i])`, to each `out[i]`. The main loop's length is a
/// multiple of any vector's, which is what GCC asks for before it vectorises at -O2.
template <class AnswerAt>
HORNBEAM_FLATTEN inline void tabulate(std::span<double> out, const AnswerAt& answer) {
  const std::size_t n_whole = out.size() & ~std::size_t{7};
  double* __restrict answers = out.data();
  const auto answer_at = [&](std::size_t i) HORNBEAM_FLATTEN {
    if constexpr (std::is_invocable_v<AnswerAt, std::size_t>) {
      return answer(i);
    } else {
      return answer(i, answers[i]);
    }
  };
  HORNBEAM_INDEPENDENT_LOOP
  for (std::size_t i = 0; i < n_whole; ++i) answers[i] = answer_at(i);
  for (std::size_t i = 0; i < (out.size() & 7); ++i) answers[n_whole + i] = answer_at(n_whole + i);
}

}  // namespace detail

}  // namespace hornbeam
