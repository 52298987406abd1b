// Splits an extra tree's nodes, small ones many at a time.
//
// One pass over a node's rows finds its features' extremes, and another sums the sides of their
// thresholds. Each feature has a vector lane, and all the lanes of a batch are scored together.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "hornbeam/detail/kernels/threshold_sums.hpp"
#include "hornbeam/detail/search/cuts_by_columns.hpp"
#include "hornbeam/detail/search/cuts_by_rows.hpp"
#include "hornbeam/detail/search/cuts_by_short_rows.hpp"
#include "hornbeam/detail/search/lane_winners.hpp"
#include "hornbeam/detail/search/partition.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam::detail {

class RandomByLanes {
 public:
  RandomByLanes(const TreeContext& context, FeatureDraw& features)
      : context_(&context), features_(&features), scorer_(context), partitioner_(*context.lists) {
    if (context.sample->is_sparse()) return;
    context.sample->dense().with_values([this](const auto* table) { choose_cuts(table); });
  }

  /// As `Search::split_batch`. `Sums` is one of threshold_sums.hpp's.
  template <class Sums>
  void split(Sums& sums, std::span<const OpenNode> nodes, BatchResult& result) {
    const std::size_t n_wanted = features_->n_wanted();
    const std::size_t n_rows = nodes[0].size;
    const std::size_t most_nodes =
        std::min(scorer_.block_size() / n_wanted, scorer_.block_size() * 4 / n_rows);
    nodes = nodes.first(std::clamp<std::size_t>(most_nodes, 1, nodes.size()));
    result.start(nodes.size());
    sums.load(nodes, scales_.take(nodes.size()));
    const std::size_t counts = sums.n_numbers();  // The row of the block that counts rows.
    block_.reserve(counts, cuts_.start_batch(nodes.size(), n_rows, n_wanted));
    add_lanes(nodes, result);
    if (batch_.empty()) return;

    vectorized([=, this, &sums]<class Isa>(Isa) {
      for (const BatchNode& entry : batch_) {
        for (std::uint32_t cut = 0; cut < entry.cuts.size; cut += 2 * kLanesOf<double, Isa>) {
          const CutLanes<Isa> lanes{
              {cuts_.words_of(entry.cuts, cut), n_rows},
              cut % 32,
              std::min<std::uint32_t>(entry.cuts.size - cut, 2 * kLanesOf<double, Isa>),
              entry.index,
              block_,
              entry.cuts.first_lane + cut};
          sums.write_sides(lanes);
          if (cut > 0) checkpoint_if_large(n_rows);
          if (!context_->counts_rows()) continue;
          lanes.for_each_vector([&](const CutLanes<Isa>& some) HORNBEAM_FLATTEN {
            Doubles<Isa> n_left{};
            some.for_each_row([&](std::size_t, std::uint32_t left)
                                  HORNBEAM_FLATTEN { add_where(Isa{}, left, 1, n_left); });
            some.store(counts, n_left, static_cast<double>(n_rows) - n_left);
          });
        }
      }
    });
    score(nodes, counts);
    vectorized([&](auto isa) { divide(isa, nodes, result); });
  }

 private:
  /// A node that has lanes.
  struct BatchNode {
    std::uint32_t index;
    RandomCuts::OfNode cuts;
    std::uint32_t winner;
    double floor;  ///< The lowest score that ties with its best.
  };

  /// Rows are read whole where that pays. The nodes that this leaves are read by column.
  template <class T>
  void choose_cuts(const T* table) {
    constexpr std::size_t kMostRowsReadWhole = 128;  // Where only some of their features are tried.
    const Sample& sample = *context_->sample;
    const bool has_rows =
        sample.dense().feature_stride() == 1 && sample.table().categorical_features().empty();
    const bool tries_all = context_->settings->max_features == sample.n_features();
    const auto start_with = [&](auto by_rows, std::size_t most_rows) {
      add_cuts_ = [=, by_columns = CutsByColumns<T>(*context_, *features_)](
                      auto nodes, auto open, RandomCuts& cuts) mutable {
        by_columns.add(nodes, nodes[0].size <= most_rows ? by_rows.add(nodes, open, cuts) : open,
                       cuts);
      };
    };
    if (has_rows && sample.n_features() <= CutsByShortRows<T>::most_features()) {
      start_with(CutsByShortRows(*context_, table, *features_),
                 tries_all ? kMostItems : kMostRowsReadWhole);
    } else {
      has_empty_lanes_ = has_rows && tries_all;
      start_with(CutsByRows(*context_, table), has_empty_lanes_ ? kMostItems : 0);
    }
  }

  [[gnu::noinline]] void checkpoint_if_large(std::size_t n_rows) const {
    context_->settings->checkpoint_if_large(n_rows);
  }

  void add_lanes(std::span<const OpenNode> nodes, BatchResult& result) {
    std::uint32_t* open = open_.take(nodes.size());
    std::size_t size = 0;
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      open[size] = i;
      size += scales_[i].state == NodeScale::kOpen ? 1 : 0;
      if (scales_[i].state == NodeScale::kUnfit) result.left_over.push_back(i);
    }
    add_cuts_(nodes, {open, size}, cuts_);
    batch_ = {batch_room_.take(size), cuts_.n_ordered};
    for (std::size_t i = 0; i < batch_.size(); ++i)
      batch_[i] = {cuts_.order[i], cuts_.of_node[cuts_.order[i]], 0, 0};
  }

  void score(std::span<const OpenNode> nodes, std::size_t n_numbers) {
    const std::size_t size = SideBlock::padded(cuts_.size);
    double* thresholds = cuts_.thresholds.data();
    const auto fewest = static_cast<double>(context_->settings->min_child_size(nodes[0].size));
    vectorized([=, this] {
      const auto refuse_small = [=, left = block_.left(n_numbers), right = block_.right(n_numbers)](
                                    std::size_t i, double threshold) {
        return select(std::min(left[i], right[i]) >= fewest, threshold, kNaN);
      };
      if (fewest > 1) tabulate({thresholds, size}, refuse_small);
      // A lane without a cut gets the node on both sides, so that a formula never sees an empty
      // one.
      for (std::size_t j = 0; has_empty_lanes_ && j < n_numbers; ++j) {
        tabulate({block_.left(j), size}, [=, right = block_.right(j)](std::size_t i, double own) {
          return own + select(std::isnan(thresholds[i]), right[i], 0);
        });
        tabulate({block_.right(j), size}, [=, left = block_.left(j)](std::size_t i, double own) {
          return select(std::isnan(thresholds[i]), left[i], own);
        });
      }
    });
    double* scores = scores_.take(size + kMostLanes);
    scorer_.apply_formula(block_, cuts_.size, scores);
    if (context_->is_monotonic()) {
      constraints_.resize(cuts_.size);
      for (const BatchNode& entry : batch_) {
        for (std::size_t lane = entry.cuts.first_lane;
             lane < entry.cuts.first_lane + entry.cuts.size; ++lane)
          constraints_[lane] = context_->constraint(nodes[entry.index], cuts_.features[lane]);
      }
    }
    scorer_.apply_constraints(block_, {scores, cuts_.size},
                              [&](std::size_t lane) { return constraints_[lane]; });
    vectorized([=] {
      tabulate({scores, size}, [=](std::size_t i, double score) {
        return select(std::isnan(thresholds[i]), -kInfinity,
                      select(score < kInfinity, score, kInfinity));
      });
    });
  }

  template <class Isa>
  HORNBEAM_FLATTEN void divide(Isa isa, std::span<const OpenNode> nodes, BatchResult& result) {
    const auto lanes_of = [&](const BatchNode& entry) {
      return NodeLanes{&scores_[entry.cuts.first_lane],
                       cuts_.priorities.data() + entry.cuts.first_lane, entry.cuts.size};
    };
    BatchNode* end = batch_.data();
    for (BatchNode entry : batch_) {
      const NodeScale& scale = scales_[entry.index];
      const double best = lanes_of(entry).template best<Isa>();
      if (best == kInfinity) refuse_answer(context_->criterion(), Answer::kScore);
      entry.floor = tie_floor(best, scale.tie_band);
      *end = entry;
      end += scale.gain(best) >= context_->least_gain ? 1 : 0;
    }
    const std::span splitting(batch_.data(), end);
    for (const BatchNode& entry : splitting.first(context_->keeps_gains ? splitting.size() : 0))
      result.gains.push_back(scales_[entry.index].gain(lanes_of(entry).template best<Isa>()));
    for (BatchNode& entry : splitting) entry.winner = lanes_of(entry).winner(isa, entry.floor);
    for (const BatchNode& entry : splitting) {
      const auto mark_left = [words = cuts_.words_of(entry.cuts, entry.winner),
                              shift = 31 - (entry.winner % 32)](std::size_t first, Ints<Isa>& marks)
                                 HORNBEAM_FLATTEN {
                                   load_lanes(marks, words + first);
                                   marks <<= shift;
                                 };
      const std::uint32_t n_left =
          partitioner_.move(isa, *context_->sample, context_->rows(nodes[entry.index]), mark_left);
      const std::size_t lane = entry.cuts.first_lane + entry.winner;
      result.add() = {entry.index, n_left, cuts_.features[lane],
                      static_cast<MissingSide>(cuts_.missing[lane]), cuts_.thresholds.data()[lane]};
    }
  }

  const TreeContext* context_;
  FeatureDraw* features_;
  bool has_empty_lanes_ = false;  ///< For constant features.
  RandomCuts cuts_;
  std::function<void(std::span<const OpenNode>, std::span<const std::uint32_t>, RandomCuts&)>
      add_cuts_;
  Scratch<std::uint32_t> open_;
  BlockScorer scorer_;
  Partitioner partitioner_;
  SideBlock block_;
  Scratch<NodeScale> scales_;
  std::span<BatchNode> batch_;
  Scratch<BatchNode> batch_room_;
  Scratch<double> scores_;
  std::vector<Constraint> constraints_;
};

}  // namespace hornbeam::detail
