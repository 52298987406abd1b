// A fitted model: one tree or many.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/answers/mean_of_values.hpp"
#include "hornbeam/detail/forest/column_checks.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/traversal/combine_leaves.hpp"
#include "hornbeam/detail/traversal/one_row.hpp"
#include "hornbeam/model/description.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam {

/// Predicts the mean of its trees. Copies share the trees, and const calls are thread-safe.
/// Results are row-major.
class Forest {
 public:
  /// `description` is the one that the trees were grown or stored with.
  Forest(std::vector<detail::SharedTree> trees, Description description)
      : trees_(std::move(trees)) {
    require(!trees_.empty(), "a forest needs at least one tree");
    for (const detail::SharedTree& tree : trees_) {
      require(tree != nullptr && tree->shape() == shape(),
              "the trees of a forest must have the same features, outputs and classes");
      check_leaves(*tree);
    }
    set_description(std::move(description));
  }

  explicit Forest(std::vector<detail::SharedTree> trees) : Forest(std::move(trees), {}) {}
  explicit Forest(Tree tree) : Forest({detail::share(std::move(tree))}, {}) {}

  [[nodiscard]] const Shape& shape() const { return trees_.front()->shape(); }
  [[nodiscard]] std::size_t n_trees() const { return trees_.size(); }
  [[nodiscard]] std::span<const detail::SharedTree> trees() const { return trees_; }
  [[nodiscard]] const Tree& tree(std::size_t index) const { return *trees_.at(index); }

  [[nodiscard]] const Description& description() const { return *description_; }

  /// Throws if these are the trees of a GeneralizedForest, whose answer is no mean of theirs.
  void require_mean_of_trees(const char* purpose) const {
    require(n_trees() == 1 || trees_.front()->compact().leaf_totals.empty(), purpose,
            " would average trees that are meant to be pooled; make a GeneralizedForest of them");
  }

  /// Replaces the names, labels and all else that is saved beside the trees.
  void describe(Description description) {
    description.check(shape());
    detail::check_new_categories(trees_, description, *description_);
    set_description(std::move(description));
  }

  /// Adds another forest's trees after these.
  void join(const Forest& other) {
    require(other.shape() == shape(),
            "only forests with the same features, outputs and classes can be joined");
    check_leaves(other.tree(0));
    detail::check_levels(other.trees_, *description_);
    detail::check_new_categories(other.trees_, *description_, other.description());
    const std::vector<detail::SharedTree> added = other.trees_;  // `other` may be this forest.
    trees_.insert(trees_.end(), added.begin(), added.end());
  }

  /// Puts `replace(tree)` in the place of each tree, and drops the description. It goes one by one,
  /// so trees that nothing else holds need no room for two copies.
  template <class Replace>
  void replace_trees(const Replace& replace) {
    description_ = std::make_shared<const Description>();
    for (detail::SharedTree& tree : trees_) tree = replace(std::as_const(tree));
  }

  /// For each row and output, the predicted number or the index of the likeliest class.
  [[nodiscard]] std::vector<double> predict(const TableView& X,
                                            const Execution& execution = {}) const {
    std::vector<double> values = predict_values(X, execution);
    if (!shape().is_classifier()) return values;
    return detail::likeliest_classes(shape(), values);
  }

  /// For each row, `shape().n_values` numbers: a classifier's probabilities, output after output.
  [[nodiscard]] std::vector<double> predict_values(const TableView& X,
                                                   const Execution& execution = {}) const {
    std::vector<double> values(X.n_rows() * shape().n_values);
    predict_values(X, values, execution);
    return values;
  }

  void predict_values(const TableView& X, std::span<double> out,
                      const Execution& execution = {}) const {
    check_output(out, X.n_rows());
    detail::Job job(execution);
    detail::combine_leaves(trees_, X, job, detail::MeanOfValues(trees_, out));
  }

  /// What `predict_values` gives for one row, without allocating. `out` has `shape().n_values`
  /// places.
  void predict_row(std::span<const double> row, std::span<double> out) const { average(row, out); }
  void predict_row(std::span<const float> row, std::span<double> out) const { average(row, out); }

  /// For each row, its leaf in each tree.
  [[nodiscard]] std::vector<NodeId> apply(const TableView& X,
                                          const Execution& execution = {}) const {
    std::vector<NodeId> nodes(X.n_rows() * n_trees());
    detail::Job job(execution);
    detail::for_each_leaf_block(
        trees_, X, job,
        [&](detail::RowRange rows, std::size_t tree, std::span<const detail::LeafIndex> leaves) {
          const detail::CompactTree& own = trees_[tree]->compact();
          for (std::size_t i = 0; i < rows.size; ++i) {
            nodes[((rows.first + i) * n_trees()) + tree] = own.node_of(leaves[i]);
          }
        });
    return nodes;
  }

 private:
  void set_description(Description description) {
    description.check(shape());
    detail::check_levels(trees_, description);
    description_ = std::make_shared<const Description>(std::move(description));
  }

  void check_leaves(const Tree& other) const {
    const auto contents_of = [](const detail::CompactTree& tree) {
      return std::array{tree.n_means(), tree.events.n_times(), tree.events.n_causes()};
    };
    require(contents_of(other.compact()) == contents_of(trees_.front()->compact()),
            "the leaves of a forest's trees must hold the same statistics, or times and causes");
  }

  void check_output(std::span<const double> out, std::size_t n_rows) const {
    require_mean_of_trees("predict");
    require(out.size() == n_rows * shape().n_values, "the output needs room for ",
            n_rows * shape().n_values, " values, but has ", out.size());
  }

  template <class T>
  void average(std::span<const T> row, std::span<double> out) const {
    detail::check_features(shape(), row.size());
    check_output(out, 1);
    std::ranges::fill(out, 0.0);
    detail::add_values_of_row(trees_, row, out.data());
    for (double& sum : out) sum /= static_cast<double>(n_trees());
  }

  std::vector<detail::SharedTree> trees_;
  std::shared_ptr<const Description> description_;
};

namespace detail {

/// The same trees, with the description that they were grown or stored with.
inline Forest with_description(const Forest& forest, Description description) {
  return {{forest.trees().begin(), forest.trees().end()}, std::move(description)};
}

}  // namespace detail

}  // namespace hornbeam
