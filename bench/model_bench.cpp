// Times prediction and loading, for a fully grown forest of 100 trees.

#include <benchmark/benchmark.h>

#include <cstddef>
#include <span>
#include <string>

#include "dense_table.hpp"
#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/serve.hpp"
#include "hornbeam/train/grow.hpp"

namespace hornbeam::bench {
namespace {

constexpr std::size_t kRows = 16'000;

const Forest& grown_forest() {
  static const Forest forest = [] {
    const DenseTable table(kRows);
    return grow_forest(table.view(), table.y, SquaredError{});
  }();
  return forest;
}

DenseTable unseen_rows(const benchmark::State& state) {
  return DenseTable(state.range(0), DenseTable::kContinuous, 2);
}

void predict_table(benchmark::State& state) {
  const Forest& forest = grown_forest();
  const DenseTable table = unseen_rows(state);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(forest.predict(table.view(), one_thread));
  }
  report_time_per(state, "row_and_tree", table.y.size() * forest.n_trees());
}
BENCHMARK(predict_table)->ArgName("rows")->Arg(100)->Arg(kRows)->Unit(benchmark::kMillisecond);

/// The argument is the count of different rows. A few stay in the cache, and many do not.
void predict_one_row(benchmark::State& state) {
  constexpr std::size_t kWidth = DenseTable::kFeatures;
  const Forest& forest = grown_forest();
  const DenseTable table = unseen_rows(state);
  std::size_t row = 0;
  double value = 0;
  for ([[maybe_unused]] auto iteration : state) {
    forest.predict_row(std::span(table.values).subspan(row++ % table.y.size() * kWidth, kWidth),
                       {&value, 1});
    benchmark::DoNotOptimize(value);
  }
}
BENCHMARK(predict_one_row)->Arg(1)->Arg(200)->Arg(kRows)->Unit(benchmark::kMicrosecond);

void load_from_memory(benchmark::State& state) {
  const std::string bytes = to_bytes(grown_forest());
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(from_bytes(bytes, one_thread));
  }
}
BENCHMARK(load_from_memory)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace hornbeam::bench
