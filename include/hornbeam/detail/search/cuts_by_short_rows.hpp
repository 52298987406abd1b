// An extra tree's cuts where a whole row of the table fits one vector.
//
// A row is one load, and one permutation then lines its drawn features up with their thresholds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "hornbeam/detail/search/random_cuts.hpp"
#include "hornbeam/detail/search/row_lanes.hpp"
#include "hornbeam/detail/splitters/feature_draw.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

template <class T>
class CutsByShortRows {
 public:
  CutsByShortRows(const TreeContext& context, const T* table, FeatureDraw& draw)
      : settings_(context.settings), sample_(context.sample), table_(table), draw_(&draw) {}

  static std::size_t most_features() {
    return vectorized([]<class Isa>(Isa) { return kLanesOf<T, Isa>; });
  }

  /// Adds the cuts of some of a batch's nodes, and returns those whose values are not all finite.
  std::span<const std::uint32_t> add(std::span<const OpenNode> nodes,
                                     std::span<const std::uint32_t> open, RandomCuts& cuts) {
    draw_features(nodes, open);
    draws_.reserve(open.size() * draw_->n_wanted());
    others_.clear();
    vectorized([=, this, &cuts](auto isa) {
      const std::size_t pitch = draw_->wants_all() ? 0 : draw_->n_wanted();
      for (std::size_t i = 0; i < open.size(); ++i)
        add_lanes(isa, nodes[open[i]], open[i], &drawn_[i * pitch], cuts);
    });
    settings_->checkpoint_if_large(nodes[0].size);
    vectorized([=, this, &cuts](auto isa) {
      draws_.place(isa, cuts.size, cuts.thresholds.data());
      for (const std::uint32_t i : cuts.nodes()) mark_sides(isa, nodes[i], cuts, cuts.of_node[i]);
    });
    return others_;
  }

 private:
  /// For all nodes first, as a vector could not be loaded at once from separate stores.
  void draw_features(std::span<const OpenNode> nodes, std::span<const std::uint32_t> open) {
    std::uint32_t* next = drawn_.take((open.size() * draw_->n_wanted()) + kMostLanes);
    if (draw_->wants_all()) open = open.first(std::min<std::size_t>(open.size(), 1));
    for (const std::uint32_t i : open) {
      for (const std::uint32_t feature : draw_->draw_wanted(Random(nodes[i].key)))
        *next++ = feature;
    }
  }

  /// Gives lane j the value of the feature in lane j of `features`.
  template <class Isa>
  HORNBEAM_FLATTEN static void pick(Isa isa, const Words<Isa>& features, Lanes<T, Isa>& values) {
    Words<Isa> order = features;
    if constexpr (sizeof(T) == 8) {
      Words<Isa> word;
      number_lanes(word);
      permute_lanes(isa, word / 2, order);
      order = (2 * order) + (word % 2);
    }
    auto words = reinterpret_cast<Words<Isa>>(values);
    permute_lanes(isa, order, words);
    values = reinterpret_cast<Lanes<T, Isa>>(words);
  }

  /// Gives a lane to each drawn feature that varies, or else to the next that does.
  template <class Isa>
  HORNBEAM_FLATTEN void add_lanes(Isa isa, const OpenNode& node, std::uint32_t index,
                                  const std::uint32_t* drawn, RandomCuts& cuts) {
    Lanes<T, Isa> lowest = Lanes<T, Isa>{} + std::numeric_limits<T>::infinity();
    Lanes<T, Isa> highest = -lowest;
    if (!RowLanes<T, Isa>(*sample_, table_, node).widen(0, node.size, lowest, highest))
        [[unlikely]] {
      return others_.push_back(index);
    }
    const std::uint32_t varying = ((1U << kLanesOf<T, Isa>)-1) ^ lanes_up_to(isa, highest, lowest);
    if (varying == 0) return;
    Words<Isa> features;
    Words<Isa> lane;
    load_lanes(features, drawn);
    number_lanes(lane);
    const Words<Isa> is_drawn = lane - static_cast<std::uint32_t>(draw_->n_wanted());
    const Words<Isa> varies = ((Words<Isa>{} + varying) >> (features % 32)) << 31;
    auto kept = reinterpret_cast<Ints<Isa>>(features);
    std::size_t size = keep_lanes(isa, kept, reinterpret_cast<Ints<Isa>>(is_drawn & varies));
    features = reinterpret_cast<Words<Isa>>(kept);
    if (size == 0) [[unlikely]] {
      features = Words<Isa>{} + draw_one_of(varying, node.key);
      size = 1;
    }
    pick(isa, features, lowest);
    pick(isa, features, highest);

    const std::uint32_t first = cuts.size;
    store_lanes(&draws_.lowest[first], lowest);
    store_lanes(&draws_.highest[first], highest);
    store_lanes(&cuts.features[first], features);
    store_lanes(&cuts.missing[first], Words<Isa>{});
    draws_.template hash<Isa>(&cuts.features[first], &cuts.priorities[first], first, size,
                              node.key);
    cuts.add_node(index, static_cast<std::uint32_t>(size));
  }

  /// `features` has a bit for each.
  [[nodiscard, gnu::noinline]] std::uint32_t draw_one_of(std::uint32_t features,
                                                         std::uint64_t key) const {
    std::uint32_t last = 0;
    draw_->draw_more(Random(key), [&](std::uint32_t feature) {
      last = feature;
      return (features >> feature) % 2 == 1;
    });
    return last;
  }

  template <class Isa>
  HORNBEAM_FLATTEN void mark_sides(Isa isa, const OpenNode& node, const RandomCuts& cuts,
                                   RandomCuts::OfNode own) const {
    const RowLanes<T, Isa> rows(*sample_, table_, node);
    Words<Isa> features;
    Lanes<T, Isa> limits;
    load_lanes(features, &cuts.features[own.first_lane]);
    load_lanes(limits, &draws_.limits[own.first_lane]);
    for (std::size_t i = 0, size = node.size; i < size; ++i) {
      Lanes<T, Isa> values;
      rows.read(i, values);
      pick(isa, features, values);
      own.words[i] = lanes_up_to(isa, values, limits);
    }
  }

  const SplitSettings* settings_;
  const Sample* sample_;
  const T* table_;
  FeatureDraw* draw_;
  Scratch<std::uint32_t> drawn_;  ///< By open node, unless each takes all features.
  ThresholdDraws<T> draws_;
  std::vector<std::uint32_t> others_;
};

}  // namespace hornbeam::detail
