// Fits any model to a Table, whose names, levels and classes it then knows.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "hornbeam/model/table.hpp"
#include "hornbeam/train/grow_causal.hpp"
#include "hornbeam/train/grow_survival.hpp"

namespace hornbeam {

/// Targets that are classes, from text, whole numbers or booleans. They are numbered in sorted
/// order.
struct Labels : Targets {
  /// `project` may pick a member: `&Loan::outcome`.
  template <class Items, class Project = std::identity>
  explicit Labels(const Items& items, const Project& project = {})
      : Targets(std::span<const double>()) {
    auto [values, labels] = detail::read_cells(items, project, "y");
    require(std::ranges::none_of(values, [](double x) { return std::isnan(x); }),
            "y has a missing label");
    classes.labels = std::move(labels);
    if (classes.labels.empty()) {
      using Item = std::remove_cvref_t<std::invoke_result_t<Project, decltype(*std::begin(items))>>;
      number_classes(values, std::same_as<Item, bool>);
    }
    y = std::move(values);
    n_classes = {static_cast<std::uint32_t>(classes.labels.size())};
  }

  Classes classes;

 private:
  void number_classes(std::vector<double>& values, bool are_booleans) {
    std::vector<double> distinct = values;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    classes.dtype = are_booleans ? "b1" : "i8";
    for (const double number : distinct) {
      require(number == std::floor(number) && std::abs(number) < detail::kFirstInexactInteger,
              "a label that is a number must be whole and below 2^53, but y holds ", number);
      classes.labels.push_back(are_booleans
                                   ? Label{number == 1 ? "True" : "False", Label::Type::kBoolean}
                                   : Label::integer(static_cast<std::int64_t>(number)));
    }
    for (double& value : values)
      value = static_cast<double>(std::ranges::lower_bound(distinct, value) - distinct.begin());
  }
};

namespace detail {

/// Tells `tree` of the table's categories, and the result of `grow()` of its names.
template <class Y, class Grow>
auto grow_described(const Table& X, const Y& y, TreeOptions& tree, const Grow& grow) {
  require(tree.n_levels.empty(), "a Table has its own n_levels; give a category as text");
  for (const ColumnCoding& column : X.columns())
    tree.n_levels.push_back(static_cast<std::uint32_t>(column.n_levels()));
  auto model = grow();
  Description about = [&] {
    if constexpr (std::same_as<decltype(model), Forest>) {
      return model.description();
    } else {
      return model.forest().description();
    }
  }();
  about.feature_names = X.names();
  about.columns = X.columns();
  if constexpr (std::same_as<Y, Labels>) about.classes = {y.classes};
  model.describe(std::move(about));
  return model;
}

}  // namespace detail

// Each is as its namesake for a TableView. `y` is Labels, or whatever converts to Targets.

template <class Y, std::derived_from<Criterion> C, std::derived_from<Splitter> S>
Forest grow_forest(const Table& X, const Y& y, const C& criterion, const S& splitter,
                   ForestOptions options = {}) {
  return detail::grow_described(
      X, y, options.tree, [&] { return grow_forest(X.view(), y, criterion, splitter, options); });
}

template <class Y, std::derived_from<Criterion> C>
Forest grow_forest(const Table& X, const Y& y, const C& criterion,
                   const ForestOptions& options = {}) {
  return grow_forest(X, y, criterion, BestSplitter<C>(), options);
}

template <class Y, std::derived_from<Criterion> C>
Forest grow_tree(const Table& X, const Y& y, const C& criterion, TreeOptions options = {},
                 std::uint32_t seed = 0, const Execution& execution = {}) {
  return detail::grow_described(
      X, y, options, [&] { return grow_tree(X.view(), y, criterion, options, seed, execution); });
}

template <std::derived_from<Criterion> C>
GeneralizedForest grow_generalized_forest(const Table& X, const Targets& y, const C& criterion,
                                          GeneralizedOptions options = {}) {
  return detail::grow_described(
      X, y, options.tree, [&] { return grow_generalized_forest(X.view(), y, criterion, options); });
}

inline CausalForest grow_causal_forest(const Table& X, const Targets& y, const Treatment& treatment,
                                       GeneralizedOptions options = {}) {
  return detail::grow_described(
      X, y, options.tree, [&] { return grow_causal_forest(X.view(), y, treatment, options); });
}

inline SurvivalForest grow_survival_forest(const Table& X, const Targets& y,
                                           ForestOptions options) {
  return detail::grow_described(X, y, options.tree,
                                [&] { return grow_survival_forest(X.view(), y, options); });
}

inline SurvivalForest grow_survival_forest(const Table& X, const Targets& y) {
  return grow_survival_forest(X, y, survival_options(y));
}

}  // namespace hornbeam
