// How much each feature moved each prediction: exact, path-dependent SHAP values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/explain/shap_block.hpp"
#include "hornbeam/detail/explain/shap_plan.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// What the forest predicts with no feature known: its leaves' mean, by their training weight.
inline std::vector<double> expected_values(const Forest& forest) {
  forest.require_mean_of_trees("expected_values");
  std::vector<double> means(forest.shape().n_values);
  detail::ByLink<double> shares;
  for (const detail::SharedTree& shared : forest.trees()) {
    const detail::CompactTree& tree = shared->compact();
    detail::find_training_shares(tree, shares);
    shares[tree.splits.root()] = 1;
    detail::Link parent = 0;
    for (const detail::Split& split : tree.splits.all()) {
      for (const detail::Link child : split.children) shares[child] *= shares[parent];
      ++parent;
    }
    for (detail::LeafIndex leaf = 0; leaf < tree.n_leaves(); ++leaf) {
      const double share = shares[detail::link_to_leaf(leaf)];
      tree.leaf_values.for_each(
          leaf, [&](std::size_t slot, double value) { means[slot] += share * value; });
    }
  }
  for (double& mean : means) mean /= static_cast<double>(forest.n_trees());
  return means;
}

/// Fills a row-major array of (rows, features, `shape().n_values`). Summed over the features and
/// added to `expected_values`, it gives `predict_values`.
inline void shap_values(const Forest& forest, const TableView& X, std::span<double> out,
                        const Execution& execution = {}) {
  constexpr std::size_t kRowsPerVector = 8;  // With the widest instruction set.
  constexpr std::size_t kMostVectors = 8;
  constexpr double kNanosecondsPerNode = 3;

  forest.require_mean_of_trees("shap_values");
  detail::check_features(forest.shape(), X.n_features());
  const std::size_t n_rows = X.n_rows();
  const std::size_t n_slots = forest.shape().n_values;
  const std::size_t width = X.n_features() * n_slots;
  require(out.size() == n_rows * width, "the output needs room for ", n_rows * width,
          " values, but has ", out.size());
  detail::Job job(execution);
  const TableView table = X.by(Compressed::kRows);
  const detail::ShapPlan plan(forest, job);

  const std::size_t n_vectors = (n_rows + kRowsPerVector - 1) / kRowsPerVector;
  const std::size_t n_workers =
      job.workers_for(n_vectors, kNanosecondsPerNode * plan.n_nodes * static_cast<double>(n_rows));
  const auto n_trees = static_cast<double>(forest.n_trees());
  const auto explain_block = [&](detail::RowRange vectors, std::size_t) {
    const std::size_t first = vectors.first * kRowsPerVector;
    const std::size_t end = std::min(first + (vectors.size * kRowsPerVector), n_rows);
    detail::vectorized([&]<class Isa>(Isa) {
      detail::ShapBlock<Isa> block(plan, table, first, end - first, n_slots);
      for (std::size_t tree = 0; tree < forest.n_trees(); ++tree) {
        block.add(forest.tree(tree).compact(), plan.points[tree], job);
        job.advance(static_cast<double>(vectors.size) / (n_trees * static_cast<double>(n_vectors)));
      }
      block.write_means(n_trees, out.data() + (first * width));
    });
  };
  detail::for_each_row_block(job, n_vectors, kMostVectors, n_workers, explain_block);
}

inline std::vector<double> shap_values(const Forest& forest, const TableView& X,
                                       const Execution& execution = {}) {
  std::vector<double> values(X.n_rows() * X.n_features() * forest.shape().n_values);
  shap_values(forest, X, values, execution);
  return values;
}

}  // namespace hornbeam
