// A fitted model: one tree or many.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/detail/traversal/leaf_blocks.hpp"
#include "hornbeam/detail/traversal/one_row.hpp"
#include "hornbeam/model/description.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam {

/// Predicts the mean of its trees. Copies share the trees, and const calls are thread-safe.
/// Results are row-major.
class Forest {
 public:
  explicit Forest(std::vector<SharedTree> trees) : trees_(std::move(trees)) {
    require(!trees_.empty(), "a forest needs at least one tree");
    for (const SharedTree& tree : trees_) {
      require(tree != nullptr && tree->shape() == shape(),
              "the trees of a forest must have the same features, outputs and classes");
    }
  }

  /// With the description that the trees were grown or stored with.
  Forest(std::vector<SharedTree> trees, Description description) : Forest(std::move(trees)) {
    set_description(std::move(description));
  }

  explicit Forest(Tree tree) : trees_{std::make_shared<const Tree>(std::move(tree))} {}

  [[nodiscard]] const Shape& shape() const { return trees_.front()->shape(); }
  [[nodiscard]] std::size_t n_trees() const { return trees_.size(); }
  [[nodiscard]] std::span<const SharedTree> trees() const { return trees_; }
  [[nodiscard]] const Tree& tree(std::size_t index) const { return *trees_.at(index); }

  [[nodiscard]] const Description& description() const { return *description_; }

  /// Replaces the names, labels and all else that is saved beside the trees.
  void describe(Description description) {
    description.check(shape());
    check_numbers(description, *description_);
    set_description(std::move(description));
  }

  /// Adds another forest's trees after these.
  void join(const Forest& other) {
    require(other.shape() == shape(),
            "only forests with the same features, outputs and classes can be joined");
    other.check_levels(*description_);
    other.check_numbers(*description_, other.description());
    const std::vector<SharedTree> added = other.trees_;  // `other` may be this forest.
    trees_.insert(trees_.end(), added.begin(), added.end());
  }

  /// Puts `replace(tree)` in the place of each tree, and drops the description.
  template <class Replace>
  void replace_trees(const Replace& replace) {
    description_ = std::make_shared<const Description>();
    for (SharedTree& tree : trees_) tree = replace(std::as_const(tree));
  }

  /// For each feature, whether some split compares its value with a threshold.
  [[nodiscard]] std::vector<bool> features_split_as_numbers() const {
    std::vector<bool> is_split(shape().n_features);
    for (const SharedTree& tree : trees_) {
      for (const Step& step : tree->steps()) {
        if (!step.is_leaf() && step.input < is_split.size()) is_split[step.input] = true;
      }
    }
    return is_split;
  }

  /// For each row and output, the predicted number or the index of the likeliest class.
  [[nodiscard]] std::vector<double> predict(const TableView& X,
                                            const Execution& execution = {}) const {
    std::vector<double> values = predict_values(X, execution);
    if (!shape().is_classifier()) return values;
    std::vector<double> classes;
    classes.reserve(X.n_rows() * shape().n_outputs());
    for (auto shares = values.begin(); shares != values.end();) {
      for (const std::uint32_t n_classes : shape().n_classes) {
        const auto likeliest = std::max_element(shares, shares + n_classes);
        classes.push_back(static_cast<double>(likeliest - shares));
        shares += n_classes;
      }
    }
    return classes;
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
    const std::size_t width = shape().n_values;
    require(out.size() == X.n_rows() * width, "the output needs room for ", X.n_rows() * width,
            " values, but has ", out.size());
    Job job(execution);
    for_each_leaf_block(trees_, X, job, [&](const LeafBlock& block) {
      const auto sums = out.subspan(block.first_row * width, block.leaves.size() * width);
      if (block.tree == 0) std::ranges::fill(sums, 0.0);
      add_leaf_values(trees_[block.tree]->values(), block.leaves, sums.data());
      if (block.tree + 1 == n_trees()) {
        for (double& sum : sums) sum /= static_cast<double>(n_trees());
      }
    });
  }

  /// What `predict_values` gives for one row, without allocating. `out` has `shape().n_values`
  /// places.
  void predict_row(std::span<const double> row, std::span<double> out) const {
    average_leaves(row.size(), [row](std::size_t feature) { return row[feature]; }, out);
  }

  void predict_row(std::span<const float> row, std::span<double> out) const {
    average_leaves(row.size(), [row](std::size_t feature) { return row[feature]; }, out);
  }

  /// For each row, its leaf in each tree.
  [[nodiscard]] std::vector<NodeId> apply(const TableView& X,
                                          const Execution& execution = {}) const {
    std::vector<NodeId> leaves(X.n_rows() * n_trees());
    Job job(execution);
    for_each_leaf_block(trees_, X, job, [&](const LeafBlock& block) {
      for (std::size_t i = 0; i < block.leaves.size(); ++i) {
        leaves[((block.first_row + i) * n_trees()) + block.tree] = block.leaves[i];
      }
    });
    return leaves;
  }

 private:
  void set_description(Description description) {
    description.check(shape());
    check_levels(description);
    description_ = std::make_shared<const Description>(std::move(description));
  }

  /// Labels on a number would be matched and shown as sets of levels, which its splits are not.
  void check_numbers(const Description& description, const Description& before) const {
    std::vector<bool> is_number;
    for (std::size_t feature = 0; feature < description.columns.size(); ++feature) {
      if (!description.is_category(feature) || before.is_category(feature)) continue;
      if (is_number.empty()) is_number = features_split_as_numbers();
      require(!is_number[feature], "feature ", feature,
              " is described as a category, but was trained as a number; give its count of levels "
              "in n_levels, and list it in ordered_features if they have an order");
    }
  }

  void check_levels(const Description& description) const {
    if (description.columns.empty()) return;
    for (const SharedTree& tree : trees_) {
      for (const LevelOrder& order : tree->orders()) {
        require(order.n_levels() <= description.columns[order.feature()].n_levels(),
                "a tree knows more levels of feature ", order.feature(), " than its column has");
      }
    }
  }

  template <class ValueOf>
  void average_leaves(std::size_t n_features, const ValueOf& value_of,
                      std::span<double> out) const {
    check_features(shape(), n_features);
    require(out.size() == shape().n_values, "the output needs room for ", shape().n_values,
            " values, but has ", out.size());
    std::ranges::fill(out, 0.0);
    for_each_leaf_of_row(trees_, value_of, [out](const Tree& tree, NodeId leaf) {
      tree.values().add_to(leaf, out.data());
    });
    for (double& sum : out) sum /= static_cast<double>(n_trees());
  }

  static void add_leaf_values(const NodeValues& values, std::span<const NodeId> leaves,
                              double* sums) {
    const double* dense = values.dense();
    if (values.width() == 1) {
      for (const std::size_t leaf : leaves) *sums++ += dense[leaf];
    } else if (values.width() == 2) {
      for (const std::size_t leaf : leaves) {
        store_lanes(sums, load_pair(sums) + load_pair(dense + (2 * leaf)));
        sums += 2;
      }
    } else {
      for (const std::size_t leaf : leaves) {
        values.add_to(leaf, sums);
        sums += values.width();
      }
    }
  }

  std::vector<SharedTree> trees_;
  std::shared_ptr<const Description> description_ = std::make_shared<const Description>();
};

}  // namespace hornbeam
