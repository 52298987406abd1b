// Times the steps of growing a tree: ranking the table, each scan, and partitioning a node.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dense_table.hpp"
#include "hornbeam/criteria/gini.hpp"
#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/detail/search/partition.hpp"
#include "hornbeam/train/grow.hpp"

namespace hornbeam::bench {
namespace {

using namespace detail;

void rank_table(benchmark::State& state) {
  const DenseTable table(state.range(0), state.range(1));
  Job job(one_thread);
  for ([[maybe_unused]] auto iteration : state) {
    RankedTable ranked(table.view(), {}, job);
    benchmark::DoNotOptimize(ranked);
  }
  report_time_per(state, "value", table.values.size());
}
BENCHMARK(rank_table)
    ->ArgNames({"rows", "distinct"})
    ->ArgsProduct({{1'000, 200'000}, {16, 4'096, DenseTable::kContinuous}});

/// Grows many stumps from one ranked table, so that the time is mostly that of the root's scan.
template <class C>
void scan_root(benchmark::State& state, const DenseTable& table, Scan scan) {
  constexpr std::size_t kStumps = 200;
  const ForestOptions options{.n_trees = kStumps,
                              .tree = {.max_depth = 1, .max_features = DenseTable::kFeatures},
                              .bootstrap = false,
                              .execution = one_thread};
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        grow_forest(table.view(), table.y, C{}, BestSplitter<C>(ForcedPath{scan}), options));
  }
  report_time_per(state, "value", kStumps * table.values.size());
}

void scan_numbers(benchmark::State& state, Scan scan) {
  scan_root<SquaredError>(state, DenseTable(state.range(0), state.range(1)), scan);
}

void scan_classes(benchmark::State& state, Scan scan) {
  DenseTable table(state.range(0), state.range(1));
  for (double& y : table.y) y = y > 0.75 ? 1 : 0;
  scan_root<Gini>(state, table, scan);
}

[[maybe_unused]] const bool are_scans_registered = [] {
  const auto add = [](const std::string& name, Scan scan, const std::vector<std::int64_t>& rows) {
    for (auto* timed :
         {benchmark::RegisterBenchmark(("scan_numbers/" + name).c_str(), scan_numbers, scan),
          benchmark::RegisterBenchmark(("scan_classes/" + name).c_str(), scan_classes, scan)}) {
      timed->ArgNames({"rows", "distinct"})->ArgsProduct({rows, {16, DenseTable::kContinuous}});
    }
  };
  add("fastest", Scan::kFastest, {48, 1'000, 20'000});
  add("sort", Scan::kSort, {48, 1'000, 20'000});
  add("exact", Scan::kExactBins, {48, 1'000, 20'000});
  add("bounded", Scan::kBoundedBins, {1'000, 20'000});
  return true;
}();

/// Cuts the root in half, which a branch would predict worst.
void partition_root(benchmark::State& state) {
  const DenseTable table(state.range(0));
  Job job(one_thread);
  const RankedTable ranked(table.view(), {}, job);
  const Targets targets(table.y);
  Sample sample(ranked, targets, false);
  RowLists lists;
  Partitioner partitioner(lists);
  sample.draw({[](std::span<double> weights) { std::ranges::fill(weights, 1.0); }});
  const std::span<RowIndex> rows = sample.writable(sample.rows());
  const std::vector<RowIndex> ascending(rows.begin(), rows.end());
  const Cut cut{.last_left = static_cast<Rank>(rows.size() / 2)};
  for ([[maybe_unused]] auto iteration : state) {
    std::ranges::copy(ascending, rows.begin());
    benchmark::DoNotOptimize(partitioner.apply(sample, sample.rows(), cut));
  }
  report_time_per(state, "row", rows.size());
}
BENCHMARK(partition_root)->ArgName("rows")->Arg(48)->Arg(1'000)->Arg(200'000);

}  // namespace
}  // namespace hornbeam::bench
