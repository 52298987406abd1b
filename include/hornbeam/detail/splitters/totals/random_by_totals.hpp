// An extra tree's split for a criterion of sums.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/splitters/random_threshold.hpp"
#include "hornbeam/detail/splitters/scans/threshold_lanes.hpp"
#include "hornbeam/detail/splitters/scans/unstored_rows.hpp"
#include "hornbeam/detail/splitters/totals/totals_splitter.hpp"

namespace hornbeam::detail {

/// Draws one threshold for each feature, and sums the rows below it, above it and without a value.
template <class Source>
class RandomByTotals : public TotalsSplitter<Source> {
 private:
  using Base = TotalsSplitter<Source>;
  using Base::sample;
  using Base::scorer;

  static constexpr std::size_t kBelow = 0;
  static constexpr std::size_t kAbove = 1;
  static constexpr std::size_t kMissing = 2;
  using Counts = std::array<std::size_t, 3>;

  using Features = std::span<const std::uint32_t>;

  struct Group {
    ThresholdLanes::Features features;
    std::array<CandidateId, ThresholdLanes::kFeatures> trials;
    std::size_t size = 0;
  };

  void propose(const Node& node) final;

  template <class Terms>
  void scan_node(const Node& node, Terms terms) {
    const bool is_sparse = sample().is_sparse();
    if (is_sparse) unstored_.start_node(terms, node.rows.size());
    sums_.take(4 * terms.width());
    Random random(node.key);
    this->draw_features(node, random, this->n_features_wanted(node), [&](Features features) {
      if (!is_sparse) return try_dense(node, features, terms);
      bool any_varied = false;
      for (const std::uint32_t feature : features) {
        any_varied |= this->note_varies(feature, try_sparse(node, feature, terms));
      }
      return any_varied;
    });
  }

  /// Features that are read alike go through the lanes together.
  template <class Terms>
  bool try_dense(const Node& node, Features features, Terms terms) {
    const std::size_t first_trial = scorer().add_trials(features);
    std::array<Group, 2> groups;  // NOLINT(*-member-init)
    bool any_varied = false;
    for (std::size_t i = 0; i < features.size(); ++i) {
      Group& group = groups[sample().reads_listed(features[i]) ? 1 : 0];
      group.features[group.size] = features[i];
      group.trials[group.size] = first_id_of_trial(first_trial + i);
      if (++group.size == ThresholdLanes::kFeatures) any_varied |= try_group(node, group, terms);
    }
    for (Group& group : groups) any_varied |= group.size > 0 && try_group(node, group, terms);
    return any_varied;
  }

  template <class Terms>
  bool try_group(const Node& node, Group& group, Terms terms) {
    const std::size_t size = std::exchange(group.size, 0);
    std::fill(group.features.begin() + size, group.features.end(), group.features[0]);
    lanes_.scan(sample(), node, group.features, terms);
    this->stay_responsive(node);

    const CandidateRoom room = scorer().reserve(size);
    std::size_t n_kept = 0;
    bool any_varied = false;
    bool are_finite = true;
    for (std::size_t lane = 0; lane < size; ++lane) {
      are_finite &= lanes_.is_finite(lane);
      if (!lanes_.is_finite(lane)) continue;
      const std::size_t n_right = lanes_.n_right(lane);
      any_varied |= this->note_varies(group.features[lane], n_right > 0);
      scorer().set_threshold(group.trials[lane], lanes_.threshold(lane));
      const std::size_t at = n_kept * terms.width();
      lanes_.write_sides(lane, terms, room.left + at, room.right + at);
      room.ids[n_kept] = group.trials[lane];
      n_kept += static_cast<std::size_t>(has_enough_rows(node.rows.size() - n_right, n_right));
    }
    scorer().commit(n_kept);

    for (std::size_t lane = 0; !are_finite && lane < size; ++lane) {
      if (lanes_.is_finite(lane)) continue;
      const std::uint32_t feature = group.features[lane];
      any_varied |= this->note_varies(feature, try_alone(node, feature, group.trials[lane], terms));
    }
    return any_varied;
  }

  /// The way for a feature with missing values or infinities.
  template <class Terms>
  bool try_alone(const Node& node, std::uint32_t feature, CandidateId trial, Terms terms) {
    const std::span<const double> values = this->values(node, feature);
    const ValueRange range = range_of(values);
    if (!range.varies()) return false;
    const double threshold =
        range.is_wide() ? draw_threshold(values, range, node.key, feature) : kInfinity;
    const Counts counts = sum_parts(values, threshold, terms, [](std::size_t i) { return i; });
    propose_parts(counts, terms.width(), trial, threshold);
    return true;
  }

  template <class Terms>
  bool try_sparse(const Node& node, std::uint32_t feature, Terms terms) {
    double* stored = stored_.take(node.rows.size());
    std::uint32_t* positions = positions_.take(node.rows.size());
    std::size_t n_stored = 0;
    sample().for_each_stored(node.rows, feature, [&](std::size_t position, Rank, double value) {
      stored[n_stored] = value;
      positions[n_stored++] = static_cast<std::uint32_t>(position);
    });
    if (n_stored == 0) return false;
    const std::size_t n_zeros = node.rows.size() - n_stored;
    if (n_zeros > 0) stored[n_stored] = 0;
    const std::span<const double> distinct(stored, n_stored + (n_zeros > 0 ? 1 : 0));
    const ValueRange range = range_of(distinct);
    if (!range.varies()) return false;

    const double threshold =
        range.is_wide() ? draw_threshold(distinct, range, node.key, feature) : kInfinity;
    Counts counts = sum_parts({stored, n_stored}, threshold, terms,
                              [positions](std::size_t i) { return positions[i]; });
    if (n_zeros > 0) {
      const std::size_t width = terms.width();
      const std::size_t part = part_of(0, threshold);
      unstored_.sum(terms, {positions, n_stored}, &sums_[3 * width]);
      DenseTerms<kAnyWidth>{sums_.data(), width}.add_to(&sums_[part * width], 3);
      counts[part] += n_zeros;
    }
    propose_parts(counts, terms.width(), scorer().add_trial(feature), threshold);
    return true;
  }

  static std::size_t part_of(double value, double threshold) {
    return (value > threshold ? kAbove : kBelow) + (std::isnan(value) ? kMissing : kBelow);
  }

  template <class Terms, class PositionOf>
  Counts sum_parts(std::span<const double> values, double threshold, Terms terms,
                   PositionOf position_of) {
    double* sums = sums_.data();
    std::fill_n(sums, 3 * terms.width(), 0.0);
    std::size_t n_above = 0;
    std::size_t n_missing = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t part = part_of(values[i], threshold);
      terms.add_to(sums + (part * terms.width()), position_of(i));
      n_above += part % 2;
      n_missing += part / 2;
    }
    return {values.size() - n_above - n_missing, n_above, n_missing};
  }

  void propose_parts(const Counts& counts, std::size_t width, CandidateId trial, double threshold) {
    scorer().set_threshold(trial, threshold);
    if (counts[kAbove] > 0) propose_left({true, false, false}, counts, width, trial);
    if (counts[kMissing] == 0) return;
    if (counts[kAbove] > 0) propose_left({true, false, true}, counts, width, trial | kMissingLeft);
    propose_left({true, true, false}, counts, width, trial | kMissingAlone);
  }

  void propose_left(std::array<bool, 3> goes_left, const Counts& counts, std::size_t width,
                    CandidateId id) {
    const CandidateRoom room = scorer().reserve(1);
    std::fill_n(room.left, width, 0.0);
    std::fill_n(room.right, width, 0.0);
    std::size_t n_left = 0;
    std::size_t n_right = 0;
    for (std::size_t part = 0; part < counts.size(); ++part) {
      DenseTerms<kAnyWidth>{sums_.data(), width}.add_to(goes_left[part] ? room.left : room.right,
                                                        part);
      (goes_left[part] ? n_left : n_right) += counts[part];
    }
    *room.ids = id;
    scorer().commit(has_enough_rows(n_left, n_right) ? 1 : 0);
  }

  [[nodiscard]] bool has_enough_rows(std::size_t n_left, std::size_t n_right) const {
    return std::min(n_left, n_right) >= this->settings().min_samples_leaf;
  }

  ThresholdLanes lanes_;
  UnstoredRows unstored_;
  Scratch<double> sums_;  ///< Of the three parts, and of a sparse column's zeros.
  Scratch<double> stored_;
  Scratch<std::uint32_t> positions_;
};

// Outside the class, so that `extern template` spares its users from compiling the scans.
template <class Source>
void RandomByTotals<Source>::propose(const Node& node) {
  this->source().with_terms([&](auto terms) { scan_node(node, terms); });
}

}  // namespace hornbeam::detail
