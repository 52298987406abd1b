// Records how a model was grown, so that whatever loads it can tell, and can draw its bags again.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <locale>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <utility>

#include "hornbeam/detail/bags/stored_bagging.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/detail/model/stored_arrays.hpp"
#include "hornbeam/model/description.hpp"

namespace hornbeam::detail {

/// Writes numbers as a fact, with spaces between them. Nothing is written for none.
template <class Number>
void add_fact(Description& description, const std::string& name, std::span<const Number> numbers) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(std::numeric_limits<double>::max_digits10);
  for (const Number& number : numbers) text << (&number == numbers.data() ? "" : " ") << number;
  if (!numbers.empty()) description.facts[name] = text.str();
}

template <class Number>
void add_option(Description& description, const std::string& name, Number number) {
  add_fact(description, "option." + name, std::span<const Number>(&number, 1));
}

inline const char* name_of(SplitterKind kind) {
  if (kind == SplitterKind::kBest) return "best";
  return kind == SplitterKind::kRandom ? "random" : "custom";
}

/// An option that is left at its default gets no fact.
inline Description describe_tree(const Training& training, std::uint64_t seed) {
  const TreeOptions& options = training.options();
  const Criterion& criterion = *training.settings().criterion;
  Description description;
  description.facts["option.splitter"] = name_of(training.splitter_kind());
  description.facts["option.criterion"] = criterion.name();
  if (!criterion.estimates_y()) description.facts[Description::kCriterionNotOfY] = criterion.name();
  for (std::size_t i = 0; const std::string& name : criterion.output_names())
    description.facts["output_name." + std::to_string(i++)] = name;

  const auto add_if_set = [&, defaults = TreeOptions{}](const char* name, auto member) {
    if (options.*member != defaults.*member) add_option(description, name, options.*member);
  };
  add_option(description, "seed", seed);
  add_if_set("max_depth", &TreeOptions::max_depth);
  add_if_set("min_samples_split", &TreeOptions::min_samples_split);
  add_if_set("min_samples_leaf", &TreeOptions::min_samples_leaf);
  add_if_set("min_weight_fraction_leaf", &TreeOptions::min_weight_fraction_leaf);
  add_if_set("min_child_fraction", &TreeOptions::min_child_fraction);
  add_if_set("max_leaf_nodes", &TreeOptions::max_leaf_nodes);
  add_if_set("min_impurity_decrease", &TreeOptions::min_impurity_decrease);
  add_if_set("ccp_alpha", &TreeOptions::ccp_alpha);
  if (options.max_features > 0)
    add_option(description, "max_features", training.settings().max_features);
  add_fact(description, "option.monotonic_cst", std::span<const int>(options.monotonic_cst));
  add_fact(description, Description::kOrderedFeatures,
           std::span<const std::uint32_t>(options.ordered_features));
  std::vector<std::size_t> with_missing;
  for (std::size_t feature = 0; const Column& column : training.table().columns()) {
    if (column.has_missing) with_missing.push_back(feature);
    ++feature;
  }
  description.facts["features_with_missing_values"] = "";
  add_fact<std::size_t>(description, "features_with_missing_values", with_missing);
  add_count(description, "max_features", training.settings().max_features);
  for (const std::uint32_t count : options.n_levels) {
    description.columns.push_back(count > 0 ? ColumnCoding::coded(count) : ColumnCoding());
  }
  return description;
}

/// The targets are as the caller gave them.
inline Description describe_forest(const Training& training, const ForestOptions& options,
                                   const Targets& targets) {
  Description description = describe_tree(training, options.seed);
  add_option(description, "bootstrap", options.bootstrap);
  if (options.balance_each_tree) add_option(description, "balance_each_tree", true);
  if (!options.replace) add_option(description, "replace", false);
  if (options.honest) add_option(description, "honest", true);
  store_bagging(description, targets,
                options.bootstrap ? std::optional(options.max_samples) : std::nullopt);
  if (options.bootstrap)
    description.facts[Description::kChecksumOfY] = std::to_string(checksum_of_y(targets));
  return description;
}

}  // namespace hornbeam::detail
