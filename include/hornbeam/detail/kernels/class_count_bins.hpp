// The kernel for large nodes of classes with whole-number weights.
//
// Each slot has a line of bins. Its running sums go a vector at a time, and the right side is
// exactly what the left lacks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/kernels/class_slots.hpp"
#include "hornbeam/detail/kernels/integer_bins.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

class ClassCountBins final : public IntegerBins<ClassCountBins, std::uint32_t> {
 public:
  explicit ClassCountBins(const TreeContext& context)
      : IntegerBins(context), slots_(context), scorer_(context) {}

  [[nodiscard]] std::size_t n_numbers() const override { return is_gini() ? 2 : 1 + slots_.size(); }
  [[nodiscard]] std::size_t most_exact_bins() const override {
    return slots_.size() == 2 && has_bounds() ? std::max<std::size_t>(n_rows() / 2, 256)
                                              : 32 * n_rows() / (1 + slots_.size());
  }
  [[nodiscard]] std::size_t fewest_bounded_rows() const override { return 48 * slots_.size(); }
  [[nodiscard]] bool bins_single_rows() const override {
    // In a large node, bounds leave few rows to be binned so.
    return slots_.size() <= ClassSlots::kMostWritten ||
           (has_bounds() && (is_gini() ? 1 : 128) * slots_.size() * slots_.size() <= n_rows());
  }
  [[nodiscard]] bool has_bounds() const override { return slots_.traits().is_convex; }

  NodeScale load(const OpenNode& node) override {
    const Rows rows = context().rows(node);
    tags_ = context().sample->tags(rows);
    vectorized([this, size = node.size] { slots_.count({tags_, size}); });
    start_node(rows, slots_.size());
    return slots_.scale();
  }

  [[nodiscard]] auto terms() const {
    return
        [tags = tags_, slots = slots_.slot_of_class()](std::size_t position, std::uint32_t& term) {
          term = count_of(tags[position]);
          return slots[class_of(tags[position])];
        };
  }

  bool add_rest(std::size_t first, std::size_t end, std::size_t to) override {
    for (std::size_t i = 0; i < n_all_lines(); ++i) {
      const double all = i < slots_.size() ? slots_.total(i) : static_cast<double>(n_rows());
      line(i)[to] += static_cast<std::uint32_t>(all) - sum(i, first, end);
    }
    return true;
  }

  void write_sides(Histogram bins, Edges edges, const SideBlock& block, std::size_t at) override {
    const std::size_t run = run_ = (edges.end + (2 * kMostLanes)) & ~(kMostLanes - 1);
    std::uint32_t* before = running_.take((1 + slots_.size()) * run);
    vectorized([=, this, &block]<class Isa>(Isa isa) {
      for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
        const std::uint32_t* counts = line(slot) + bins.first;
        Words<Isa> carry = Words<Isa>{} + (edges.missing_left ? counts[bins.size] : 0);
        for (std::size_t edge = 0; edge < edges.end; edge += kLanesOf<std::uint32_t, Isa>) {
          Words<Isa> own;
          Words<Isa> weight{};
          load_lanes(own, counts + edge);
          Words<Isa> sums = own;
          accumulate_lanes(sums, carry);
          if (slot > 0) load_lanes(weight, before + edge);
          store_lanes(before + ((1 + slot) * run) + edge, sums - own);
          store_lanes(before + edge, weight + (sums - own));
        }
      }
      if (is_gini()) return write_gini(isa, edges, block, at);
      for (std::size_t j = 0; j < n_numbers(); ++j) {
        const double total = j == 0 ? slots_.weight() : slots_.total(j - 1);
        for (std::size_t i = 0; i < edges.end - edges.first; i += kLanesOf<double, Isa>) {
          Doubles<Isa> left;
          load_as_doubles(
              isa, reinterpret_cast<const std::int32_t*>(before) + (j * run) + edges.first + i,
              left);
          store_lanes(block.left(j) + at + i, left);
          store_lanes(block.right(j) + at + i, total - left);
        }
      }
    });
  }

  void raise_bounds(Histogram bins, const SideBlock& edges, std::size_t at,
                    double* bounds) override {
    if (!is_gini()) return slots_.raise_bounds(scorer_, edges, at, bins.size, bounds);
    vectorized([=, this]<class Isa>(Isa isa) {
      for (std::size_t bin = 0; bin < bins.size; bin += kLanesOf<double, Isa>) {
        Doubles<Isa> bound;
        load_lanes(bound, bounds + bin);
        if (slots_.size() == 2) {
          raise_to_corners(isa, bin, bound);
        } else {
          raise_class_by_class(isa, bin, bound);
        }
        store_lanes(bounds + bin, bound);
      }
    });
  }

  void score(const SideBlock& block, std::size_t size, double* scores) override {
    if (!is_gini()) return scorer_.apply_formula(block, size, scores);
    std::copy_n(block.left(1), size, scores);
  }

 private:
  /// Gini's score needs only each side's weight, and the sum of its counts' squares.
  template <class Isa>
  struct GiniSides {
    std::array<Doubles<Isa>, 2> weights{};
    std::array<Doubles<Isa>, 2> squares{};

    HORNBEAM_FLATTEN void score(Doubles<Isa>& out) const {
      // An empty side has no squares, and so may count as one row.
      const Doubles<Isa> left = weights[0] > 0 ? weights[0] : 1;
      const Doubles<Isa> right = weights[1] > 0 ? weights[1] : 1;
      out = (((squares[0] * right) + (squares[1] * left)) / (left * right)) -
            (weights[0] + weights[1]);
    }
  };

  /// The block then holds the weights and the finished scores.
  [[nodiscard]] bool is_gini() const {
    return slots_.traits().is_quadratic && !context().is_monotonic();
  }

  template <class Isa>
  HORNBEAM_FLATTEN void add_slot(Isa isa, std::size_t slot, std::size_t left_edge,
                                 std::size_t right_edge, GiniSides<Isa>& sides) const {
    const auto* before =
        reinterpret_cast<const std::int32_t*>(running_.data()) + ((1 + slot) * run_);
    std::array<Doubles<Isa>, 2> counts{};
    load_as_doubles(isa, before + left_edge, counts[0]);
    load_as_doubles(isa, before + right_edge, counts[1]);
    counts[1] = slots_.total(slot) - counts[1];
    for (std::size_t side = 0; side < 2; ++side) {
      sides.weights[side] += counts[side];
      sides.squares[side] += counts[side] * counts[side];
    }
  }

  /// The corners are those of `ClassSlots::raise_bounds`.
  template <class Isa>
  HORNBEAM_FLATTEN void raise_to_corners(Isa isa, std::size_t bin, Doubles<Isa>& bound) const {
    for (std::size_t corner = 0; corner < 2; ++corner) {
      GiniSides<Isa> sides;
      for (std::size_t slot = 0; slot < 2; ++slot)
        add_slot(isa, slot, bin + (corner ^ slot), bin + (corner ^ slot), sides);
      Doubles<Isa> score;
      sides.score(score);
      bound = score > bound ? score : bound;
    }
  }

  /// Gini's gain is the sum of each class's squared excess on the left, times w / (left * right).
  /// An excess is farthest from 0 with only its class of the bin's rows on the left, or only the
  /// others. Near the ends it is tighter to leave the bin's rows out of both sides.
  template <class Isa>
  HORNBEAM_FLATTEN void raise_class_by_class(Isa isa, std::size_t bin, Doubles<Isa>& bound) const {
    const auto* running = reinterpret_cast<const std::int32_t*>(running_.data()) + bin;
    const double all = slots_.weight();
    std::array<Doubles<Isa>, 2> weights;  // NOLINT(*-member-init)
    for (std::size_t end = 0; end < 2; ++end) load_as_doubles(isa, running + end, weights[end]);
    GiniSides<Isa> without;
    Doubles<Isa> squares{};
    double unsplit = -all;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      add_slot(isa, slot, bin, bin + 1, without);
      std::array<Doubles<Isa>, 2> own;  // NOLINT(*-member-init)
      for (std::size_t end = 0; end < 2; ++end)
        load_as_doubles(isa, running + ((1 + slot) * run_) + end, own[end]);
      const double share = slots_.total(slot) / all;
      const Doubles<Isa> in_bin = own[1] - own[0];
      const Doubles<Isa> above = own[1] - (share * (weights[0] + in_bin));
      const Doubles<Isa> below = (share * (weights[1] - in_bin)) - own[0];
      const Doubles<Isa> farthest = above > below ? above : below;
      squares += farthest * farthest;
      unsplit += share * slots_.total(slot);
    }
    const Doubles<Isa> lightest = weights[0] < all - weights[1] ? weights[0] : all - weights[1];
    const Doubles<Isa> by_class = unsplit + (squares * all / (lightest * (all - lightest)));
    Doubles<Isa> score;
    without.score(score);
    score = by_class < score ? by_class : score;
    bound = score > bound ? score : bound;
  }

  template <class Isa>
  HORNBEAM_FLATTEN void write_gini(Isa isa, Edges edges, const SideBlock& block,
                                   std::size_t at) const {
    for (std::size_t edge = edges.first; edge < edges.end;
         edge += kLanesOf<double, Isa>, at += kLanesOf<double, Isa>) {
      GiniSides<Isa> sides;
      for (std::size_t slot = 0; slot < slots_.size(); ++slot)
        add_slot(isa, slot, edge, edge, sides);
      Doubles<Isa> score;
      sides.score(score);
      store_lanes(block.left(0) + at, sides.weights[0]);
      store_lanes(block.right(0) + at, sides.weights[1]);
      store_lanes(block.left(1) + at, score);
    }
  }

  ClassSlots slots_;
  BlockScorer scorer_;
  const Tag* tags_ = nullptr;
  /// Of the last histogram, the counts before each edge: of all slots, and of each.
  Scratch<std::uint32_t> running_;
  std::size_t run_ = 0;
};

}  // namespace hornbeam::detail
