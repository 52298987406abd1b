// The kernel for any formula of sums, with any weights.
//
// A row's terms are its weight times its statistics, laid out anew for each node. So they can be
// centred on the node or relabelled, and no digit of a small node is lost to a large one's scale.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>

#include "hornbeam/detail/criteria/summarizer.hpp"
#include "hornbeam/detail/kernels/dense_kernel.hpp"
#include "hornbeam/detail/kernels/node_statistics.hpp"
#include "hornbeam/detail/kernels/wide_squares.hpp"

namespace hornbeam::detail {

class SumsKernel final : public DenseKernel {
 public:
  explicit SumsKernel(const TreeContext& context)
      : DenseKernel(context),
        criterion_(&context.statistics->criterion()),
        traits_(context.statistics->traits()),
        k_(context.statistics->size()),
        carries_y_(!context.settings->monotonic_cst.empty() && !traits_.has_value),
        summarizer_(*criterion_, context.statistics, context.settings->n_values),
        statistics_(context) {
    set_n_numbers(1 + context.n_sums() + (carries_y_ ? 1 : 0));
  }

  [[nodiscard]] bool has_bounds() const override { return traits_.is_convex && k_ == 1; }

  [[nodiscard]] std::size_t most_rows() const override {
    constexpr std::size_t kMostNumbers = 2048;  // Of a lane, for its group to stay in the cache.
    return std::min(kMostNumbers / n_numbers(), kMostRows);
  }

  [[nodiscard]] std::size_t most_exact_bins() const override {
    return has_bounds() || is_wide() ? rows().size() / 2 : 2 * rows().size();
  }

  [[nodiscard]] bool bins_single_rows() const override { return !is_wide(); }

  [[nodiscard]] OrderScorer* order_scorer() override {
    if (!is_wide()) return nullptr;
    wide_squares_.load(terms(), width(), n_numbers(), summaries_[0].weight);
    return &wide_squares_;
  }

  NodeScale load(const OpenNode& node) override {
    NodeScale scale;
    load({&node, 1}, &scale);
    return scale;
  }

  Payloads load(std::span<const OpenNode> nodes, NodeScale* scales) override {
    const std::size_t n = nodes.size();
    const std::size_t unit = is_wide() ? WideSquares::kWidthUnit : kQuad;
    double* terms =
        reserve_terms(width_for(n_numbers() + (has_bounds() ? 1 : 0), unit), n * nodes[0].size);
    double* totals = totals_.take((1 + k_) * n);
    const std::span<NodeSummary> summaries(summaries_.take(n), n);
    for (std::size_t i = 0; i < n; ++i, terms += nodes[0].size * width()) {
      set_rows(context().rows(nodes[i]));
      with_constant<1, 2>(k_, [&](auto k) {
        const auto lay = [=, this] { return lay_out(k, terms, totals + i, n); };
        if constexpr (std::is_integral_v<decltype(k)>) {
          summaries[i] = vectorized(lay);
        } else {
          summaries[i] = lay();
        }
      });
      if (traits_.is_balanced()) summaries[i].is_pure |= !mark_sides_of_mean(terms);
      std::fill(terms + (nodes[i].size * width()), terms + (nodes[0].size * width()), 0.0);
      if (traits_.formula == Formula::kSideScore && !traits_.is_quadratic)
        summaries[i] = summarizer_.summarize(rows());
    }
    const std::span<double> answers(answers_.take(n), n);
    std::ranges::fill(answers, traits_.is_quadratic ? 0 : kNaN);
    if (criterion_->has_impurity() && !traits_.is_quadratic)
      criterion_->score_groups({totals, n, n, k_}, answers);

    for (std::size_t i = 0; i < n; ++i) {
      NodeSummary& node = summaries[i];
      const bool is_side_score = traits_.formula == Formula::kSideScore;
      node.impurity = summarizer_.checked(is_side_score ? node.impurity : answers[i]);
      const double unsplit = is_side_score ? answers[i] : -node.weight * node.impurity;
      scales[i] = {node.is_pure ? NodeScale::kPure : NodeScale::kOpen, node.weight, unsplit,
                   tie_band(node, unsplit)};
    }
    return positions();
  }

  /// A cut inside a bin has its left sums in a box, which the bin's weight and the positive and
  /// negative parts of its sum span. A convex score is largest at a corner.
  void raise_bounds(Histogram bins, const SideBlock& edges, std::size_t at,
                    double* bounds) override {
    const std::size_t run = SideBlock::padded(bins.size);
    const SideBlock& corners = scorer().spare_block(2, 4 * run);
    double* positive = answers_.take(2 * run);
    double* negative = positive + run;
    for (std::size_t i = 0; i < run; ++i) {
      negative[i] = i < bins.size ? bin(bins.first + i)[width() - 2] : 0;
      positive[i] = i < bins.size ? std::max(bin(bins.first + i)[1] - negative[i], 0.0) : 0;
    }
    edges.pad(at + bins.size + 1);
    vectorized([=, &edges, &corners] {
      // No formula is shown a side without weight: a bin that could leave one gets no bound.
      const auto write = [&](const double* weights, const double* sums, const double* part,
                             double* to) {
        tabulate({to, run}, [=](std::size_t i) { return select(weights[i] > 0, weights[i], 1); });
        tabulate({to + corners.pitch(), run}, [=](std::size_t i) { return sums[i] + part[i]; });
        tabulate({bounds, run}, [=](std::size_t i, double bound) {
          return select(weights[i] > 0, bound, kInfinity);
        });
      };
      for (std::size_t corner = 0; corner < 4; ++corner) {
        write(edges.left(0) + at + (corner % 2), edges.left(1) + at,
              corner < 2 ? positive : negative, corners.left(0) + (corner * run));
        write(edges.right(0) + at + (corner % 2), edges.right(1) + at + 1,
              corner < 2 ? negative : positive, corners.right(0) + (corner * run));
      }
    });
    scorer().raise_to_corners(corners.lefts(4 * run), corners.rights(4 * run), bins.size, bounds);
  }

 private:
  [[nodiscard]] bool is_wide() const {
    return traits_.is_quadratic && k_ >= 3 && context().settings->monotonic_cst.empty() &&
           !traits_.is_balanced();
  }

  /// Gives each row a 1 for the side of the mean that it is on. Returns whether both sides have
  /// enough rows for a split.
  bool mark_sides_of_mean(double* terms) {
    const auto is_below = statistics_.below_mean();
    std::size_t n_below = 0;
    for (double* own = terms + 1 + k_; const RowIndex row : rows().indices()) {
      const int below = is_below(row) ? 1 : 0;
      n_below += static_cast<std::size_t>(below);
      own[0] = below;
      own[1] = 1 - below;
      own += width();
    }
    return std::min(n_below, rows().size() - n_below) >= 2 * context().settings->min_samples_leaf;
  }

  /// Writes the node's terms and totals. A centred summary's impurity is the mean of their squares.
  template <class Count>
  NodeSummary lay_out(Count k, double* __restrict terms, double* totals, std::size_t pitch) {
    const std::span<const RowIndex> indices = rows().indices();
    const RowWeights weights = rows().source().weights;
    const auto statistics_at = statistics_.of(rows());
    const std::size_t width = this->width();
    const bool is_centred = traits_.is_centred;
    std::array<double, 4> few{};  // These stay in registers.
    double* __restrict sums = std::is_integral_v<Count> ? sums_.take(2 * k) : few.data();
    double* __restrict squares = sums + k;
    std::fill_n(sums, 2 * k, 0.0);

    // A centred statistic is first measured from the first row's, so an offset costs no digits.
    const double* first = statistics_at(0, k);
    double weight = 0;
    std::uint64_t differences = 0;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      double* own = terms + (i * width);
      const double* statistics = statistics_at(i, k);
      const double own_weight = weights[indices[i]];
      if (std::is_integral_v<Count> && width > kQuad)
        std::fill_n(own + width - (2 * kQuad), kQuad, 1.0);
      std::fill_n(own + width - kQuad, kQuad, 1.0);
      weight += own[0] = own_weight;
      for (std::size_t j = 0; j < k; ++j) {
        const double distance = statistics[j] - first[j];
        differences |= std::bit_cast<std::uint64_t>(distance);
        own[1 + j] = is_centred ? distance : own_weight * statistics[j];
        sums[j] += is_centred ? own_weight * distance : own[1 + j];
      }
    }
    totals[0] = weight;
    for (std::size_t j = 0; j < k; ++j) {
      totals[(1 + j) * pitch] = is_centred ? 0 : sums[j];
      sums[j] /= weight;
    }
    const bool has_negative_part = has_bounds();
    for (double* own = terms;
         (is_centred || has_negative_part) && own != terms + (indices.size() * width);
         own += width) {
      for (std::size_t j = 0; is_centred && j < k; ++j) {
        const double distance = own[1 + j] - sums[j];
        squares[j] += distance * (own[1 + j] = own[0] * distance);
      }
      if (has_negative_part) own[width - 2] = std::min(own[1], 0.0);
    }
    // The default value is the mean of y, which a constraint then needs at every cut.
    for (std::size_t i = 0; carries_y_ && i < indices.size(); ++i) {
      terms[(i * width) + 1 + k] = terms[i * width] * statistics_.response(rows(), i);
    }
    const double loss = std::accumulate(squares, squares + k, 0.0);
    return {weight, loss / (weight * static_cast<double>(k)), differences << 1 == 0};
  }

  const BlockCriterion* criterion_;
  AdditiveTraits traits_;
  std::size_t k_;
  bool carries_y_;
  Summarizer summarizer_;
  NodeStatistics statistics_;
  WideSquares wide_squares_;

  Scratch<NodeSummary> summaries_;
  Scratch<double> totals_;  ///< Of the batch's nodes, as a TotalsBlock.
  Scratch<double> sums_;
  Scratch<double> answers_;
};

}  // namespace hornbeam::detail
