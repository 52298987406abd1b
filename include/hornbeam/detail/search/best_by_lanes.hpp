// Splits small nodes by their best cuts, many at a time.
//
// Most nodes are tiny, and alone each would spend its time on missed branches. Nodes of one size
// share all their loops: each feature of each node gets a vector lane, in which its rows are sorted
// and its cuts are scored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hornbeam/detail/search/lane_keys.hpp"
#include "hornbeam/detail/search/lane_sort.hpp"
#include "hornbeam/detail/search/lane_winners.hpp"
#include "hornbeam/detail/search/partition.hpp"
#include "hornbeam/detail/splitters/zero_gain.hpp"

namespace hornbeam::detail {

class BestByLanes {
 public:
  BestByLanes(const TreeContext& context, FeatureDraw& features)
      : context_(&context),
        features_(&features),
        block_size_(BlockScorer(context).block_size()),
        keys_(*context.sample),
        partitioner_(*context.lists) {}

  /// As `Search::split_batch`.
  void split(LaneKernel& kernel, std::span<const OpenNode> nodes, BatchResult& result) {
    find_cuts(kernel, nodes, result);
    for (std::size_t i = 0; context_->keeps_gains && i < batch_.size(); ++i)
      result.gains.push_back(cut_of(batch_[i]).gain);
    if (nodes[0].size <= kMostRowsByBits) {
      return vectorized([&, payload_bits = payload_bits_of(context_->sample->table())](auto isa) {
        for (const BatchNode& entry : batch_)
          divide(isa, payload_bits, entry, nodes[entry.index], result.add());
      });
    }
    for (const BatchNode& entry : batch_) {
      Division& division = result.add() =
          partitioner_.apply(*context_->sample, context_->rows(nodes[entry.index]), cut_of(entry));
      division.node = entry.index;
    }
  }

  /// As `Search::search`. There is no answer for a node that a batch would leave over.
  std::optional<Cut> search(LaneKernel& kernel, const OpenNode& node) {
    find_cuts(kernel, {&node, 1}, lone_result_);
    if (!lone_result_.left_over.empty()) return std::nullopt;
    return batch_.empty() ? Cut{} : cut_of(batch_[0]);
  }

 private:
  static constexpr std::size_t kMostRowsByBits = 64;

  /// A cut in a lane.
  struct Place {
    std::uint32_t lane;
    Rank last_left;
    Rank first_right;
  };

  /// A node that has lanes.
  struct BatchNode {
    std::uint32_t index;
    std::uint32_t first_lane;
    std::uint32_t end_lane;
    double best;
    double floor;  ///< The lowest score that ties with its best.
    Place place;
  };

  /// Keeps in `batch_` the nodes that have one.
  void find_cuts(LaneKernel& kernel, std::span<const OpenNode> nodes, BatchResult& result) {
    const std::size_t n_rows = nodes[0].size;
    const std::size_t n_wanted = features_->n_wanted();
    constexpr std::size_t kMostKeys = 2048;
    const std::size_t most_lanes =
        std::max(std::max(block_size_, kMostKeys) / n_rows, 3 * kGroupLanes);
    nodes = nodes.first(std::min(nodes.size(), (most_lanes + n_wanted - 1) / n_wanted));
    result.start(nodes.size());
    NodeScale* scales = scales_.take(nodes.size());
    const Payloads payloads = kernel.load(nodes, scales);
    const unsigned payload_bits = payload_bits_of(context_->sample->table());
    keys_.start_batch(n_rows, 2 * n_wanted * nodes.size(), payload_bits);
    add_lanes(payloads, nodes, scales, result);
    if (keys_.size() == 0) {
      batch_ = {};
      return;
    }

    const SortedLanes lanes = sort(nodes, payload_bits);
    kernel.score_lanes(lanes);
    vectorized([&](auto isa) {
      // Short loops, so that the processor can work on several nodes while each waits for itself.
      BatchNode* end = batch_.data();
      for (BatchNode entry : batch_) {
        const bool is_split = find_floor<decltype(isa)>(lanes, nodes[entry.index],
                                                        scales[entry.index], entry, result);
        *end = entry;
        end += is_split ? 1 : 0;
      }
      const std::span splitting(batch_.data(), end);
      for (BatchNode& entry : splitting)
        entry.place.lane = entry.first_lane + lanes_of(lanes, entry).winner(isa, entry.floor);
      for (BatchNode& entry : splitting) {
        entry.place = first_cut_from(lanes, entry.place.lane, entry.floor);
        if (keys_.trial(entry.place.lane).has_missing())
          entry.place = against_missing_left(lanes, entry);
      }
      batch_ = splitting;
    });
  }

  [[nodiscard]] Cut cut_of(const BatchNode& entry) const {
    const LaneTrial trial = keys_.trial(entry.place.lane);
    return {scales_[entry.index].gain(entry.best), kNaN, entry.place.last_left, trial.feature(),
            trial.missing_left()};
  }

  void add_lanes(Payloads payloads, std::span<const OpenNode> nodes, const NodeScale* scales,
                 BatchResult& result) {
    BatchNode* batch = batch_room_.take(nodes.size());
    std::size_t size = 0;
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      batch[size].index = i;
      size += scales[i].state == NodeScale::kOpen ? 1 : 0;
      if (scales[i].state == NodeScale::kUnfit) result.left_over.push_back(i);
    }
    batch_ = {batch, size};
    if (size == 0) return;
    vectorized([&, payloads](auto isa) {
      for (BatchNode& entry : batch_) {
        const OpenNode& node = nodes[entry.index];
        entry.first_lane = static_cast<std::uint32_t>(keys_.size());
        keys_.add_node(isa, *features_, node, entry.index, payloads.of(entry.index));
        entry.end_lane = static_cast<std::uint32_t>(keys_.size());
      }
      keys_.fill_last_group(batch[0].index, payloads.of(batch[0].index));
    });
  }

  SortedLanes sort(std::span<const OpenNode> nodes, unsigned payload_bits) {
    const std::size_t n = nodes[0].size;
    const std::size_t n_groups = (keys_.size() + kGroupLanes - 1) / kGroupLanes;
    const std::size_t n_lanes = keys_.size();
    LaneKey* sorted = sorted_.take(((n_groups * n) + n + 4) * kGroupLanes);
    vectorized([=, keys = keys_.keys(0), pitch = keys_.pitch()]<class Isa>(Isa) {
      // Each group overwrites the padding of the one before.
      for (std::size_t lane = 0; lane < n_lanes; lane += kLanesOf<LaneKey, Isa>) {
        LaneSort<Isa>::sort(keys + lane, pitch, n,
                            sorted + (lane / kGroupLanes * kGroupLanes * n) + (lane % kGroupLanes));
      }
    });
    if (context_->is_monotonic()) {
      constraints_.assign(n_groups * kGroupLanes, {});
      for (std::size_t lane = 0; lane < keys_.size(); ++lane) {
        constraints_[lane] =
            context_->constraint(nodes[keys_.nodes()[lane]], keys_.trial(lane).feature());
      }
    }
    const std::size_t fewest = context_->settings->min_child_size(n);
    return {.keys = sorted,
            .n_rows = n,
            .n_lanes = n_lanes,
            .payload_bits = payload_bits,
            .first_cut = (fewest - 1) * kGroupLanes,
            .end_cut = (n - fewest) * kGroupLanes,
            .nodes = keys_.nodes(),
            .constraints = context_->is_monotonic() ? constraints_.data() : nullptr,
            .scores = scores_.take(n_groups * (n - 1) * kGroupLanes),
            .best_scores = best_scores_.take((n_groups + 1) * kGroupLanes)};
  }

  [[nodiscard]] NodeLanes lanes_of(const SortedLanes& lanes, const BatchNode& entry) const {
    return {lanes.best_scores + entry.first_lane, keys_.priorities() + entry.first_lane,
            entry.end_lane - entry.first_lane};
  }

  /// A lane's first cut that reaches the floor.
  static Place first_cut_from(const SortedLanes& lanes, std::uint32_t lane, double floor) {
    const double* scores = lanes.scores_of(lane / kGroupLanes) + (lane % kGroupLanes);
    std::size_t found = 0;
    constexpr std::size_t kFewestRowsSearched = 16;
    if (lanes.n_rows >= kFewestRowsSearched) {
      for (found = lanes.first_cut; scores[found] < floor;) found += kGroupLanes;
    } else {  // A branch that is missed would cost more than looking at all.
      for (std::size_t at = lanes.end_cut; at > lanes.first_cut;) {
        at -= kGroupLanes;
        found = scores[at] >= floor ? at : found;
      }
    }
    const LaneKey* key = lanes.keys_of(lane / kGroupLanes) + found + (lane % kGroupLanes);
    return {lane, key[0] >> lanes.payload_bits, key[kGroupLanes] >> lanes.payload_bits};
  }

  /// The cut with the missing values on the left wins a tie only by a lower threshold.
  [[nodiscard]] Place against_missing_left(const SortedLanes& lanes, const BatchNode& entry) const {
    const Place place = entry.place;
    const double floor = entry.floor;
    const std::uint32_t wanted = keys_.trial(place.lane).bits | LaneTrial::kMissingLeft;
    std::uint32_t lane = entry.end_lane - 1;
    while (keys_.trial(lane).bits != wanted) --lane;
    if (lanes.best_scores[lane] < floor) return place;
    const Place other = first_cut_from(lanes, lane, floor);
    return other.last_left < place.last_left ? other : place;
  }

  [[gnu::noinline]] bool is_accepted(double best, const NodeScale& scale, std::uint32_t index,
                                     const OpenNode& node, BatchResult& result) const {
    if (best == kInfinity) refuse_answer(context_->criterion(), Answer::kScore);
    const double gain = scale.gain(best);
    if (gain < context_->least_gain) return false;
    if (!needs_balancing(gain, scale.tie_band, node.size)) return true;
    result.left_over.push_back(index);
    return false;
  }

  /// Returns whether the node is to be split here.
  template <class Isa>
  HORNBEAM_FLATTEN bool find_floor(const SortedLanes& lanes, const OpenNode& node,
                                   const NodeScale& scale, BatchNode& entry,
                                   BatchResult& result) const {
    const double best = entry.best = lanes_of(lanes, entry).best<Isa>();
    const double gain = best - scale.unsplit_score;
    entry.floor = tie_floor(best, scale.tie_band);
    const bool is_clear =
        (gain > scale.tie_band) & (gain >= context_->least_gain) & (best < kInfinity);
    return is_clear || is_accepted(best, scale, entry.index, node, result);
  }

  template <class Isa>
  HORNBEAM_FLATTEN void divide(Isa isa, unsigned payload_bits, const BatchNode& entry,
                               const OpenNode& node, Division& division) {
    const Place place = entry.place;
    const LaneTrial trial = keys_.trial(place.lane);
    division = {.node = entry.index,
                .feature = trial.feature(),
                .missing = missing_side(trial.has_missing(), trial.missing_left())};
    find_threshold(place, node, payload_bits, division);
    const LaneKey first_right = place.first_right << payload_bits;
    std::uint64_t goes_left = 0;
    for (const LaneKey* key = keys_.keys(place.lane) + (node.size * keys_.pitch());
         key != keys_.keys(place.lane);) {
      goes_left += goes_left + static_cast<std::uint64_t>(*(key -= keys_.pitch()) < first_right);
    }
    division.n_left = partitioner_.move(
        isa, *context_->sample, context_->rows(node),
        [goes_left](std::size_t first, Ints<Isa>& marks) HORNBEAM_FLATTEN {
          number_lanes(marks);
          marks = (Ints<Isa>{} + static_cast<std::int32_t>(goes_left >> first)) << (31 - marks);
        });
  }

  void find_threshold(const Place& place, const OpenNode& node, unsigned payload_bits,
                      Division& division) const {
    const Sample& sample = *context_->sample;
    const Column& column = sample.column(division.feature);
    if (column.values != nullptr)
      return division.set_neighbours(sample, place.last_left, place.first_right);
    RowIndex below = 0;
    RowIndex above = 0;
    const bool has_missing_left = division.missing == MissingSide::kLeft;
    const LaneKey* key = keys_.keys(place.lane);
    for (const RowIndex row : context_->rows(node).indices()) {
      const Rank rank = has_missing_left ? column.codes[row] : *key >> payload_bits;
      below = rank == place.last_left ? row : below;
      above = rank == place.first_right ? row : above;
      key += keys_.pitch();
    }
    division.set_neighbours(sample, below, above);
  }

  const TreeContext* context_;
  FeatureDraw* features_;
  std::size_t block_size_;
  LaneKeys keys_;
  Scratch<NodeScale> scales_;
  Partitioner partitioner_;
  BatchResult lone_result_;
  std::span<BatchNode> batch_;
  Scratch<BatchNode> batch_room_;
  std::vector<Constraint> constraints_;
  Scratch<LaneKey> sorted_;
  Scratch<double> scores_;
  Scratch<double> best_scores_;
};

}  // namespace hornbeam::detail
