// How much each feature moved each prediction: exact, path-dependent SHAP values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/explain/shap_block.hpp"
#include "hornbeam/detail/explain/shap_plan.hpp"
#include "hornbeam/detail/explain/shap_row.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {
namespace detail {

inline constexpr double kShapNanosecondsPerNode = 3;

/// The threads share out the rows.
inline void shap_by_blocks(const Forest& forest, const ShapPlan& plan, const TableView& X,
                           std::span<double> out, Job& job) {
  constexpr std::size_t kRowsPerVector = 8;  // With the widest instruction set.
  constexpr std::size_t kMostVectors = 8;
  const std::size_t n_rows = X.n_rows();
  const std::size_t n_slots = forest.shape().n_values;
  const std::size_t n_vectors = (n_rows + kRowsPerVector - 1) / kRowsPerVector;
  const std::size_t n_workers = job.workers_for(
      n_vectors, kShapNanosecondsPerNode * plan.n_nodes * static_cast<double>(n_rows));
  const auto n_trees = static_cast<double>(forest.n_trees());
  const auto explain_block = [&](RowRange vectors, std::size_t) {
    const std::size_t first = vectors.first * kRowsPerVector;
    const std::size_t end = std::min(first + (vectors.size * kRowsPerVector), n_rows);
    vectorized([&]<class Isa>(Isa) {
      ShapBlock<Isa> block(plan, X, first, end - first, n_slots);
      for (const SharedTree& tree : forest.trees()) {
        block.add(*tree, job);
        job.advance(static_cast<double>(vectors.size) / (n_trees * static_cast<double>(n_vectors)));
      }
      block.write_means(n_trees, out.data() + (first * X.n_features() * n_slots));
    });
  };
  for_each_row_block(job, n_vectors, kMostVectors, n_workers, explain_block);
}

/// The threads share out the trees, whose credits are then added in order.
inline void shap_by_rows(const Forest& forest, const ShapPlan& plan, const TableView& X,
                         std::span<double> out, Job& job) {
  const std::size_t n_slots = forest.shape().n_values;
  std::vector<ShapRow> workers(
      job.workers_for(forest.n_trees(), kShapNanosecondsPerNode * plan.n_nodes));
  std::vector<std::vector<double>> credits(forest.n_trees());
  std::ranges::fill(out, 0.0);
  for (std::size_t row = 0; row < X.n_rows(); ++row) {
    job.for_each(forest.n_trees(), workers.size(), [&](std::size_t index, std::size_t worker) {
      const Tree& tree = forest.tree(index);
      credits[index].assign(tree.path_shares().features.size() * n_slots, 0.0);
      workers[worker].explain(tree, plan.points(tree), X, row, credits[index], job);
    });
    for (std::size_t index = 0; index < forest.n_trees(); ++index) {
      auto credit = credits[index].begin();
      for (const std::uint32_t feature : forest.tree(index).path_shares().features) {
        for (double& sum : out.subspan(((row * X.n_features()) + feature) * n_slots, n_slots))
          sum += *credit++;
      }
    }
    job.advance(1 / static_cast<double>(X.n_rows()));
  }
  for (double& sum : out) sum /= static_cast<double>(forest.n_trees());
}

}  // namespace detail

/// What the forest predicts with no feature known: its leaves' mean, by their training weight.
inline std::vector<double> expected_values(const Forest& forest) {
  forest.require_mean_of_trees("expected_values");
  std::vector<double> means(forest.shape().n_values);
  detail::ByLink<double> reach;
  for (const detail::SharedTree& shared : forest.trees()) {
    const detail::CompactTree& tree = shared->compact();
    const detail::PathShares& shares = shared->path_shares();
    reach.assign(tree.splits.size(), 1);
    for (detail::Link parent = 0; const detail::Split& split : tree.splits.all()) {
      reach[split.children[0]] = shares[parent].left * reach[parent];
      reach[split.children[1]] = shares[parent].right * reach[parent];
      ++parent;
    }
    for (detail::LeafIndex leaf = 0; leaf < tree.n_leaves(); ++leaf) {
      const double share = reach[detail::link_to_leaf(leaf)];
      tree.leaf_values.for_each(
          leaf, [&](std::size_t slot, double value) { means[slot] += share * value; });
    }
  }
  for (double& mean : means) mean /= static_cast<double>(forest.n_trees());
  return means;
}

/// Fills a row-major array of (rows, features, `shape().n_values`). Summed over the features and
/// added to `expected_values`, it gives `predict_values`. A few rows take another way than many, so
/// their values can differ by rounding.
inline void shap_values(const Forest& forest, const TableView& X, std::span<double> out,
                        const Execution& execution = {}) {
  constexpr std::size_t kSweepsPerBlock = 14;  // A row costs two, and one for each slot.
  forest.require_mean_of_trees("shap_values");
  detail::check_features(forest.shape(), X.n_features());
  const std::size_t size = X.n_rows() * X.n_features() * forest.shape().n_values;
  require(out.size() == size, "the output needs room for ", size, " values, but has ", out.size());
  detail::Job job(execution);
  const bool are_few = X.n_rows() * (2 + forest.shape().n_values) <= kSweepsPerBlock;
  const auto explain = are_few ? detail::shap_by_rows : detail::shap_by_blocks;
  explain(forest, detail::ShapPlan(forest, job), X.by(Compressed::kRows), out, job);
}

inline std::vector<double> shap_values(const Forest& forest, const TableView& X,
                                       const Execution& execution = {}) {
  std::vector<double> values(X.n_rows() * X.n_features() * forest.shape().n_values);
  shap_values(forest, X, values, execution);
  return values;
}

}  // namespace hornbeam
