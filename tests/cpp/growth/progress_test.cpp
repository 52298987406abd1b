// What a fit tells its caller of its progress.
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <thread>
#include <vector>

#include "hornbeam/hornbeam.hpp"

namespace hornbeam::test {
namespace {

TEST(Progress, TreesHaveReportedTheirWholeShareInAnyOrderOfGrowth) {
  std::vector<double> x(500);
  for (std::size_t row = 0; row < x.size(); ++row) x[row] = static_cast<double>(row * row % 499);
  const MatrixView X(x.data(), x.size(), 1);
  const Targets y{x};
  const SquaredError criterion;
  const BestSplitter<SquaredError> splitter;
  for (const std::size_t max_leaf_nodes : {std::size_t{20}, std::size_t{5000}, kNoLimit}) {
    double reported = 0;
    detail::Job job({.n_threads = 1, .on_progress = [&](double share) {
                       reported = share;
                       return true;
                     }});
    const TreeOptions options{.max_leaf_nodes = max_leaf_nodes};
    const detail::Training training({}, X, y, criterion, detail::plan_search(splitter, criterion),
                                    options, job);
    detail::Workspace(training, 1)
        .grow_splits({[](std::span<double> weights) { std::ranges::fill(weights, 1); }}, {}, 0.5);
    std::this_thread::sleep_for(std::chrono::milliseconds(60));  // Until a report is due.
    job.checkpoint();
    EXPECT_NEAR(reported, 0.5, 1e-9) << max_leaf_nodes;
  }
}

}  // namespace
}  // namespace hornbeam::test
