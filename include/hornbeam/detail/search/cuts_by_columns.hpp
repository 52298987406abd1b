// An extra tree's cuts for any features of a dense table.
//
// Each trial of a feature gets a copy of its node's values. A step is taken for all trials before
// the next, so that none waits for its own last result.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "hornbeam/detail/search/feature_copies.hpp"
#include "hornbeam/detail/search/random_cuts.hpp"
#include "hornbeam/detail/splitters/feature_draw.hpp"

namespace hornbeam::detail {

/// A column that lists its values is read as ranks, which spares a look at the list for each row.
template <class T>
class CutsByColumns {
 public:
  CutsByColumns(const TreeContext& context, FeatureDraw& draw)
      : settings_(context.settings), sample_(context.sample), draw_(&draw) {
    for (std::size_t feature = 0; feature < sample_->n_features(); ++feature)
      has_lists_ |= sample_->column(feature).values != nullptr;
  }

  /// Adds the cuts of some of a batch's nodes.
  void add(std::span<const OpenNode> nodes, std::span<const std::uint32_t> open, RandomCuts& cuts) {
    if (open.empty()) return;
    nodes_ = nodes;
    cuts_ = &cuts;
    // The copies are to stay in the cache, or else to be a small part of the table.
    const std::size_t most = std::max((std::size_t{1} << 16) / cuts.pitch,
                                      std::min<std::size_t>((sample_->n_features() + 3) / 4, 8));
    capacity_ = std::min(most, open.size() * draw_->n_wanted());
    values_.take(capacity_ * cuts.pitch);
    draws_.reserve(capacity_);
    for (auto* by_trial : {&features_, &priorities_, &has_missing_})
      by_trial->take(capacity_ + kMostLanes);
    thresholds_.take(capacity_ + kMostLanes);
    ranks_.take(capacity_);
    runs_.take(capacity_);
    for (const std::uint32_t i : open) {
      const std::span<std::uint32_t> features = draw_->draw_wanted(Random(nodes[i].key));
      add_trials(i, nodes.size() == 1 ? draw_->skip_constants(rows_of(i), features) : features);
    }
    flush();
    for (const std::uint32_t i : open) {
      if (cuts.of_node[i].size > 0) continue;
      draw_->draw_more(Random(nodes[i].key), [&](std::uint32_t feature) {
        const bool varies = sample_->varies(rows_of(i), feature);
        if (varies) add_trials(i, {&feature, 1});
        return varies;
      });
    }
    flush();
  }

 private:
  /// Some trials of one node.
  struct Run {
    std::uint32_t node;
    std::uint32_t first;
    std::uint32_t end;
  };

  [[nodiscard]] Rows rows_of(std::size_t node) const {
    return sample_->rows(nodes_[node].begin, nodes_[node].size);
  }
  [[nodiscard]] std::span<T> values_of(std::size_t trial) const {
    return {&values_[trial * cuts_->pitch], nodes_[0].size};
  }
  [[nodiscard]] const double* list_of(std::size_t trial) const {
    return has_lists_ ? sample_->column(features_[trial]).values : nullptr;
  }

  void add_trials(std::uint32_t node, std::span<const std::uint32_t> features) {
    while (!features.empty()) {
      if (n_trials_ == capacity_) flush();
      const std::size_t size = std::min(features.size(), capacity_ - n_trials_);
      runs_[n_runs_++] = {node, n_trials_, n_trials_ + static_cast<std::uint32_t>(size)};
      for (const std::uint32_t feature : features.first(size)) features_[n_trials_++] = feature;
      features = features.subspan(size);
    }
  }

  [[gnu::noinline]] void flush() {
    if (n_runs_ == 0) return;
    const std::span runs(runs_.data(), std::exchange(n_runs_, 0));
    const std::size_t n_trials = std::exchange(n_trials_, 0);
    vectorized([=, this] {
      for (const Run& run : runs) gather(run);
    });
    vectorized([=, this]<class Isa>(Isa isa) {
      for (const Run& run : runs)
        draws_.template hash<Isa>(&features_[run.first], &priorities_[run.first], run.first,
                                  run.end - run.first, nodes_[run.node].key);
      for (std::size_t trial = 0; trial < n_trials; ++trial) find_extremes<Isa>(trial);
      draws_.place(isa, n_trials, thresholds_.data());
      for (std::size_t trial = 0; has_lists_ && trial < n_trials; ++trial) limit_by_rank(trial);
    });
    vectorized([=, this] {
      for (const Run& run : runs) add_cuts(run);
    });
    settings_->checkpoint_if_large(nodes_[0].size);
  }

  /// Goes through the rows in parts, so that each is fetched once for all features.
  void gather(const Run& run) const {
    constexpr std::size_t kRowsAtOnce = 256;
    const Rows node = rows_of(run.node);
    for (std::size_t first = 0; first < node.size(); first += kRowsAtOnce) {
      const auto rows = node.indices().subspan(first, std::min(kRowsAtOnce, node.size() - first));
      for (std::size_t trial = run.first; trial < run.end; trial += 5) {
        with_one_of<1, 2, 3, 4, 5>(std::min<std::size_t>(run.end - trial, 5), [&](auto size) {
          copy_features<size>(*sample_, node, rows, &features_[trial], &values_of(trial)[first],
                              cuts_->pitch);
        });
      }
    }
  }

  template <class Isa>
  HORNBEAM_FLATTEN void find_extremes(std::size_t trial) const {
    const double* list = list_of(trial);
    if (list != nullptr) decode_ranks<Isa>(sample_->column(features_[trial]), values_of(trial));
    const ValueRange range = range_of<Isa, T>(values_of(trial));
    draws_.lowest[trial] = static_cast<T>(range.lowest);
    draws_.highest[trial] = static_cast<T>(range.highest);
    has_missing_[trial] = range.has_missing;
    if (list == nullptr) return;
    if (!(range.lowest <= range.highest)) return;
    ranks_[trial] = {static_cast<Rank>(static_cast<std::int32_t>(range.lowest)),
                     static_cast<Rank>(static_cast<std::int32_t>(range.highest))};
    draws_.lowest[trial] = static_cast<T>(list[ranks_[trial][0]]);
    draws_.highest[trial] = static_cast<T>(list[ranks_[trial][1]]);
  }

  /// Makes a listed column's limit the last rank that is not above its threshold.
  HORNBEAM_FLATTEN void limit_by_rank(std::size_t trial) const {
    const double* list = list_of(trial);
    const double threshold = thresholds_[trial];
    if (list == nullptr || std::isnan(threshold)) return;
    const auto [low, high] = ranks_[trial];
    // Evenly spaced values need no search.
    const double* last = list + low + ((std::int64_t{draws_.shares[trial]} * (high - low)) >> 31);
    if (!((last[0] <= threshold) & (threshold < last[1])))
      last = std::upper_bound(list + low, list + high, threshold) - 1;
    draws_.limits[trial] = static_cast<T>(last - list);
  }

  HORNBEAM_FLATTEN void add_cuts(const Run& run) const {
    RandomCuts::OfNode& node = cuts_->of_node[run.node];
    cuts_->order[cuts_->n_ordered] = run.node;
    const bool is_new = node.size == 0;
    node.first_lane = cuts_->size - node.size;
    for (std::size_t trial = run.first; trial < run.end; ++trial) {
      const T width = draws_.highest[trial] - draws_.lowest[trial];
      const std::uint32_t n_before = node.size;
      if ((has_missing_[trial] != 0) | !(width < kInfinity)) [[unlikely]] {
        add_unusual_cuts(run.node, trial);
      } else {
        // A feature that is constant is written too, which spares a branch, and then overwritten.
        write_cut(node, trial, thresholds_[trial], draws_.limits[trial], MissingSide::kHeavier);
        node.size += width > 0 ? 1 : 0;
      }
      if (nodes_.size() == 1) draw_->note(features_[trial], node.size > n_before);
    }
    cuts_->size = node.first_lane + node.size;
    cuts_->n_ordered += std::min(node.size, is_new ? 1U : 0U);
  }

  /// For a feature with missing or infinite values.
  HORNBEAM_FLATTEN void add_unusual_cuts(std::size_t index, std::size_t trial) const {
    RandomCuts::OfNode& node = cuts_->of_node[index];
    const ValueRange range{draws_.lowest[trial], draws_.highest[trial], has_missing_[trial] != 0};
    const auto add = [&](double threshold, T limit, MissingSide missing) HORNBEAM_FLATTEN {
      write_cut(node, trial, threshold, limit, missing);
      ++node.size;
    };
    if (range.has_two_values()) {
      if (!(range.highest - range.lowest < kInfinity)) redraw(index, trial);
      add(thresholds_[trial], draws_.limits[trial], missing_side(range.has_missing, false));
      if (range.has_missing) add(thresholds_[trial], draws_.limits[trial], MissingSide::kLeft);
    } else if (range.varies()) {
      add(kInfinity, std::numeric_limits<T>::infinity(), MissingSide::kRight);
    }
  }

  [[gnu::noinline]] void redraw(std::size_t node, std::size_t trial) const {
    std::vector<double> values(nodes_[node].size);
    sample_->gather_values(rows_of(node), features_[trial], values.data());
    thresholds_[trial] = draw_threshold<double>(
        values, {draws_.lowest[trial], draws_.highest[trial]}, nodes_[node].key, features_[trial]);
    draws_.limits[trial] = sizeof(T) == sizeof(double) ? static_cast<T>(thresholds_[trial])
                                                       : round_down(thresholds_[trial]);
    limit_by_rank(trial);
  }

  HORNBEAM_FLATTEN void write_cut(const RandomCuts::OfNode& node, std::size_t trial,
                                  double threshold, T limit, MissingSide missing) const {
    const std::size_t lane = node.first_lane + node.size;
    const std::uint32_t bit = 1U << (node.size % 32);
    const auto mark = [bit, words = cuts_->words_of(node, node.size),
                       values = values_of(trial).data(),
                       pitch = cuts_->pitch](const auto& goes_left) HORNBEAM_FLATTEN {
      for (std::size_t first = 0; first < pitch; first += kMostLanes) {
        HORNBEAM_INDEPENDENT_LOOP
        _Pragma("GCC unroll 1") for (std::size_t i = 0; i < kMostLanes; ++i) words[first + i] =
            (words[first + i] & (bit - 1)) | (goes_left(values[first + i]) ? bit : 0);
      }
    };
    cuts_->features[lane] = features_[trial];
    cuts_->priorities[lane] = priorities_[trial];
    cuts_->thresholds[lane] = threshold;
    cuts_->missing[lane] = static_cast<std::uint32_t>(missing);
    if (missing == MissingSide::kLeft) {
      mark([=](T value) { return !(value > limit); });
    } else {
      mark([=](T value) { return value <= limit; });
    }
  }

  const SplitSettings* settings_;
  const Sample* sample_;
  FeatureDraw* draw_;
  bool has_lists_ = false;
  std::span<const OpenNode> nodes_;
  RandomCuts* cuts_ = nullptr;
  Scratch<Run> runs_;
  std::size_t n_runs_ = 0;

  // By trial.
  std::uint32_t n_trials_ = 0;
  std::size_t capacity_ = 0;
  Scratch<T> values_;
  ThresholdDraws<T> draws_;
  Scratch<std::uint32_t> features_;
  Scratch<std::uint32_t> priorities_;
  Scratch<std::uint32_t> has_missing_;
  Scratch<std::array<Rank, 2>> ranks_;  ///< The extremes of a listed column.
  Scratch<double> thresholds_;
};

}  // namespace hornbeam::detail
