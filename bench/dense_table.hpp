// The seeded table of the benchmarks.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::bench {

inline const Execution one_thread{.n_threads = 1};

/// Features in [0, 1) with `n_distinct` values each, and a target that depends on three of them.
struct DenseTable {
  static constexpr std::size_t kFeatures = 8;
  static constexpr std::uint32_t kContinuous = 1 << 24;

  explicit DenseTable(std::int64_t n_rows, std::int64_t n_distinct = kContinuous,
                      std::uint64_t seed = 1)
      : values(n_rows * kFeatures), y(n_rows) {
    Random random(seed);
    for (double& value : values) value = random.below(n_distinct) / static_cast<double>(n_distinct);
    const MatrixView X = view();
    for (std::size_t row = 0; row < y.size(); ++row) y[row] = (X(row, 0) * X(row, 1)) + X(row, 2);
  }

  [[nodiscard]] MatrixView view() const { return {values.data(), y.size(), kFeatures}; }

  std::vector<double> values;
  std::vector<double> y;
};

/// Adds a column with the time for each of the `count` things that one iteration handles.
inline void report_time_per(benchmark::State& state, const char* thing, std::size_t count) {
  using benchmark::Counter;
  state.counters[thing] = {static_cast<double>(count),
                           Counter::kIsIterationInvariantRate | Counter::kInvert};
}

}  // namespace hornbeam::bench
