// The generalized random forest of Athey, Tibshirani and Wager. This header alone serves one.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/detail/bags/out_of_bag_leaves.hpp"
#include "hornbeam/detail/bags/stored_bagging.hpp"
#include "hornbeam/detail/pooling/stored_estimand.hpp"
#include "hornbeam/detail/pooling/value_of_means.hpp"
#include "hornbeam/model/model_file.hpp"

namespace hornbeam {

/// Both are row-major, with `shape().n_values` numbers for each row.
struct Estimates {
  std::vector<double> values;
  std::vector<double> standard_errors;
};

/// Averages the means that its leaves hold, and applies its criterion's `value` once. Copies share
/// the trees, and const calls are thread-safe.
class GeneralizedForest {
 public:
  /// For a model whose file holds its `value`: a built-in's, or one that Python traced.
  explicit GeneralizedForest(const Forest& forest)
      : GeneralizedForest(forest, open(forest, [](const std::string& name) -> detail::Estimand {
                            detail::refuse("the model holds only the name of its criterion, ", name,
                                           "; pass that too, as in GeneralizedForest(forest, "
                                           "criterion)");
                          })) {}

  /// For any other. The criterion is copied, and refused if its value is not the one of the fit.
  template <std::derived_from<Criterion> C>
  GeneralizedForest(const Forest& forest, const C& criterion)
      : GeneralizedForest(forest, open(forest, [&](const std::string& /*name*/) {
                            return detail::Estimand::of(std::make_shared<const C>(criterion));
                          })) {}

  /// For the library's own use.
  GeneralizedForest(Forest forest, detail::Estimand estimand)
      : forest_(std::move(forest)),
        estimand_(std::move(estimand)),
        paired_(detail::paired_trees(forest_.trees())) {}

  [[nodiscard]] const detail::Estimand& estimand() const { return estimand_; }

  /// The trees and their description, which is what `save` takes.
  [[nodiscard]] const Forest& forest() const { return forest_; }
  [[nodiscard]] const Shape& shape() const { return forest_.shape(); }

  void describe(Description description) { forest_.describe(std::move(description)); }

  [[nodiscard]] std::vector<double> predict(const TableView& X,
                                            const Execution& execution = {}) const {
    return pool(X, {}, execution).values;
  }

  [[nodiscard]] Estimates predict_with_errors(const TableView& X,
                                              const Execution& execution = {}) const {
    constexpr std::size_t kFewestTrees = 10;
    const auto draws_half = [](const detail::SharedTree& tree) {
      return tree->compact().bag.rule == detail::BagRule::kWithinHalf;
    };
    require(std::ranges::all_of(forest_.trees(), draws_half),
            "standard errors need trees that draw at most half of the rows, without replacement: "
            "see max_samples and replace");
    require(paired_.size() >= kFewestTrees, "standard errors need at least ", kFewestTrees,
            " trees, in the pairs that they were grown in, but this forest has ", paired_.size(),
            "; a thousand or more give steady ones");
    return pool(X, paired_, execution);
  }

  /// Predicts each row of the training table from the trees that left it out; NaN if none did, or
  /// if it has no weight.
  [[nodiscard]] std::vector<double> predict_out_of_bag(const TableView& X,
                                                       const Execution& execution = {}) const {
    return predict_out_of_bag(X, detail::stored_bagging(forest_.description()), execution);
  }

  [[nodiscard]] std::vector<double> predict_out_of_bag(const TableView& X, const Bagging& bagging,
                                                       const Execution& execution) const {
    const std::size_t k = detail::n_means_of(forest_);
    detail::Job job(execution);
    detail::OutOfBagSums sums(X.n_rows(), 1 + k);
    sums.add(forest_, X, bagging, job,
             [k](const detail::CompactTree& tree, detail::LeafIndex leaf, double* own) {
               detail::add_leaf_totals(tree, 1 + k, leaf, own);
             });
    return estimand_.values_of(std::move(sums).means(), k, shape().n_values);
  }

 private:
  template <class Supply>
  static detail::Estimand open(const Forest& forest, const Supply& supply) {
    return detail::StoredEstimand::in(forest.description()).open(forest, supply);
  }

  [[nodiscard]] Estimates pool(const TableView& X, std::span<const std::size_t> paired,
                               const Execution& execution) const {
    const std::size_t size = X.n_rows() * shape().n_values;
    Estimates estimates{std::vector<double>(size), std::vector<double>(paired.empty() ? 0 : size)};
    detail::Job job(execution);
    const detail::ValueOfMeans combiner(forest_.trees(), estimand_, estimates.values, paired,
                                        estimates.standard_errors, job);
    detail::combine_leaves(forest_.trees(), X, job, combiner, combiner.costs());
    return estimates;
  }

  Forest forest_;
  detail::Estimand estimand_;
  std::vector<std::size_t> paired_;
};

}  // namespace hornbeam
