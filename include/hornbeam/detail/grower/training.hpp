// All that the trees of one fit share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/data/survival.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/criteria/quadratic_form.hpp"
#include "hornbeam/detail/criteria/summarizer.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/grower/option_checks.hpp"
#include "hornbeam/detail/grower/search_plan.hpp"
#include "hornbeam/detail/levels/lone_levels.hpp"
#include "hornbeam/detail/levels/row_copies.hpp"
#include "hornbeam/detail/ranks/ranked_table.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/shape.hpp"
#include "hornbeam/splitters/splitter.hpp"
#include "hornbeam/train/options.hpp"

namespace hornbeam::detail {

/// A bagged forest draws with replacement.
enum class ModelKind : std::uint8_t { kSingleTree, kForest, kBaggedForest };

/// What leaves hold beside their values.
enum class LeafContents : std::uint8_t { kNothing, kMeans, kEvents };

struct ModelPlan {
  ModelKind kind = ModelKind::kSingleTree;
  std::size_t n_trees = 1;
  bool is_honest = false;
  LeafContents leaves = LeafContents::kNothing;
  const Timeline* timeline = nullptr;  ///< For events.
};

/// Checks a fit's input, and prepares it once. It refers to all that it is given.
class Training {
 public:
  Training(const ModelPlan& model, const TableView& X, Targets targets, const Criterion& criterion,
           const SearchPlan& plan, const TreeOptions& options, Job& job) try
      : plan_(model),
        targets_(checked(std::move(targets), X.n_rows(), criterion, model.kind)),
        shape_(checked_shape(X.n_features(), criterion, options)),
        options_(&options),
        settings_(settings_for(model.kind, criterion, job)),
        splitter_kind_(plan.kind),
        uses_splitter_(plan.uses_splitter),
        statistics_(statistics_of(criterion)),
        quadratic_statistics_(find_quadratic_statistics()),
        make_search_(plan.start_fit(settings_)),
        table_(X, options.n_levels, job, table_use(model.n_trees)) {
    const auto may_hold_ids = [&](std::size_t feature) {
      return options.n_levels[feature] > kMostFewLevels && !options.has_order(feature);
    };
    if (std::ranges::any_of(table_.categorical_features(), may_hold_ids)) {
      copies_ = RowCopies(table_, targets_, may_hold_ids, job);
    }
    for (const std::size_t feature : table_.categorical_features()) {
      if (!may_hold_ids(feature)) continue;
      lone_levels_[feature] =
          find_lone_levels(table_.columns()[feature], targets_, copies_.originals(feature));
    }
  } catch (const ReadPastEnd& error) {
    refuse_read(criterion, error);
  }

  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;

  [[nodiscard]] const ModelPlan& plan() const { return plan_; }
  [[nodiscard]] const RowCopies& copies() const { return copies_; }
  /// Of an unordered feature of many levels.
  [[nodiscard]] const std::vector<bool>& lone_levels(std::size_t feature) const {
    return lone_levels_.at(feature);
  }
  [[nodiscard]] const Targets& targets() const { return targets_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const TreeOptions& options() const { return *options_; }
  [[nodiscard]] const SplitSettings& settings() const { return settings_; }
  [[nodiscard]] const RankedTable& table() const { return table_; }
  [[nodiscard]] Job& job() const { return *settings_.job; }
  [[nodiscard]] SplitterKind splitter_kind() const { return splitter_kind_; }
  [[nodiscard]] bool uses_splitter() const { return uses_splitter_; }

  /// Null unless the criterion is additive.
  [[nodiscard]] const RowStatistics* statistics() const {
    return statistics_ ? &*statistics_ : nullptr;
  }

  /// The same, or others by which a faster kernel finds the same splits.
  [[nodiscard]] const RowStatistics* search_statistics() const {
    return quadratic_statistics_ ? &*quadratic_statistics_ : statistics();
  }

  [[nodiscard]] std::unique_ptr<Search> make_search(const TreeContext& context) const {
    return make_search_(context);
  }
  /// Whether a node may have too few rows for the criterion, which had no say in that.
  [[nodiscard]] bool has_unchosen_nodes() const {
    return plan_.is_honest || plan_.leaves == LeafContents::kMeans ||
           (statistics_ && statistics_->traits().formula == Formula::kInfluence);
  }

  [[nodiscard]] Summarizer make_summarizer() const {
    return {*settings_.criterion, statistics(), shape_.n_values};
  }

  /// A rough cost of growing a tree from `n_rows`, to decide whether threads pay.
  [[nodiscard]] double nanoseconds_for(std::size_t n_rows) const {
    const auto rows = static_cast<double>(n_rows);
    const double levels = std::min(std::log2(rows + 1), static_cast<double>(options_->max_depth));
    return rows * levels * static_cast<double>(settings_.max_features + 4);
  }

 private:
  static Targets checked(Targets targets, std::size_t n_rows, const Criterion& criterion,
                         ModelKind kind) {
    check_targets(targets, n_rows);
    if (criterion.task() == Task::kClassification && !targets.has_classes()) {
      targets.n_classes = count_classes(targets);
    }
    if (criterion.task() == Task::kRegression && targets.has_classes()) {
      refuse(criterion.name(), " is a criterion for regression, but y holds classes");
    }
    require(!targets.has_classes() || std::ranges::max(targets.n_classes) <= kMostClasses,
            "y can have at most ", kMostClasses, " classes");
    criterion.check(targets);
    if (kind != ModelKind::kBaggedForest) criterion.check_weights_as_counts(targets);
    return targets;
  }

  [[nodiscard]] Shape checked_shape(std::size_t n_features, const Criterion& criterion,
                                    const TreeOptions& options) const {
    Shape shape{n_features, criterion.n_values(targets_), targets_.n_classes};
    if (shape.n_values == 0 || (shape.is_classifier() && shape.n_values != targets_.n_slots())) {
      refuse(criterion.name(), ".", criterion.method_behind(Answer::kValue), " gives ",
             shape.n_values, " numbers for a node, but ", targets_.n_slots(), " are needed",
             advice_on_task(criterion, targets_.n_slots()));
    }
    if (const std::size_t n_names = criterion.output_names().size();
        n_names > 0 && (shape.is_classifier() || n_names != shape.n_values)) {
      refuse(criterion.name(), ".output_names has ", n_names, " names, but needs ",
             shape.is_classifier() ? 0 : shape.n_values,
             ": one for each number that a regressor predicts");
    }
    check_options(options, shape);
    if (plan_.leaves == LeafContents::kMeans) check_for_pooling(criterion, options, shape);
    return shape;
  }

  [[nodiscard]] SplitSettings settings_for(ModelKind kind, const Criterion& criterion,
                                           Job& job) const {
    std::size_t max_features = std::min(options_->max_features, shape_.n_features);
    if (max_features == 0) {
      const bool takes_root = kind != ModelKind::kSingleTree && shape_.is_classifier();
      const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(shape_.n_features)));
      max_features = takes_root ? root : shape_.n_features;
    }
    std::span<const int> directions = options_->monotonic_cst;
    if (std::ranges::all_of(directions, std::logical_not{})) directions = {};
    return {.criterion = &criterion,
            .targets = &targets_,
            .job = &job,
            .n_values = shape_.n_values,
            .max_features = max_features,
            .min_samples_leaf = std::min(options_->min_samples_leaf, kMostItems),
            .min_child_fraction = options_->min_child_fraction,
            .monotonic_cst = directions,
            .orders_levels_by_node = kind == ModelKind::kSingleTree && !options_->n_levels.empty()};
  }

  [[nodiscard]] std::optional<RowStatistics> statistics_of(const Criterion& criterion) const {
    const auto* additive = dynamic_cast<const BlockCriterion*>(&criterion);
    return additive == nullptr ? std::nullopt : std::optional<RowStatistics>({*additive, targets_});
  }

  /// They rank one node's splits, but give no values. Only influences give the criterion's gains.
  [[nodiscard]] std::optional<RowStatistics> find_quadratic_statistics() const {
    if (!statistics_) return std::nullopt;
    const AdditiveTraits& traits = statistics_->traits();
    const bool needs_totals = uses_splitter_ || !settings_.monotonic_cst.empty();
    require(!traits.is_balanced() || (!needs_totals && traits.balanced < statistics_->size()),
            settings_.criterion->name(), " balances a statistic, which it must have, and which ",
            "rules out monotonic_cst and a splitter of your own");
    if (needs_totals) return std::nullopt;
    if (traits.formula == Formula::kInfluence) return statistics_->influences(shape_.n_values);
    if (options_->min_impurity_decrease > 0 || options_->max_leaf_nodes != kNoLimit)
      return std::nullopt;
    const std::vector<double> factors = QuadraticForm::factors_of(*statistics_, targets_);
    if (factors.empty()) return std::nullopt;
    return statistics_->scaled(factors, targets_.n_rows());
  }

  /// Only the best search compares ranks. To the others they are a smaller copy of a wide table,
  /// which pays if each value is read many times.
  [[nodiscard]] TableUse table_use(std::size_t n_trees) const {
    constexpr std::size_t kMostFeaturesOfNarrowTable = 32;
    const std::size_t n_tried = settings_.max_features;
    if (splitter_kind_ == SplitterKind::kBest) return {Ranked::kAll, n_tried};
    const bool is_read_often = !uses_splitter_ && 2 * n_trees * n_tried >= shape_.n_features;
    const bool is_wide =
        shape_.n_features > kMostFeaturesOfNarrowTable && n_tried < shape_.n_features;
    return {is_read_often && is_wide ? Ranked::kFewValued : Ranked::kNone, n_tried,
            is_read_often && n_trees > 1};
  }

  ModelPlan plan_;
  Targets targets_;
  Shape shape_;
  const TreeOptions* options_;
  SplitSettings settings_;
  SplitterKind splitter_kind_;
  bool uses_splitter_;
  std::optional<RowStatistics> statistics_;
  std::optional<RowStatistics> quadratic_statistics_;
  SearchPlan::Maker make_search_;
  RankedTable table_;
  RowCopies copies_;
  std::map<std::size_t, std::vector<bool>> lone_levels_;
};

}  // namespace hornbeam::detail
