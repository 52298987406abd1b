// Describes a fit in Python's terms, so that its saved model loads there as the matching estimator.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <limits>
#include <locale>
#include <map>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/splitters/built_in_splitters.hpp"

namespace hornbeam::detail {

template <class S>
inline constexpr bool kIsRandomSplitter =
    std::same_as<S, RandomSplitter<Criterion>> || std::same_as<S, RandomSplitter<BlockCriterion>> ||
    std::same_as<S, RandomSplitter<SlotCriterion>>;

/// Starts with what a tree and a forest have in common.
class Recipe {
 public:
  Recipe(const Training& training, std::uint64_t seed, bool is_random)
      : training_(&training), is_random_(is_random) {
    const TreeOptions& options = training.options();
    json_.imbue(std::locale::classic());
    json_ << std::boolalpha << std::setprecision(std::numeric_limits<double>::max_digits10);
    json_ << R"({"criterion":)";
    write_criterion(training.settings().criterion->name());
    add_unless(kNoLimit, "max_depth", options.max_depth);
    add("min_samples_split", options.min_samples_split);
    add("min_samples_leaf", options.min_samples_leaf);
    add("min_weight_fraction_leaf", options.min_weight_fraction_leaf);
    if (options.max_features > 0) add("max_features", training.settings().max_features);
    add_unless(kNoLimit, "max_leaf_nodes", options.max_leaf_nodes);
    add("min_impurity_decrease", std::min(options.min_impurity_decrease, kLargest));
    add("ccp_alpha", std::min(options.ccp_alpha, kLargest));
    add_list("monotonic_cst", options.monotonic_cst);
    if (seed <= std::numeric_limits<std::uint32_t>::max()) add("random_state", seed);
    add_columns(options.n_levels);
    add_ordered(options.ordered_features);
    if (const Criterion& criterion = *training.settings().criterion; !criterion.estimates_y()) {
      description_.facts[Description::kCriterionNotOfY] = criterion.name();
    }
    add_count("max_features", training.settings().max_features);
  }

  Forest describe_tree(const Forest& tree) && {
    if (is_random_ && training_->options().max_features == 0) add("max_features", "null");
    return finish(tree, is_random_ ? "ExtraTree" : "DecisionTree");
  }

  Forest describe_forest(const Forest& forest, const ForestOptions& options) && {
    const Targets& targets = training_->targets();
    add("bootstrap", options.bootstrap);
    add_unless(0, "max_samples", options.max_samples);
    if (options.balance_each_tree) add("class_weight", R"("balanced_subsample")");
    add_count("n_rows", targets.n_rows());
    if (options.bootstrap) {
      description_.facts[Description::kChecksumOfY] = std::to_string(checksum_of_y(targets));
      add_count("bags.n_draws", options.max_samples);
      add_array<std::uint64_t>("bags.weights", 'f', targets.weights);
      add_array<std::uint32_t>("bags.groups", 'u', targets.groups);
    }
    return finish(forest, is_random_ ? "ExtraTrees" : "RandomForest");
  }

 private:
  static constexpr double kLargest = std::numeric_limits<double>::max();

  template <class T>
  void add(std::string_view name, const T& value) {
    json_ << ",\"" << name << "\":" << value;
  }

  void add_unless(std::size_t unset, std::string_view name, std::size_t value) {
    if (value != unset) add(name, value);
  }

  void add_list(std::string_view name, std::span<const int> items) {
    if (items.empty()) return;
    add(name, '[');
    for (const int& item : items) json_ << item << (&item == &items.back() ? ']' : ',');
  }

  void write_criterion(std::string name) {
    const std::map<std::string_view, std::string_view> built_ins{
        {"hornbeam::AbsoluteError", "absolute_error"},
        {"hornbeam::Entropy", "entropy"},
        {"hornbeam::Gini", "gini"},
        {"hornbeam::Poisson", "poisson"},
        {"hornbeam::SquaredError", "squared_error"}};
    if (const auto found = built_ins.find(name); found != built_ins.end()) {
      json_ << std::quoted(found->second);
    } else {
      std::erase_if(name, [](unsigned char byte) { return byte < ' '; });
      json_ << R"({"object":)" << std::quoted(name) << '}';
    }
  }

  void add_columns(std::span<const std::uint32_t> n_levels) {
    std::vector<int> categorical;
    for (const std::uint32_t count : n_levels) {
      if (count > 0) categorical.push_back(static_cast<int>(description_.columns.size()));
      description_.columns.push_back(count > 0 ? ColumnCoding::coded(count) : ColumnCoding());
    }
    add_list("categorical_features", categorical);
  }

  void add_ordered(std::span<const std::uint32_t> features) {
    for (const std::uint32_t feature : features) {
      std::string& list = description_.facts[Description::kOrderedFeatures];
      list.append(list.empty() ? "" : " ").append(std::to_string(feature));
    }
  }

  void add_count(const std::string& name, std::uint64_t count) {
    add_array<std::uint64_t>(name, 'u', std::span<const std::uint64_t>(&count, 1));
    description_.arrays[name].shape.clear();
  }

  template <class Bits, class T>
  void add_array(const std::string& name, char type, std::span<const T> items) {
    if (items.empty()) return;
    ByteWriter out;
    for (const T item : items) out.fixed(std::bit_cast<Bits>(item), sizeof(T));
    description_.arrays[name] = {type, sizeof(T), {items.size()}, std::move(out).finish()};
  }

  Forest finish(const Forest& forest, std::string family) {
    description_.estimator =
        family.append(forest.shape().is_classifier() ? "Classifier" : "Regressor");
    description_.parameters = json_.str() + '}';
    return {{forest.trees().begin(), forest.trees().end()}, std::move(description_)};
  }

  const Training* training_;
  bool is_random_;
  std::ostringstream json_;
  Description description_;
};

}  // namespace hornbeam::detail
