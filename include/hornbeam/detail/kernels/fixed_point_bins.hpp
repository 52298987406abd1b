// The kernel for large nodes of one quadratic statistic with whole-number weights.
//
// A row's weight and its weighted statistic share a 64-bit word, the statistic in fixed point on
// the node's own scale. That rounds, so the scores are only a filter: the kernel says by how much
// they can be off, and where that leaves the winner in doubt, the node is searched again in
// doubles.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/integer_bins.hpp"
#include "hornbeam/detail/kernels/node_statistics.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// Its two lines take the rows above the node's mean and those below, which bounds a bin's cuts.
class FixedPointBins final : public IntegerBins<FixedPointBins, std::uint64_t> {
 public:
  explicit FixedPointBins(const TreeContext& context)
      : IntegerBins(context), statistics_(context) {}

  [[nodiscard]] std::size_t n_numbers() const override { return 2; }

  [[nodiscard]] std::size_t most_exact_bins() const override {
    return std::max<std::size_t>(n_rows() / 2, 256);
  }
  [[nodiscard]] bool has_bounds() const override { return true; }

  NodeScale load(const OpenNode& node) override {
    const Rows rows = context().rows(node);
    start_node(rows, 2);
    const std::size_t padded = SideBlock::padded(n_rows());
    double* values = values_.take(padded);
    std::int32_t* counts = counts_.take(padded);
    const auto statistic_at = statistics_.of(rows);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < node.size; ++i) values[i] = *statistic_at(i, 1U);
    std::fill(values + n_rows(), values + padded, values[0]);
    std::fill(counts + n_rows(), counts + padded, 0);
    return vectorized([=, this, tags = context().sample->tags(rows), n = n_rows()](auto isa) {
      for (std::size_t i = 0; i < n; ++i) counts[i] = static_cast<std::int32_t>(count_of(tags[i]));
      return round_terms(isa, padded);
    });
  }

  [[nodiscard]] auto terms() const {
    return [terms = terms_.data()](std::size_t position, std::uint64_t& term) {
      term = terms[position];
      return term >> 63;
    };
  }

  /// A side's sum is written less its weight times the node's mean.
  void write_sides(Histogram bins, Edges edges, const SideBlock& block, std::size_t at) override {
    const std::uint64_t* above = line(0) + bins.first;
    const std::uint64_t* below = line(1) + bins.first;
    std::uint64_t start = edges.missing_left ? above[bins.size] + below[bins.size] : 0;
    for (std::size_t i = 0; i < edges.first; ++i) start += above[i] + below[i];
    vectorized([=, this, &block]<class Isa>(Isa) {
      Longs<Isa> carry = Longs<Isa>{} + start;
      for (std::size_t i = 0; i < edges.end - edges.first; i += kLanesOf<double, Isa>) {
        Longs<Isa> own;
        Longs<Isa> sums;
        load_lanes(own, above + edges.first + i);
        load_lanes(sums, below + edges.first + i);
        own = sums += own;
        accumulate_lanes(sums, carry);
        Doubles<Isa> weight;
        Doubles<Isa> excess;
        unpack<Isa>(sums - own, weight, excess);
        store_lanes(block.left(0) + at + i, weight);
        store_lanes(block.right(0) + at + i, weight_ - weight);
        store_lanes(block.left(1) + at + i, (excess - (weight * mean_)) * unit_);
      }
    });
  }

  /// A cut's sum lies within the bin's positive and negative parts of the sum before it. Each side
  /// weighs at least what it does without the bin, and what it takes to have such a sum.
  void raise_bounds(Histogram bins, const SideBlock& edges, std::size_t at,
                    double* bounds) override {
    vectorized([=, this, &edges]<class Isa>(Isa) {
      const auto larger = [](Doubles<Isa>& kept, const Doubles<Isa>& other) {
        kept = other > kept ? other : kept;
      };
      for (std::size_t i = 0; i < bins.size; i += kLanesOf<double, Isa>) {
        Doubles<Isa> before;
        Doubles<Isa> left;
        Doubles<Isa> right;
        load_lanes(before, edges.left(1) + at + i);
        load_lanes(left, edges.left(0) + at + i);
        load_lanes(right, edges.right(0) + at + i + 1);
        Doubles<Isa> sum{};
        for (std::size_t side = 0; side < 2; ++side) {
          Longs<Isa> cell;
          Doubles<Isa> weight;
          Doubles<Isa> part;
          load_lanes(cell, line(side) + bins.first + i);
          unpack<Isa>(cell, weight, part);
          // The lines part the rows at 0, but the rounded terms' mean may be 2 units from there. So
          // each of the bin's rows can add that much to the other line's part.
          larger(sum, ((before + (part * unit_)) * (side == 0 ? 1.0 : -1.0)) +
                          (2 * unit_ * (weight_ - left - right)));
        }
        Doubles<Isa> lightest = left < right ? left : right;
        larger(lightest, sum * per_farthest_);
        Doubles<Isa> heaviest = weight_ - lightest;
        larger(heaviest, lightest);
        Doubles<Isa> bound;
        load_lanes(bound, bounds + i);
        larger(bound, sum * sum * (weight_ / (lightest * heaviest)));
        store_lanes(bounds + i, bound);
      }
    });
  }

  void score(const SideBlock& block, std::size_t size, double* scores) override {
    block.pad(size);
    vectorized([=, weight = weight_, left = block.left(0), right = block.right(0),
                excess = block.left(1)] {
      tabulate({scores, SideBlock::padded(size)}, [&](std::size_t i) {
        return excess[i] * excess[i] * (weight / (left[i] * right[i]));
      });
    });
  }

  struct RankCut {
    std::uint32_t feature;
    Rank last_left;
    bool missing_left;
  };

  /// Returns a function of a row's position, which gives 1 on the left. It spends the terms.
  [[nodiscard]] auto sides_of(const OpenNode& node, const RankCut& cut) {
    Rank* ranks = reinterpret_cast<Rank*>(terms_.data());
    const Sample& sample = *context().sample;
    sample.gather_ranks(context().rows(node), cut.feature, ranks);
    const Rank missing_if_left = cut.missing_left ? sample.column(cut.feature).missing_rank : 0;
    return [=](std::size_t i) {
      return static_cast<int>((ranks[i] <= cut.last_left) | (ranks[i] == missing_if_left));
    };
  }

  /// What a cut of the loaded node gains, without the rounding.
  double exact_gain(const OpenNode& node, const RankCut& cut) {
    const auto goes_left = sides_of(node, cut);
    Pair all{};
    Pair left{};
    for (std::size_t i = 0; i < node.size; ++i) {
      const Pair term =
          Pair{1, values_[i] - values_[0] - centre_} * static_cast<double>(counts_[i]);
      all += term;
      left += term * static_cast<double>(goes_left(i));
    }
    const double excess = left[1] - (left[0] * (all[1] / all[0]));
    return excess * excess * (all[0] / (left[0] * (all[0] - left[0])));
  }

  /// Its scores ignore the balance, which seldom binds in a large node.
  bool keeps_balance(const OpenNode& node, const RankCut& cut) {
    const auto goes_left = sides_of(node, cut);
    const auto is_below = statistics_.below_mean();
    std::array<std::size_t, 4> counts{};
    for (std::size_t i = 0; const RowIndex row : context().rows(node).indices())
      ++counts[(2 * static_cast<std::size_t>(goes_left(i++))) + (is_below(row) ? 1U : 0U)];
    return std::ranges::min(counts) >= context().settings->min_samples_leaf;
  }

 private:
  template <class Isa>
  using Longs = Lanes<std::uint64_t, Isa>;

  /// A whole number of up to 51 bits, added to this, stands in the last bits of the double.
  static constexpr double kShifter = 0x1.8p52;
  static constexpr auto kShifterBits = std::bit_cast<std::uint64_t>(kShifter);

  template <class Isa>
  HORNBEAM_FLATTEN void unpack(const Longs<Isa>& words, Doubles<Isa>& weight,
                               Doubles<Isa>& sum) const {
    const auto weight_mask = (std::uint64_t{1} << weight_bits_) - 1;
    weight = reinterpret_cast<Doubles<Isa>>((words & weight_mask) + kShifterBits) - kShifter;
    // Only AVX-512 shifts with the sign, so that is flipped first.
    const Longs<Isa> raised = (words ^ (1ULL << 63)) >> weight_bits_;
    sum = reinterpret_cast<Doubles<Isa>>(
              raised + (kShifterBits - (std::uint64_t{1} << (63 - weight_bits_)))) -
          kShifter;
  }

  /// Calls `use(first, weights, distances from the first row)` for each vector of rows.
  template <class Isa, class Use>
  HORNBEAM_FLATTEN void for_each_vector(Isa isa, std::size_t size, const Use& use) const {
    const double* values = values_.data();
    const std::int32_t* counts = counts_.data();
    const double origin = values[0];
    for (std::size_t first = 0; first < size; first += kLanesOf<double, Isa>) {
      Doubles<Isa> weight;
      Doubles<Isa> value;
      load_as_doubles(isa, counts + first, weight);
      load_lanes(value, values + first);
      use(first, weight, value - origin);
    }
  }

  /// These sums depend on the width of the vectors. That can move the rounding, but no winner:
  /// where rounding could decide, the node is searched again.
  template <class Isa>
  HORNBEAM_FLATTEN NodeScale round_terms(Isa isa, std::size_t size) {
    Doubles<Isa> weights{};
    Doubles<Isa> sums{};
    Doubles<Isa> lowest{};
    Doubles<Isa> highest{};
    for_each_vector(isa, size, [&](std::size_t, const auto& weight, const auto& distance) {
      weights += weight;
      sums += weight * distance;
      lowest = distance < lowest ? distance : lowest;
      highest = distance > highest ? distance : highest;
    });
    weight_ = sum_of_lanes(weights);
    const double mean = centre_ = sum_of_lanes(sums) / weight_;
    const double farthest = std::max(largest_lane(highest) - mean, mean - smallest_lane(lowest));
    if (largest_lane(highest) == smallest_lane(lowest)) return {.state = NodeScale::kPure};

    weight_bits_ =
        std::max(static_cast<unsigned>(std::bit_width(static_cast<std::uint32_t>(weight_))), 12U);
    const double units =
        std::min(static_cast<double>(std::uint64_t{1} << (62 - weight_bits_)) / weight_, 0x1p40);
    const double scale = units / farthest;
    if (!std::isnormal(scale)) return {.state = NodeScale::kUnfit};
    std::uint64_t* terms = terms_.take(size);
    Doubles<Isa> squares{};
    Longs<Isa> total{};
    for_each_vector(
        isa, size,
        [&, bits = weight_bits_](std::size_t first, const auto& weight, const auto& distance) {
          const Doubles<Isa> rounded = (((distance - mean) * scale) + kShifter) - kShifter;
          squares += weight * rounded * rounded;
          const Longs<Isa> sum =
              reinterpret_cast<Longs<Isa>>((weight * rounded) + kShifter) - kShifterBits;
          const Longs<Isa> term =
              (sum << bits) + (reinterpret_cast<Longs<Isa>>(weight + kShifter) - kShifterBits);
          store_lanes(terms + first, term);
          total += term;
        });
    mean_ = static_cast<double>(static_cast<std::int64_t>(sum_of_lanes(total)) >> weight_bits_) /
            weight_;
    per_farthest_ = scale / (units + 3);
    unit_ = 1 / scale;
    const double loss = sum_of_lanes(squares);
    const double square_unit = unit_ * unit_;
    if (std::abs(mean_) >= 2 || !std::isnormal(square_unit)) return {.state = NodeScale::kUnfit};

    // The root of a score is a seminorm of the statistics, at most the root of the loss. Each is
    // off by under a unit, so that root is off by under the root of the weight. Squaring gives one
    // score's error, and the difference of two has twice that.
    const double error = (4 * std::sqrt(loss * weight_)) + (2 * weight_);
    return {.weight = weight_,
            .tie_band = kTieTolerance * loss * square_unit,
            .error = error * square_unit};
  }

  NodeStatistics statistics_;
  unsigned weight_bits_ = 0;  ///< A word's last ones.
  double weight_ = 0;
  double centre_ = 0;  ///< The mean distance from the first row.
  double mean_ = 0;    ///< Of the rounded terms.
  double per_farthest_ = 0;
  double unit_ = 0;  ///< Of the fixed point.
  Scratch<double> values_;
  Scratch<std::int32_t> counts_;
  Scratch<std::uint64_t> terms_;
};

}  // namespace hornbeam::detail
