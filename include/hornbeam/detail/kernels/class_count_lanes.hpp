// The kernel for small nodes of classes with whole-number weights.
//
// A key's payload is its row's slot and count, so the sorted lanes are summed without a look at
// anything else. Gini's score of a few classes is worked out on the spot. Any other follows from a
// running sum of the classes' terms, of which each row changes one, and a table has those.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/detail/kernels/class_slots.hpp"
#include "hornbeam/detail/kernels/lane_scorer.hpp"

namespace hornbeam::detail {

class ClassCountLanes final : public LaneKernel {
 public:
  explicit ClassCountLanes(const TreeContext& context)
      : context_(&context), slots_(context), scorer_(context) {}

  /// Their counts fit half a word.
  [[nodiscard]] std::size_t most_rows() const override { return UINT16_MAX / kMostCount; }

  Payloads load(std::span<const OpenNode> nodes, NodeScale* scales) override {
    const std::size_t n_rows = nodes[0].size;
    const std::size_t most_slots = std::size_t{1}
                                   << (payload_bits_of(context_->sample->table()) - kCountBits);
    LaneKey* payloads = payloads_.take((nodes.size() * n_rows) + kMostLanes);
    n_slots_ = 2;
    heaviest_ = 0;
    vectorized([=, this, are_two = slots_.n_classes() == 2](auto isa) {
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        const std::span<const Tag> tags(context_->sample->tags(context_->rows(nodes[i])),
                                        nodes[i].size);
        LaneKey* own = payloads + (i * n_rows);
        scales[i] = are_two ? load_two(isa, tags, own) : load_any(tags, most_slots, own);
        for (std::size_t at = tags.size(); at < n_rows; at += kLanesOf<Tag, decltype(isa)>)
          store_lanes(own + at, Words<decltype(isa)>{});
        heaviest_ = std::max(heaviest_, scales[i].weight);
        if (scales[i].weight > kMostWeight) scales[i].state = NodeScale::kUnfit;
      }
    });
    return {payloads_.data(), n_rows};
  }

  void score_lanes(const SortedLanes& lanes) override {
    running_.take(4 * lanes.n_rows * kGroupLanes);
    if (slots_.traits().is_quadratic && !context_->is_constrained() &&
        n_slots_ <= ClassSlots::kMostWritten) {
      vectorized([this, lanes](auto isa) {
        for (std::size_t group = 0; group < lanes.n_groups(); ++group) {
          if (n_slots_ == 2) {
            score_two_by_gini(isa, lanes, group);
          } else {
            score_by_gini(isa, lanes, group);
          }
        }
      });
      return;
    }
    tabulate_terms();
    lane_scorer_.score(
        lanes, scorer_, 2,
        [&](std::size_t group, const SideBlock& block) { write_sides(lanes, group, block); },
        [this](const SideBlock& block, std::size_t size, double* scores) {
          block.pad(size);
          size = SideBlock::padded(size);
          slots_.criterion().score_terms(block.lefts(size), block.rights(size), 1, {scores, size});
        });
  }

 private:
  using Count = std::int32_t;
  static constexpr double kMostWeight = 46340;  ///< Its square fits a Count.

  template <class Isa>
  HORNBEAM_FLATTEN NodeScale load_two(Isa isa, std::span<const Tag> tags, LaneKey* payloads) {
    Words<Isa> counts{};  // A class in each half.
    for (std::size_t first = 0; first < tags.size(); first += kLanesOf<Tag, Isa>) {
      Words<Isa> some;
      load_first(isa, &tags[first], tags.size() - first, some);
      store_lanes(payloads + first, some);
      counts += some > kMostCount ? (some & kMostCount) << 16 : some;
    }
    const auto zeros = static_cast<Count>(sum_of_lanes(counts) & UINT16_MAX);
    const auto ones = static_cast<Count>(sum_of_lanes(counts) >> 16);
    return slots_.scale_of_two(zeros, ones);
  }

  [[gnu::noinline]] NodeScale load_any(std::span<const Tag> tags, std::size_t most_slots,
                                       LaneKey* payloads) {
    if (have_one_class(tags)) return {.state = NodeScale::kPure};
    slots_.count(tags);
    if (slots_.size() <= most_slots) n_slots_ = std::max(n_slots_, slots_.size());
    std::ranges::transform(tags, payloads, [slots = slots_.slot_of_class()](Tag tag) {
      return (slots[class_of(tag)] << kCountBits) | count_of(tag);
    });
    return slots_.scale(most_slots);
  }

  /// Writes a group's running counts: for number `j` of a side, which is 0 for all slots together.
  template <class Isa>
  HORNBEAM_FLATTEN static void count_along(const SortedLanes& lanes, std::size_t group,
                                           std::size_t j, Count* running) {
    // Less its slot's bits, a payload is a count only in that slot.
    const auto slot = static_cast<Count>(j == 0 ? 0 : (j - 1) << kCountBits);
    const auto kept = static_cast<Count>(j == 0 ? kMostCount : lanes.payload_mask());
    for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<Count, Isa>) {
      Ints<Isa> sum{};
      for (std::size_t at = lane; at < lanes.n_rows * kGroupLanes; at += kGroupLanes) {
        Ints<Isa> count;
        load_lanes(count, lanes.keys_of(group) + at);
        count = (count & kept) ^ slot;
        sum = count <= Count{kMostCount} ? sum + count : sum;
        store_lanes(running + at, sum);
      }
    }
  }

  void tabulate_terms() {
    if (heaviest_ < static_cast<double>(term_of_count_.size())) return;
    std::vector<double> counts(2 * static_cast<std::size_t>(heaviest_));
    std::iota(counts.begin(), counts.end(), 0.0);
    term_of_count_.assign(counts.size(), 0.0);
    slots_.criterion().add_terms(counts.data(), term_of_count_);
  }

  /// Writes each side's weight, and the sum of its terms.
  void write_sides(const SortedLanes& lanes, std::size_t group, const SideBlock& block) {
    const std::size_t n_cuts = lanes.cuts_per_group();
    const std::size_t n_lanes = lanes.lanes_in(group);
    std::uint32_t* counts = counts_.take(n_slots_ * kGroupLanes);
    const auto write_changes = [&, terms = term_of_count_.data(), mask = lanes.payload_mask()](
                                   const LaneKey* keys, double* __restrict changes, std::size_t at,
                                   std::ptrdiff_t step) {
      std::fill_n(counts, n_slots_ * kGroupLanes, 0);
      if (n_lanes < kGroupLanes) std::fill_n(changes, n_cuts, 0.0);
      for (; at < n_cuts; at += static_cast<std::size_t>(step)) {
        for (std::size_t lane = 0; lane < n_lanes; ++lane) {
          const Tag payload = keys[at + lane] & mask;
          std::uint32_t& count = counts[(class_of(payload) * kGroupLanes) + lane];
          const double before = terms[count];
          changes[at + lane] = terms[count += count_of(payload)] - before;
        }
      }
    };
    write_changes(lanes.keys_of(group), block.left(1), 0, kGroupLanes);
    write_changes(lanes.keys_of(group) + kGroupLanes, block.right(1), n_cuts - kGroupLanes,
                  -std::ptrdiff_t{kGroupLanes});
    vectorized([=, &block, weights = running_.data()]<class Isa>(Isa isa) {
      count_along<Isa>(lanes, group, 0, weights);
      for (std::size_t lane = 0; lane < n_lanes; lane += kLanesOf<double, Isa>) {
        Doubles<Isa> total;
        Doubles<Isa> own;
        Doubles<Isa> left{};
        Doubles<Isa> right{};
        load_as_doubles(isa, weights + n_cuts + lane, total);
        for (std::size_t at = lane, back = n_cuts - kGroupLanes + lane; at < n_cuts;
             at += kGroupLanes, back -= kGroupLanes) {
          load_as_doubles(isa, weights + at, own);
          store_lanes(block.left(0) + at, own);
          store_lanes(block.right(0) + at, total - own);
          load_lanes(own, block.left(1) + at);
          store_lanes(block.left(1) + at, left += own);
          load_lanes(own, block.right(1) + back);
          store_lanes(block.right(1) + back, right += own);
        }
      }
    });
  }

  /// With two classes, Gini's impurity is twice the variance of the second.
  template <class Isa>
  HORNBEAM_FLATTEN void score_two_by_gini(Isa isa, const SortedLanes& lanes,
                                          std::size_t group) const {
    const std::size_t n_cuts = lanes.cuts_per_group();
    Count* weights = running_.data();
    Count* ones = weights + n_cuts + kGroupLanes;
    count_along<Isa>(lanes, group, 0, weights);
    count_along<Isa>(lanes, group, 2, ones);
    for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<double, Isa>) {
      Doubles<Isa> all;
      Doubles<Isa> all_ones;
      load_as_doubles(isa, weights + n_cuts + lane, all);
      load_as_doubles(isa, ones + n_cuts + lane, all_ones);
      const Doubles<Isa> factor = 2 / all;
      const Doubles<Isa> pairs = all_ones * (all - all_ones);
      lanes.record(isa, group, lane, [&](std::size_t at, Doubles<Isa>& score) HORNBEAM_FLATTEN {
        Doubles<Isa> weight;
        Doubles<Isa> excess;
        load_as_doubles(isa, weights + at, weight);
        load_as_doubles(isa, ones + at, excess);
        excess = (excess * all) - (weight * all_ones);
        score = ((excess * excess / (weight * (all - weight))) - pairs) * factor;
      });
    }
  }

  /// Gini's score needs only each side's weight, and the sum of its counts' squares.
  template <class Isa>
  HORNBEAM_FLATTEN void score_by_gini(Isa isa, const SortedLanes& lanes, std::size_t group) const {
    const std::size_t n_cuts = lanes.cuts_per_group();
    Count* weights = running_.data();
    Count* counts = weights + n_cuts + kGroupLanes;
    Count* left = counts + n_cuts + kGroupLanes;
    Count* right = left + n_cuts;
    count_along<Isa>(lanes, group, 0, weights);
    Count unseen = std::accumulate(weights + n_cuts,
                                   weights + n_cuts +
                                       (lanes.lanes_in(group) + kLanesOf<Count, Isa> - 1) /
                                           kLanesOf<Count, Isa> * kLanesOf<Count, Isa>,
                                   0);
    for (std::size_t j = 1; unseen > 0; ++j) {
      count_along<Isa>(lanes, group, j, counts);
      for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<Count, Isa>) {
        Ints<Isa> total;
        load_lanes(total, counts + n_cuts + lane);
        unseen -= sum_of_lanes(total);
        for (std::size_t at = lane; at < n_cuts; at += kGroupLanes) {
          Ints<Isa> count;
          Ints<Isa> on_left{};
          Ints<Isa> on_right{};
          load_lanes(count, counts + at);
          if (j > 1) load_lanes(on_left, left + at);
          if (j > 1) load_lanes(on_right, right + at);
          store_lanes(left + at, on_left + (count * count));
          store_lanes(right + at, on_right + ((total - count) * (total - count)));
        }
      }
    }
    for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<double, Isa>) {
      Doubles<Isa> all;
      load_as_doubles(isa, weights + n_cuts + lane, all);
      lanes.record(isa, group, lane, [&](std::size_t at, Doubles<Isa>& score) HORNBEAM_FLATTEN {
        Doubles<Isa> weight;
        Doubles<Isa> on_left;
        Doubles<Isa> on_right;
        load_as_doubles(isa, weights + at, weight);
        load_as_doubles(isa, left + at, on_left);
        load_as_doubles(isa, right + at, on_right);
        score =
            (((on_left * (all - weight)) + (on_right * weight)) / (weight * (all - weight))) - all;
      });
    }
  }

  const TreeContext* context_;
  ClassSlots slots_;
  BlockScorer scorer_;
  LaneScorer lane_scorer_;
  std::vector<double> term_of_count_;
  Scratch<std::uint32_t> counts_;
  double heaviest_ = 0;
  std::size_t n_slots_ = 0;  ///< The most that a node of the batch has.
  Scratch<Count> running_;
  Scratch<LaneKey> payloads_;
};

}  // namespace hornbeam::detail
