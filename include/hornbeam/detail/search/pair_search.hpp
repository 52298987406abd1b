// Splits nodes of two rows, which are a third of a full tree's.
//
// Every cut parts them alike, so all tie and no score is needed: of the drawn features that tell
// the two apart, the one with the first priority wins.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "hornbeam/detail/kernels/side_block.hpp"
#include "hornbeam/detail/search/search.hpp"
#include "hornbeam/detail/splitters/feature_draw.hpp"
#include "hornbeam/detail/splitters/random_threshold.hpp"

namespace hornbeam::detail {

class PairSearch {
 public:
  PairSearch(const TreeContext& context, FeatureDraw& draw) : context_(&context), draw_(&draw) {}

  /// As `Search::split_batch`, for a criterion by which two rows gain if `differ(rows)`.
  template <bool IsRandom, class Differ>
  void split(std::span<const OpenNode> nodes, BatchResult& result, const Differ& differ) {
    constexpr std::size_t kMostNodes = 64;
    const std::size_t n_wanted = draw_->n_wanted();
    nodes = nodes.first(std::min({nodes.size(), kMostNodes, 1 + most_in_cache(n_wanted)}));
    result.start(nodes.size());
    features_.take((draw_->wants_all() ? 0 : nodes.size() * n_wanted) + kMostLanes);
    std::array<Trial, kMostNodes + 1> open;  // NOLINT(*-member-init)
    std::array<Trial, kMostNodes + 1> done;  // NOLINT(*-member-init)
    std::size_t n_open = 0;
    std::size_t n_done = 0;
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      open[n_open] = {i, 1U << 31, 0};
      n_open += differ(context_->rows(nodes[i])) ? 1 : 0;
    }
    for (const Trial& trial : std::span(open).first(draw_->wants_all() ? 0 : n_open)) {
      std::ranges::copy(draw_->draw_wanted(Random(nodes[trial.node].key)),
                        &features_[trial.node * n_wanted]);
    }
    // All nodes try their next feature in one round, so that none waits on a branch of its own.
    for (std::size_t round = 0; round < std::min(n_wanted, kMostRounds) && n_open > 0; ++round) {
      const std::span trials(open.data(), std::exchange(n_open, 0));
      vectorized([=, this]<class Isa>(Isa) {
        for (Trial& trial : trials) this->take_next<Isa>(trial, nodes[trial.node].key);
      });
      for (const Trial trial : trials) {
        const bool varies = tells_apart(nodes[trial.node], trial.feature);
        open[n_open] = done[n_done] = trial;
        n_open += varies ? 0 : 1;
        n_done += varies ? 1 : 0;
      }
    }
    for (const Trial& trial : std::span(open).first(n_open)) {
      if (const std::optional<std::uint32_t> feature = find_feature(nodes[trial.node]))
        done[n_done++] = {trial.node, 0, *feature};
    }
    for (const Trial& trial : std::span(done).first(n_done))
      divide<IsRandom>(nodes[trial.node], trial, result.add());
  }

 private:
  /// A round hashes all features, so that many would take quadratic time.
  static constexpr std::size_t kMostRounds = 16;

  struct Trial {
    std::uint32_t node;
    std::uint32_t next_priority;  ///< No feature that is still to be tried has an earlier one.
    std::uint32_t feature;
  };

  /// Counted from the next priority, those that are past wrap around to come last.
  template <class Isa>
  HORNBEAM_FLATTEN void take_next(Trial& trial, std::uint64_t key) const {
    const auto n = static_cast<std::uint32_t>(draw_->n_wanted());
    Words<Isa> soonest = ~Words<Isa>{};
    for_each_lanes<std::uint32_t, Isa>(
        n, [&](std::size_t first, const Words<Isa>& place) HORNBEAM_FLATTEN {
          Words<Isa> priorities = place;
          if (!draw_->wants_all()) load_lanes(priorities, &features_[(trial.node * n) + first]);
          hash_to_priority(priorities, key);
          priorities = place < n ? priorities - trial.next_priority : soonest;
          soonest = priorities < soonest ? priorities : soonest;
        });
    trial.next_priority += smallest_lane(soonest);
    trial.feature = feature_of_priority(static_cast<std::int32_t>(trial.next_priority++), key);
  }

  /// For a node that the rounds left open.
  [[nodiscard]] std::optional<std::uint32_t> find_feature(const OpenNode& node) const {
    std::optional<std::uint32_t> found;
    if (draw_->n_wanted() > kMostRounds) {
      for (const std::uint32_t feature : draw_->draw_wanted(Random(node.key))) {
        const bool is_earlier =
            !found || priority_of(feature, node.key) < priority_of(*found, node.key);
        if (is_earlier && tells_apart(node, feature)) found = feature;
      }
      if (found) return found;
    }
    draw_->draw_more(Random(node.key), [&](std::uint32_t feature) {
      if (tells_apart(node, feature)) found = feature;
      return found.has_value();
    });
    return found;
  }

  [[nodiscard]] std::array<double, 2> values_of(const OpenNode& node, std::uint32_t feature) const {
    const Rows rows = context_->rows(node);
    return context_->sample->read_values(rows, feature,
                                         [pair = rows.indices()](const auto& value_of) {
                                           return std::array{value_of(pair[0]), value_of(pair[1])};
                                         });
  }

  [[nodiscard]] bool tells_apart(const OpenNode& node, std::uint32_t feature) const {
    const std::span<const RowIndex> pair = context_->rows(node).indices();
    if (const CodeView codes = context_->sample->column(feature).codes; codes.bytes != nullptr)
      return codes[pair[0]] != codes[pair[1]];
    const auto [first, second] = values_of(node, feature);
    return std::islessgreater(first, second) != (std::isnan(first) != std::isnan(second));
  }

  template <bool IsRandom>
  void divide(const OpenNode& node, const Trial& trial, Division& division) const {
    Sample& sample = *context_->sample;
    const Rows rows = context_->rows(node);
    RowIndex* pair = sample.writable(rows).data();
    division = {trial.node, 1, trial.feature};
    std::size_t lower = 0;
    if constexpr (IsRandom) {
      const std::array values = values_of(node, trial.feature);
      lower = static_cast<std::size_t>(values[1] < values[0]) |
              static_cast<std::size_t>(std::isnan(values[0]));
      const ValueRange range{values[lower], values[1 - lower]};
      division.missing = missing_side(std::isnan(range.highest), false);
      division.threshold = range.has_two_values()
                               ? draw_threshold<double>(values, range, node.key, trial.feature)
                               : kInfinity;
    } else {
      const Column& column = sample.column(trial.feature);
      const std::array ranks{column.codes[pair[0]], column.codes[pair[1]]};
      lower = static_cast<std::size_t>(ranks[1] < ranks[0]);
      division.missing = missing_side(ranks[1 - lower] == column.missing_rank, false);
      const std::uint32_t* names = column.values != nullptr ? ranks.data() : pair;
      division.set_neighbours(sample, names[lower], names[1 - lower]);
    }
    for (std::uint32_t* both : {pair, sample.tags(rows)}) {
      const std::uint32_t second = both[1 - lower];
      both[0] = both[lower];
      both[1] = second;
    }
  }

  const TreeContext* context_;
  FeatureDraw* draw_;
  Scratch<std::uint32_t> features_;
};

}  // namespace hornbeam::detail
