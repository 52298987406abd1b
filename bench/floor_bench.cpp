// The least that any exact forest must do, for the other timings to be held against.

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "dense_table.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::bench {
namespace {

/// A column of ranks, and the ascending rows of a node that holds a quarter of them.
struct BareNode {
  explicit BareNode(std::int64_t n_rows) {
    Random random(0);
    for (std::uint32_t row = 0; row < n_rows; ++row) {
      ranks.push_back(static_cast<std::uint16_t>(random.next()));
      if (random.below(4) == 0) rows.push_back(row);
    }
  }

  std::vector<std::uint16_t> ranks;
  std::vector<std::uint32_t> rows;
};

void floor_gather(benchmark::State& state) {
  const BareNode node(state.range(0));
  std::vector<std::uint32_t> gathered(node.rows.size());
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t i = 0; i < gathered.size(); ++i) gathered[i] = node.ranks[node.rows[i]];
    benchmark::DoNotOptimize(gathered.data());
  }
  report_time_per(state, "row", node.rows.size());
}
BENCHMARK(floor_gather)->ArgName("rows")->Arg(40'000);

void floor_partition(benchmark::State& state) {
  const BareNode node(state.range(0));
  std::vector<std::uint32_t> left(node.rows.size());
  std::vector<std::uint32_t> right(node.rows.size());
  for ([[maybe_unused]] auto iteration : state) {
    std::size_t n_left = 0;
    for (std::size_t i = 0; i < node.rows.size(); ++i) {
      const std::uint32_t row = node.rows[i];
      left[n_left] = right[i - n_left] = row;
      n_left += node.ranks[row] % 2U;
    }
    benchmark::DoNotOptimize(left.data());
    benchmark::DoNotOptimize(right.data());
  }
  report_time_per(state, "row", node.rows.size());
}
BENCHMARK(floor_partition)->ArgName("rows")->Arg(40'000);

}  // namespace
}  // namespace hornbeam::bench
