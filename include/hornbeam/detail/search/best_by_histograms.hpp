// The best split of a large node: fills a histogram for each feature, and refines the coarse ones.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/search/bin_choice.hpp"
#include "hornbeam/detail/search/sparse_bins.hpp"
#include "hornbeam/detail/splitters/row_scan.hpp"

namespace hornbeam::detail {

class BestByHistograms {
 public:
  BestByHistograms(const TreeContext& context, FeatureDraw& features, Scan scan)
      : context_(&context), features_(&features), scan_(scan), cuts_(context, features) {}

  /// As `HistogramCuts::search`.
  std::optional<Cut> search(HistogramKernel& kernel, const OpenNode& node) {
    kernel_ = &kernel;
    rows_ = context_->rows(node);
    has_row_scan_ = false;
    return cuts_.search(kernel, node, true, [&](std::span<const std::uint32_t> drawn) {
      choice_ = {*context_, kernel, rows_, scan_};
      bool any_varied = false;
      if (sample().is_sparse()) {
        for (const std::uint32_t feature : drawn) {
          any_varied |=
              features_->note(feature, sparse_.offer_all(kernel, cuts_, sample(), rows_, feature));
        }
        return any_varied;
      }
      too_coarse_.clear();
      for (const std::uint32_t feature : drawn) {
        Trial& trial = trials_.emplace_back();
        trial.binning = {.feature = feature, .trial = cuts_.add_trial(feature)};
        trial.use = choice_.take_from_table(trial.binning);
        if (trial.use == BinUse::kExact) trial.bytes = sample().codes(rows_, feature);
        if (trial.use == BinUse::kBounded) trial.bytes = sample().column(feature).bin_codes();
        if (is_full()) any_varied |= run_trials();
      }
      any_varied |= run_trials();
      for (const Binning& binning : too_coarse_) {
        trials_.push_back({{.feature = binning.feature, .trial = binning.trial}});
        if (is_full()) run_trials();
      }
      run_trials();
      return any_varied;
    });
  }

 private:
  struct Trial {
    Binning binning;
    BinUse use = BinUse::kNone;
    CodeView bytes{};  ///< Its bins, if they are the table's own.
    bool is_filled = false;
    double top_bound = kInfinity;

    [[nodiscard]] bool has_bins() const { return use >= BinUse::kExact; }
  };

  [[nodiscard]] const Sample& sample() const { return *context_->sample; }

  /// The trials' ranks and bins are to stay in the cache, or else within the usual lists.
  [[nodiscard]] bool is_full() const {
    constexpr std::size_t kMostNumbers = 1 << 16;
    constexpr std::size_t kMostRanks = 1 << 20;
    const std::size_t n_ranks = n_gathered() * rows_.size();
    if (trials_.size() < BinSources::kMost)
      return n_ranks + (2 * rows_.size()) >
             std::max(kMostRanks, RowLists::kUsual * sample().rows().size());
    return trials_.size() == 32 ||
           std::max(n_ranks, trials_.size() * 256 * choice_.bin_width()) >= kMostNumbers;
  }

  [[nodiscard]] std::size_t n_gathered() const {
    return static_cast<std::size_t>(std::ranges::count(trials_, BinUse::kNone, &Trial::use));
  }

  /// Offers the cuts of the waiting trials, and returns whether any of their features varies.
  bool run_trials() {
    if (trials_.empty()) return false;
    auto n_bins = static_cast<std::uint32_t>(trials_.size() - n_gathered()) * BinSources::kSpacing;
    gather_ranks();
    bool any_varied = false;
    std::size_t most_fine_bins = 0;
    for (Trial& trial : trials_) {
      Binning& binning = trial.binning;
      if (binning.of_position != nullptr) {
        trial.use = choice_.fit_to_ranks(binning, n_bins);
      } else if (!sample().varies(rows_, binning.feature)) {
        trial.use = BinUse::kNone;
      }
      any_varied |= features_->note(binning.feature, trial.use != BinUse::kNone);
      if (trial.use == BinUse::kByRows) scan_rows(binning);
      if (trial.use > BinUse::kExact)
        most_fine_bins = std::max(most_fine_bins, Refiner::most_bins(binning, rows_.size()));
    }
    kernel_->reserve_bins(n_bins + most_fine_bins);
    fill_bins();
    double* bounds = bounds_.take(n_bins + kMostLanes);
    for (Trial& trial : trials_) offer_edges(trial, bounds + trial.binning.bins.first);
    refine_all(bounds, n_bins);
    trials_.clear();
    return any_varied;
  }

  /// The feature with the highest bound goes first, and raises the floor for the others.
  void refine_all(const double* bounds, std::uint32_t first_free) {
    while (true) {
      Trial& trial = *std::ranges::max_element(trials_, {}, &Trial::top_bound);
      if (trial.top_bound == -kInfinity) return;
      const double floor = trial.use == BinUse::kBounded ? cuts_.floor() : -kInfinity;
      if (std::exchange(trial.top_bound, -kInfinity) < floor) continue;
      if (!refiner_.refine(*kernel_, cuts_, sample(), rows_, trial.binning,
                           bounds + trial.binning.bins.first, floor, first_free, positions_))
        too_coarse_.push_back(trial.binning);
      context_->settings->checkpoint_if_large(rows_.size());
    }
  }

  /// Goes through the rows in parts, so that each is fetched once for all features.
  void gather_ranks() {
    constexpr std::size_t kRowsAtOnce = 128;
    constexpr std::size_t kMostRowsCached = 4096;
    const std::size_t pitch = RowLists::pitch(rows_.size());
    positions_ = context_->lists->take(rows_.size(), 1 + n_gathered());
    if (n_gathered() == 0) return;
    Rank* next = positions_ + pitch;
    for (Trial& trial : trials_) {
      if (trial.use == BinUse::kNone) trial.binning.of_position = std::exchange(next, next + pitch);
    }
    for (std::size_t first = 0; first < rows_.size(); first += kRowsAtOnce) {
      const auto some = rows_.indices().subspan(first, std::min(kRowsAtOnce, rows_.size() - first));
      for (const Trial& trial : trials_) {
        const Binning& binning = trial.binning;
        if (trial.use != BinUse::kNone) continue;
        const CodeView codes = sample().codes(rows_, binning.feature);
        if (rows_.size() >= kMostRowsCached && first + (2 * kRowsAtOnce) <= rows_.size()) {
          codes.gather_and_fetch(some, binning.of_position + first);
        } else {
          codes.gather(some, binning.of_position + first);
        }
      }
    }
  }

  void scan_rows(const Binning& binning) {
    if (!std::exchange(has_row_scan_, true)) {
      row_scan_.start_node(*context_->settings, sample(), rows_, context_->min_weight_leaf, {},
                           kernel_->order_scorer());
    }
    row_scan_.scan(binning.feature, binning.trial, cuts_.selector(), cuts_.tied_from());
    context_->settings->checkpoint_if_large(rows_.size());
  }

  /// Features that are read alike share a pass over the rows.
  void fill_bins() {
    std::uint32_t next_bin = 0;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      if (!trials_[i].has_bins() || trials_[i].is_filled) continue;
      waiting_.clear();
      for (Trial& trial : std::span(trials_).subspan(i)) {
        if (trial.has_bins() && trial.bytes.stride == trials_[i].bytes.stride)
          waiting_.push_back(&trial);
      }
      // Passes of even size: a single source cannot hide the wait for its own last addition.
      std::span<Trial*> rest = waiting_;
      for (std::size_t n_passes = (rest.size() + BinSources::kMost - 1) / BinSources::kMost;
           n_passes > 0; --n_passes) {
        const std::size_t size = rest.size() / n_passes;
        add_rows(rest.first(size), next_bin);
        rest = rest.subspan(size);
      }
    }
  }

  void add_rows(std::span<Trial*> trials, std::uint32_t& next_bin) {
    BinSources sources{.stride = trials[0]->bytes.stride};
    if (sources.stride > 0) sources.first_bin = next_bin;
    for (Trial* trial : trials) {
      Histogram& bins = trial->binning.bins;
      if (sources.stride > 0) bins.first = std::exchange(next_bin, next_bin + BinSources::kSpacing);
      kernel_->clear_bins(bins.first, bins.missing() + 1);
      sources.by_row[sources.size] = reinterpret_cast<const std::uint8_t*>(trial->bytes.bytes);
      sources.by_position[sources.size++] = trial->binning.of_position;
      trial->is_filled = true;
    }
    kernel_->add_rows(sources);
    context_->settings->checkpoint_if_large(rows_.size());
  }

  void offer_edges(Trial& trial, double* bounds) {
    const Binning& binning = trial.binning;
    const auto last_rank_of = [binning](std::uint32_t bin) { return binning.last_rank_of(bin); };
    const std::span<double> own(bounds, binning.bins.size);
    if (trial.use == BinUse::kSorted) {
      std::ranges::fill(own, kInfinity);
      return;
    }
    trial.top_bound = -kInfinity;
    if (!trial.has_bins()) return;
    const bool is_bounded = trial.use == BinUse::kBounded && binning.shift > 0;
    if (is_bounded) std::fill_n(bounds, SideBlock::padded(own.size()), -kInfinity);
    cuts_.offer(binning.bins, binning.trial, last_rank_of, is_bounded ? bounds : nullptr);
    if (is_bounded) trial.top_bound = largest_of(own);
  }

  static double largest_of(std::span<const double> numbers) {
    return vectorized([numbers]<class Isa>(Isa) {
      Doubles<Isa> largest = Doubles<Isa>{} - kInfinity;
      for_each_lanes<double, Isa>(numbers.size(), [&](std::size_t first, const auto& index) {
        Doubles<Isa> some;
        load_lanes(some, &numbers[first]);
        some = index < static_cast<double>(numbers.size()) ? some : largest;
        largest = some > largest ? some : largest;
      });
      return largest_lane(largest);
    });
  }

  const TreeContext* context_;
  FeatureDraw* features_;
  Scan scan_;
  HistogramCuts cuts_;
  Refiner refiner_;
  SparseBins sparse_;
  RowScan row_scan_;

  HistogramKernel* kernel_ = nullptr;
  Rows rows_;
  bool has_row_scan_ = false;
  BinChoice choice_;
  std::vector<Trial> trials_;
  std::vector<Binning> too_coarse_;  ///< The table's bins that bounded too little.
  std::vector<Trial*> waiting_;
  std::uint32_t* positions_ = nullptr;  ///< Room for the refiner.
  Scratch<double> bounds_;
};

}  // namespace hornbeam::detail
