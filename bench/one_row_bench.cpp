// Times one row's prediction, and loading, for a fully grown forest of 100 trees.

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/growth/grow.hpp"
#include "hornbeam/serve.hpp"

namespace hornbeam {
namespace {

constexpr std::size_t kRows = 16'000;
constexpr std::size_t kFeatures = 8;

std::vector<double> random_rows(std::uint64_t seed) {
  Random random(seed);
  std::vector<double> values(kRows * kFeatures);
  for (double& value : values) value = random.uniform();
  return values;
}

const Forest& grown_forest() {
  static const Forest forest = [] {
    const std::vector<double> values = random_rows(1);
    const MatrixView X(values.data(), kRows, kFeatures);
    std::vector<double> y(kRows);
    for (std::size_t row = 0; row < kRows; ++row) y[row] = (X(row, 0) * X(row, 1)) + X(row, 2);
    return grow_forest(X, y, SquaredError{});
  }();
  return forest;
}

/// The argument is the count of different rows. A few stay in the cache, and many do not.
void predict_one_row(benchmark::State& state) {
  const Forest& forest = grown_forest();
  const std::vector<double> rows = random_rows(2);
  const auto n_rows = static_cast<std::size_t>(state.range(0));
  std::size_t row = 0;
  double value = 0;
  for ([[maybe_unused]] auto iteration : state) {
    forest.predict_row(std::span(rows).subspan(row++ % n_rows * kFeatures, kFeatures), {&value, 1});
    benchmark::DoNotOptimize(value);
  }
}
BENCHMARK(predict_one_row)->Arg(1)->Arg(200)->Arg(kRows)->Unit(benchmark::kMicrosecond);

void load_from_memory(benchmark::State& state) {
  const std::string bytes = to_bytes(grown_forest());
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(from_bytes(bytes, {.n_threads = 1}));
  }
}
BENCHMARK(load_from_memory)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace hornbeam
