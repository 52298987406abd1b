// Chooses the kernel for each tree, and the search for each node.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>

#include "hornbeam/detail/kernels/class_count_bins.hpp"
#include "hornbeam/detail/kernels/class_count_lanes.hpp"
#include "hornbeam/detail/kernels/class_count_sums.hpp"
#include "hornbeam/detail/kernels/class_weights_kernel.hpp"
#include "hornbeam/detail/kernels/fixed_point_bins.hpp"
#include "hornbeam/detail/kernels/squared_error_lanes.hpp"
#include "hornbeam/detail/kernels/sums_kernel.hpp"
#include "hornbeam/detail/search/best_by_histograms.hpp"
#include "hornbeam/detail/search/best_by_lanes.hpp"
#include "hornbeam/detail/search/pair_search.hpp"
#include "hornbeam/detail/search/random_by_histograms.hpp"
#include "hornbeam/detail/search/random_by_lanes.hpp"

namespace hornbeam::detail {

/// For each kind of criterion: the kernel that serves any tree, and two narrow ones for trees whose
/// weights are counts.
template <class Kind>
struct KernelsOf;

template <>
struct KernelsOf<BlockCriterion> {
  using General = SumsKernel;
  using NarrowBins = FixedPointBins;
  using NarrowLanes = SquaredErrorLanes;
  using NarrowSums = SquaredErrorSums;

  static bool suit_lanes(const TreeContext& context) {
    return context.statistics->traits().is_quadratic && context.statistics->size() == 1 &&
           !context.is_constrained();
  }

  static bool suit_pairs(const TreeContext& context) {
    return suit_lanes(context) && !context.statistics->traits().relabels;
  }

  /// A difference too small to square gains nothing.
  static auto differ(const TreeContext& context) {
    return [statistics = context.statistics->data()](const Rows& pair) {
      const double difference = statistics[pair.indices()[0]] - statistics[pair.indices()[1]];
      return difference * difference > 0;
    };
  }

  /// A sparse table's cuts tie too often for a filter to pay.
  static bool suit_bins(const TreeContext& context) {
    return suit_lanes(context) && !context.sample->is_sparse();
  }
};

template <>
struct KernelsOf<SlotCriterion> {
  using General = ClassWeightsKernel;
  using NarrowBins = ClassCountBins;
  using NarrowLanes = ClassCountLanes;
  using NarrowSums = ClassCountSums;

  static bool suit_bins(const TreeContext& context) {
    return context.settings->targets->n_outputs == 1;
  }
  static bool suit_lanes(const TreeContext& context) {
    return suit_bins(context) && !context.is_monotonic() &&
           payload_bits_of(context.sample->table()) > kCountBits;
  }

  static bool suit_pairs(const TreeContext& context) {
    return suit_bins(context) && !context.is_constrained() &&
           dynamic_cast<const SlotCriterion&>(context.criterion()).traits().is_convex;
  }

  static auto differ(const TreeContext& context) {
    return [sample = context.sample](const Rows& pair) {
      return class_of(sample->tags(pair)[0] ^ sample->tags(pair)[1]) != 0;
    };
  }
};

/// Tries every threshold.
template <class Kind>
class BestSearch final : public Search {
 public:
  BestSearch(const TreeContext& context, ForcedPath forced)
      : context_(&context),
        forced_(forced),
        general_(context),
        narrow_bins_(context),
        narrow_lanes_(context),
        by_lanes_(context, features_),
        pairs_(context, features_),
        by_histograms_(context, features_, forced.scan) {}

  void start_tree() override {
    const SplitSettings& settings = *context_->settings;
    const Sample& sample = *context_->sample;
    features_.start_tree(sample, settings.max_features, settings.orders_levels_by_node);
    const bool has_counts = sample.has_counts() && !forced_.general_kernel;
    has_narrow_bins_ = has_counts && Kernels::suit_bins(*context_);
    has_pairs_ = has_counts && context_->least_gain == 0 && Kernels::suit_pairs(*context_);
    lanes_ = &general_;
    if (has_counts && Kernels::suit_lanes(*context_)) lanes_ = &narrow_lanes_;
  }

  [[nodiscard]] std::size_t most_batched_rows() const override {
    constexpr std::size_t kMostKeys = std::size_t{1} << 20;  // Of one node's lanes.
    if (forced_.scan != Scan::kFastest || context_->sample->is_sparse()) return 0;
    return std::min({lanes_->most_rows(), kMostKeys / features_.n_wanted(),
                     std::size_t{1} << payload_bits_of(context_->sample->table())});
  }

  [[nodiscard]] std::size_t best_batch_size() const override {
    return context_->counts_rows() ? 1 : 2 * kGroupLanes / features_.n_wanted();
  }

  Cut search(const OpenNode& node) override {
    if (node.size <= most_batched_rows()) {
      if (const std::optional<Cut> cut = by_lanes_.search(*lanes_, node)) return *cut;
    }
    std::optional<Cut> cut =
        has_narrow_bins_ ? by_histograms_.search(narrow_bins_, node) : std::nullopt;
    if constexpr (std::same_as<Kind, BlockCriterion>) {
      if (cut && cut->gain > 0) {
        const FixedPointBins::RankCut own{cut->feature, cut->last_left, cut->missing_left};
        if (context_->compares_gains) cut->gain = narrow_bins_.exact_gain(node, own);
        if (context_->is_balanced() && !narrow_bins_.keeps_balance(node, own)) cut.reset();
      }
    }
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a general kernel is never in doubt.
    return cut ? *cut : by_histograms_.search(general_, node).value();
  }

  void split_batch(std::span<const OpenNode> nodes, BatchResult& result) override {
    if (has_pairs_ && nodes[0].size == 2)
      return pairs_.split<false>(nodes, result, Kernels::differ(*context_));
    by_lanes_.split(*lanes_, nodes, result);
  }

 private:
  using Kernels = KernelsOf<Kind>;

  const TreeContext* context_;
  ForcedPath forced_;
  typename Kernels::General general_;
  typename Kernels::NarrowBins narrow_bins_;
  typename Kernels::NarrowLanes narrow_lanes_;
  bool has_narrow_bins_ = false;
  LaneKernel* lanes_ = nullptr;
  FeatureDraw features_;
  BestByLanes by_lanes_;
  PairSearch pairs_;
  bool has_pairs_ = false;
  BestByHistograms by_histograms_;
};

/// Tries one random threshold for each feature.
template <class Kind>
class RandomSearch final : public Search {
 public:
  RandomSearch(const TreeContext& context, ForcedPath forced)
      : context_(&context),
        forced_(forced),
        general_(context),
        narrow_(context),
        by_histograms_(context, features_),
        by_lanes_(context, features_),
        pairs_(context, features_) {}

  void start_tree() override {
    features_.start_tree(*context_->sample, context_->settings->max_features,
                         context_->settings->orders_levels_by_node);
    is_narrow_ = context_->sample->has_counts() && !forced_.general_kernel &&
                 KernelsOf<Kind>::suit_lanes(*context_) && !context_->is_balanced();
    has_pairs_ = is_narrow_ && context_->least_gain == 0 && KernelsOf<Kind>::suit_pairs(*context_);
  }

  [[nodiscard]] std::size_t most_batched_rows() const override {
    constexpr std::size_t kMostRows = 128;
    if (forced_.scan != Scan::kFastest || context_->sample->is_sparse()) return 0;
    const bool ranks_fit_floats = context_->sample->table().largest_rank() < 1U << 23;
    // A feature may have two lanes. The limit on those also bounds the memory for their totals.
    const std::size_t n_numbers = 2 * features_.n_wanted() * (1 + context_->n_sums());
    return ranks_fit_floats && n_numbers < NodeLanes::kSizeLimit ? kMostRows : 0;
  }
  [[nodiscard]] bool batches_all() const override { return true; }

  Cut search(const OpenNode& node) override {
    return by_histograms_.search(general_.kernel(), node);
  }

  void split_batch(std::span<const OpenNode> nodes, BatchResult& result) override {
    if (has_pairs_ && nodes[0].size == 2)
      return pairs_.split<true>(nodes, result, KernelsOf<Kind>::differ(*context_));
    if (is_narrow_) {
      by_lanes_.split(narrow_, nodes, result);
    } else {
      by_lanes_.split(general_, nodes, result);
    }
  }

 private:
  const TreeContext* context_;
  ForcedPath forced_;
  DenseSums<typename KernelsOf<Kind>::General> general_;
  typename KernelsOf<Kind>::NarrowSums narrow_;
  bool is_narrow_ = false;
  FeatureDraw features_;
  RandomByHistograms by_histograms_;
  RandomByLanes by_lanes_;
  PairSearch pairs_;
  bool has_pairs_ = false;
};

/// Not inline, so that `extern template` spares its users from compiling the search.
template <class S>
std::unique_ptr<Search> make_search(const TreeContext& context, ForcedPath forced) {
  return std::make_unique<S>(context, forced);
}

#ifdef HORNBEAM_PRECOMPILED
extern template std::unique_ptr<Search> make_search<BestSearch<BlockCriterion>>(const TreeContext&,
                                                                                ForcedPath);
extern template std::unique_ptr<Search> make_search<BestSearch<SlotCriterion>>(const TreeContext&,
                                                                               ForcedPath);
extern template std::unique_ptr<Search> make_search<RandomSearch<BlockCriterion>>(
    const TreeContext&, ForcedPath);
extern template std::unique_ptr<Search> make_search<RandomSearch<SlotCriterion>>(const TreeContext&,
                                                                                 ForcedPath);
#endif

}  // namespace hornbeam::detail
