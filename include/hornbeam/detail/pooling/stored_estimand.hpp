// An estimand in a model's description, with an example by which a criterion is known again.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/detail/model/stored_arrays.hpp"
#include "hornbeam/detail/pooling/value_of_means.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

inline std::size_t n_means_of(const Forest& forest) {
  const std::size_t n_means = forest.tree(0).compact().n_means();
  require(n_means > 0, "the trees are not those of a generalized forest: their leaves lack means");
  return n_means;
}

/// The totals of all leaves of some trees, with a weight of 1.
inline std::vector<double> pool_all_leaves(std::span<const SharedTree> trees) {
  std::vector<double> totals(1 + trees.front()->compact().n_means());
  for (const SharedTree& tree : trees) {
    for (LeafIndex leaf = 0; leaf < tree->n_leaves(); ++leaf)
      add_leaf_totals(tree->compact(), totals.size(), leaf, totals.data());
  }
  for (std::size_t j = totals.size(); j-- > 0;) totals[j] /= totals[0];
  return totals;
}

struct StoredEstimand {
  static constexpr const char* kFormula = "estimand.formula";
  static constexpr const char* kExample = "estimand.example";

  std::vector<std::uint8_t> formula;
  std::vector<double> example;  ///< Some totals, and then their values.

  static StoredEstimand of(const Estimand& estimand, const Forest& forest) {
    std::vector<double> example = pool_all_leaves(forest.trees());
    for (const double value :
         estimand.values_of(example, n_means_of(forest), forest.shape().n_values)) {
      require(std::isfinite(value), estimand.name(), ".value gave ", value,
              " for the means of all rows, so there is nothing to estimate");
      example.push_back(value);
    }
    const std::string bytes = estimand.to_bytes();
    return {{bytes.begin(), bytes.end()}, std::move(example)};
  }

  static StoredEstimand in(const Description& description) {
    return {items_of<std::uint8_t>(description, kFormula), items_of<double>(description, kExample)};
  }

  void add_to(Description& description) const {
    add_array<std::uint8_t>(description, kFormula, formula);
    add_array<double>(description, kExample, example);
  }

  /// `supply(name)` is asked for a criterion that is stored by its name alone.
  template <class Supply>
  [[nodiscard]] Estimand open(const Forest& forest, const Supply& supply) const {
    const std::size_t k = n_means_of(forest);
    const std::size_t n_values = forest.shape().n_values;
    require(example.size() == 1 + k + n_values, "the model lacks its estimand");
    return Estimand::from_bytes(
        std::string(formula.begin(), formula.end()), k, n_values, [&](const std::string& name) {
          Estimand supplied = supply(name);
          require(gives_example(supplied, k), "the criterion has another value than the ", name,
                  " that the forest was grown with");
          return supplied;
        });
  }

 private:
  [[nodiscard]] bool gives_example(const Estimand& estimand, std::size_t k) const try {
    const std::span expected = std::span(example).subspan(1 + k);
    return estimand.suits(k, expected.size()) &&
           std::ranges::equal(
               estimand.values_of({example.data(), 1 + k}, k, expected.size()), expected,
               [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); });
  } catch (const ReadPastEnd&) {
    return false;
  }
};

}  // namespace hornbeam::detail
