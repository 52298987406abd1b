// An extra tree's split of one node: two bins for each feature, either side of a random threshold.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/search/histogram_cuts.hpp"
#include "hornbeam/detail/search/sparse_bins.hpp"
#include "hornbeam/detail/splitters/random_threshold.hpp"

namespace hornbeam::detail {

class RandomByHistograms {
 public:
  RandomByHistograms(const TreeContext& context, FeatureDraw& features)
      : context_(&context), features_(&features), cuts_(context, features, /*most_left_bins=*/1) {}

  Cut search(HistogramKernel& kernel, const OpenNode& node) {
    kernel_ = &kernel;
    key_ = node.key;
    rows_ = context_->rows(node);
    thresholds_.clear();
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a general kernel is never in doubt.
    Cut cut = *cuts_.search(kernel, node, false, [&](std::span<const std::uint32_t> drawn) {
      const std::size_t n_before = thresholds_.size();
      for (const std::uint32_t feature : drawn) {
        features_->note(feature, sample().is_sparse() ? try_sparse(feature) : try_dense(feature));
        context_->settings->checkpoint_if_large(node.size);
      }
      offer_waiting();
      return thresholds_.size() > n_before;
    });
    if (cut.gain > -kInfinity) cut.threshold = thresholds_[cuts_.winning_trial()];
    return cut;
  }

 private:
  static constexpr std::uint32_t kBins = 3;  ///< Up to the threshold, above it, and missing.

  [[nodiscard]] const Sample& sample() const { return *context_->sample; }

  static std::uint32_t bin_of(double value, double threshold) {
    return (value > threshold ? 1 : 0) + (std::isnan(value) ? 2 : 0);
  }

  /// Draws a threshold for values that vary.
  bool draw(std::span<const double> values, std::uint32_t feature) {
    const ValueRange range = vectorized([values]<class Isa>(Isa) { return range_of<Isa>(values); });
    if (!range.varies()) return false;
    thresholds_.push_back(range.has_two_values() ? draw_threshold(values, range, key_, feature)
                                                 : kInfinity);
    trials_[n_waiting_] = cuts_.add_trial(feature);
    return true;
  }

  bool try_dense(std::uint32_t feature) {
    const std::span<double> values(values_.take(rows_.size() + kMostLanes), rows_.size());
    sample().gather_values(rows_, feature, values.data());
    if (!draw(values, feature)) return false;
    std::uint32_t* bins = bins_[n_waiting_].take(values.size() + kMostLanes);
    vectorized([values, bins, threshold = thresholds_.back(),
                first = static_cast<std::uint32_t>(kBins * n_waiting_)] {
      for (std::size_t i = 0; i < values.size(); ++i)
        bins[i] = first + bin_of(values[i], threshold);
    });
    sources_.by_position[n_waiting_] = bins;
    if (++n_waiting_ == BinSources::kMost) offer_waiting();
    return true;
  }

  void offer_waiting() {
    if (n_waiting_ == 0) return;
    kernel_->reserve_bins(kBins * n_waiting_);
    kernel_->clear_bins(0, kBins * n_waiting_);
    sources_.size = n_waiting_;
    kernel_->add_rows(sources_);
    for (std::size_t i = 0; i < n_waiting_; ++i)
      cuts_.offer({static_cast<std::uint32_t>(kBins * i), kBins - 1}, trials_[i], std::identity{});
    n_waiting_ = 0;
  }

  bool try_sparse(std::uint32_t feature) {
    double* values = values_.take(rows_.size() + kMostLanes);
    SortKey* keys = keys_.take(rows_.size());
    std::size_t n_stored = 0;
    sample().for_each_stored(rows_, feature, [&](std::size_t position, Rank, double value) {
      values[n_stored] = value;
      keys[n_stored++] = position;
    });
    values[n_stored] = 0;
    if (n_stored == 0 || !draw({values, std::min(n_stored + 1, rows_.size())}, feature))
      return false;
    const double threshold = thresholds_.back();
    for (std::size_t i = 0; i < n_stored; ++i)
      keys[i] = make_key(bin_of(values[i], threshold), keys[i]);
    const Histogram bins{0, kBins - 1};
    sparse_.fill(*kernel_, bins, {keys, n_stored}, rows_.size(), bin_of(0, threshold));
    cuts_.offer(bins, trials_[0], std::identity{});
    return true;
  }

  const TreeContext* context_;
  FeatureDraw* features_;
  HistogramCuts cuts_;
  SparseBins sparse_;

  HistogramKernel* kernel_ = nullptr;
  std::uint64_t key_ = 0;
  Rows rows_;
  std::vector<double> thresholds_;  ///< By trial.
  Scratch<double> values_;
  Scratch<SortKey> keys_;

  // Of the features that wait for one pass over the rows.
  std::size_t n_waiting_ = 0;
  std::array<CandidateId, BinSources::kMost> trials_{};
  BinSources sources_;
  std::array<Scratch<std::uint32_t>, BinSources::kMost> bins_;
};

}  // namespace hornbeam::detail
