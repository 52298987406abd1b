// The kernel for small nodes of one quadratic statistic with whole-number weights.
//
// Whole weights subtract exactly, and distances from a point near the mean lose nothing that the
// tie band could notice. So only the left side is summed, and a cut is scored on the spot.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/lane_kernel.hpp"
#include "hornbeam/detail/kernels/node_statistics.hpp"

namespace hornbeam::detail {

class SquaredErrorLanes final : public LaneKernel {
 public:
  explicit SquaredErrorLanes(const TreeContext& context)
      : context_(&context), statistics_(context) {}

  [[nodiscard]] std::size_t most_rows() const override { return kMostRows / 2; }

  /// A row's terms are its weight and its weighted distance from an origin. A node's are its weight
  /// and its mean distance. Where a statistic is balanced, the rows below its mean have their
  /// weights negated.
  Payloads load(std::span<const OpenNode> nodes, NodeScale* scales) override {
    const std::size_t n_rows = nodes[0].size;
    double* values = values_.take((nodes.size() * n_rows) + kMostLanes);
    terms_.take(2 * ((nodes.size() * n_rows) + kMostLanes));
    totals_.take(2 * nodes.size());
    for (const OpenNode& node : nodes) {
      const auto statistic_at = statistics_.of(context_->rows(node));
#pragma GCC unroll 2
      for (std::size_t i = 0; i < node.size; ++i) values[i] = *statistic_at(i, 1U);
      values += n_rows;
      if (context_->is_balanced())
        note_signs(node, static_cast<std::size_t>(&node - nodes.data()), nodes.size());
    }
    vectorized([=, this](auto isa) {
      for (std::size_t i = 0; i < nodes.size(); ++i)
        scales[i] = write_terms(isa, nodes[i], i, n_rows);
    });
    for (std::size_t i = 0; context_->is_balanced() && i < nodes.size(); ++i) {
      for (std::size_t at = i * n_rows; at < (i + 1) * n_rows; ++at) terms_[2 * at] *= signs_[at];
      const double n_rarer = (counts_[2 * i] - std::abs(counts_[(2 * i) + 1])) / 2;
      if (n_rarer < static_cast<double>(2 * context_->settings->min_samples_leaf))
        scales[i].state = NodeScale::kPure;
    }
    return positions();
  }

  [[nodiscard]] const double* terms() const { return terms_.data(); }
  [[nodiscard]] const double* totals() const { return totals_.data(); }

  void score_lanes(const SortedLanes& lanes) override {
    context_->is_balanced() ? score<true>(lanes) : score<false>(lanes);
  }

 private:
  /// All nodes of such a batch have one size.
  void note_signs(const OpenNode& node, std::size_t index, std::size_t n_nodes) {
    double* signs = signs_.take(n_nodes * node.size) + (index * node.size);
    const auto is_below = statistics_.below_mean();
    int sum = 0;
    for (const RowIndex row : context_->rows(node).indices()) {
      const int sign = 1 - (2 * static_cast<int>(is_below(row)));
      sum += sign;
      *signs++ = sign;
    }
    counts_.take(2 * n_nodes)[2 * index] = node.size;
    counts_[(2 * index) + 1] = sum;
  }

  template <class Vector>
  HORNBEAM_FLATTEN static void make_positive(Vector& lanes) {
    const Vector negated = -lanes;
    lanes = lanes > negated ? lanes : negated;
  }

  template <bool kIsBalanced>
  void score(const SortedLanes& lanes) {
    const auto fewest = static_cast<double>(context_->settings->min_samples_leaf);
    std::uint32_t* offsets = offsets_.take((lanes.n_rows + 1) * kGroupLanes);
    vectorized([=, totals = totals_.data(), terms = terms_.data(),
                counts = counts_.data()]<class Isa>(Isa isa) {
      std::uint32_t* offsets_of_totals = offsets + (lanes.n_rows * kGroupLanes);
      for (std::size_t group = 0; group < lanes.n_groups(); ++group) {
        find_terms<Isa>(lanes, group, 2, offsets);
        for (std::size_t lane = 0; lane < kGroupLanes; ++lane)
          offsets_of_totals[lane] = 2 * lanes.nodes[(group * kGroupLanes) + lane];
        for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<double, Isa>) {
          Doubles<Isa> all;
          Doubles<Isa> mean;
          gather_pairs(isa, totals, offsets_of_totals + lane, all, mean);
          Doubles<Isa> weight{};
          Doubles<Isa> sum{};
          // A side's rows less the size of their signs' sum are twice those of its rarer kind.
          Doubles<Isa> n_rows{};
          Doubles<Isa> all_signs{};
          Doubles<Isa> n_left{};
          Doubles<Isa> signs{};
          if (kIsBalanced) gather_pairs(isa, counts, offsets_of_totals + lane, n_rows, all_signs);
          const auto add = [&](std::size_t at) HORNBEAM_FLATTEN {
            Doubles<Isa> own_weight;
            Doubles<Isa> own_sum;
            gather_pairs(isa, terms, offsets + at, own_weight, own_sum);
            if constexpr (kIsBalanced) {
              const Doubles<Isa> up_to_one = own_weight < 1 ? own_weight : 1;
              signs += up_to_one > -1 ? up_to_one : -1;
              n_left += 1;
              make_positive(own_weight);
            }
            weight += own_weight;
            sum += own_sum;
          };
          for (std::size_t at = lane; at < lanes.first_cut; at += kGroupLanes) add(at);
          lanes.record(isa, group, lane, [&](std::size_t at, Doubles<Isa>& score) HORNBEAM_FLATTEN {
            add(at);
            const Doubles<Isa> excess = sum - (weight * mean);
            score = excess * excess * (all / (weight * (all - weight)));
            if constexpr (kIsBalanced) {
              Doubles<Isa> left = signs;
              Doubles<Isa> right = all_signs - signs;
              make_positive(left);
              make_positive(right);
              left = n_left - left;
              right = n_rows - n_left - right;
              score = (left < right ? left : right) < 2 * fewest ? -kInfinity : score;
            }
          });
        }
      }
    });
  }

  template <class Isa>
  HORNBEAM_FLATTEN NodeScale write_terms(Isa isa, const OpenNode& node, std::size_t index,
                                         std::size_t n_rows) const {
    const double first = values_[index * n_rows];
    double squares = write_terms_from(first, isa, node, index, n_rows);
    const double weight = totals_[2 * index];
    double mean = totals_[(2 * index) + 1];
    // An outlier is no origin: the others' distances would cancel.
    if (weight * mean * mean > (15.0 / 16) * squares) [[unlikely]] {
      squares = write_terms_from(first + mean, isa, node, index, n_rows);
      mean = totals_[(2 * index) + 1];
    }
    const double loss = squares - (weight * mean * mean);
    return {loss > 0 ? NodeScale::kOpen : NodeScale::kPure, weight, 0, kTieTolerance * loss};
  }

  /// Returns the weighted sum of the squared distances.
  template <class Isa>
  HORNBEAM_FLATTEN double write_terms_from(double origin, Isa isa, const OpenNode& node,
                                           std::size_t index, std::size_t n_rows) const {
    const Tag* tags = context_->sample->tags(context_->rows(node));
    const double* values = &values_[index * n_rows];
    double* terms = &terms_[2 * index * n_rows];
    Doubles<Isa> weights{};
    EightLaneSum<Isa> sums;
    EightLaneSum<Isa> squares;
    for (std::size_t first = 0; first < n_rows;) {
#pragma GCC unroll 4
      for (std::size_t part = 0; part < sums.parts.size(); ++part, first += kLanesOf<double, Isa>) {
        Words<Isa> counts;
        load_first(isa, tags + first, node.size - std::min<std::size_t>(first, node.size), counts);
        counts &= kMostCount;
        Doubles<Isa> weight;
        Doubles<Isa> distance;
        load_as_doubles(isa, reinterpret_cast<const std::int32_t*>(&counts), weight);
        load_lanes(distance, values + first);
        distance = weight > 0 ? distance - origin : 0;
        const Doubles<Isa> term = weight * distance;
        store_pairs(terms + (2 * first), weight, term);
        weights += weight;
        sums.parts[part] += term;
        squares.parts[part] += term * distance;
      }
    }
    const double weight = totals_[2 * index] = sum_of_lanes(weights);
    totals_[(2 * index) + 1] = sums.total() / weight;
    return squares.total();
  }

  const TreeContext* context_;
  NodeStatistics statistics_;
  Scratch<double> values_;
  Scratch<double> terms_;
  Scratch<double> totals_;
  Scratch<double> signs_;
  Scratch<double> counts_;  ///< Each node's rows, and the sum of their signs.
  Scratch<std::uint32_t> offsets_;
};

}  // namespace hornbeam::detail
