// An extra tree's cuts where a node tries all features, and a row has them side by side.
//
// Each feature then has a vector lane: a row costs one load for its extremes, and one for its
// sides.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "hornbeam/detail/search/random_cuts.hpp"
#include "hornbeam/detail/search/row_lanes.hpp"

namespace hornbeam::detail {

template <class T>
class CutsByRows {
 public:
  CutsByRows(const TreeContext& context, const T* table)
      : job_(context.settings->job), sample_(context.sample), table_(table) {}

  /// Adds the cuts of some of a batch's nodes, and returns those whose values are not all finite.
  std::span<const std::uint32_t> add(std::span<const OpenNode> nodes,
                                     std::span<const std::uint32_t> open, RandomCuts& cuts) {
    const auto n_features = static_cast<std::uint32_t>(sample_->n_features());
    draws_.reserve(open.size() * n_features);
    others_.clear();
    vectorized([&, nodes, open, n_features]<class Isa>(Isa isa) {
      for (const std::uint32_t i : open) {
        if (!find_extremes(isa, nodes[i], cuts.size)) {
          others_.push_back(i);
          continue;
        }
        for_each_lanes<std::uint32_t, Isa>(
            n_features, [&](std::size_t first, const Words<Isa>& features) HORNBEAM_FLATTEN {
              store_lanes(&cuts.features[cuts.size + first], features);
              store_lanes(&cuts.missing[cuts.size + first], Words<Isa>{});
            });
        draws_.template hash<Isa>(&cuts.features[cuts.size], &cuts.priorities[cuts.size], cuts.size,
                                  n_features, nodes[i].key);
        cuts.add_node(i, n_features);
      }
    });
    vectorized([&, nodes](auto isa) {
      draws_.place(isa, cuts.size, cuts.thresholds.data());
      for (const std::uint32_t i : cuts.nodes()) mark_sides(isa, nodes[i], cuts, cuts.of_node[i]);
    });
    return others_;
  }

 private:
  [[gnu::noinline]] void checkpoint() const { job_->checkpoint(); }

  /// Calls `use(first feature, first position, end, lanes)` for each vector of features and each
  /// few rows, which are so fetched once for all features.
  template <class Isa, class Use>
  HORNBEAM_FLATTEN void for_each_part(Isa /*isa*/, const OpenNode& node, const Use& use) const {
    constexpr std::size_t kRowsAtOnce = 256;
    const std::size_t n_features = sample_->n_features();
    for (std::size_t first = 0; first < node.size; first += kRowsAtOnce) {
      if (first > 0 && first % (64 * kRowsAtOnce) == 0) checkpoint();
      for (std::size_t feature = 0; feature < n_features; feature += kLanesOf<T, Isa>) {
        use(feature, first, std::min<std::size_t>(first + kRowsAtOnce, node.size),
            RowLanes<T, Isa>(*sample_, table_, node, feature));
      }
    }
  }

  /// Returns whether all values are finite.
  template <class Isa>
  HORNBEAM_FLATTEN bool find_extremes(Isa isa, const OpenNode& node, std::size_t lane) const {
    using Values = Lanes<T, Isa>;
    bool are_finite = true;
    for_each_part(isa, node,
                  [&](std::size_t feature, std::size_t first, std::size_t end, const auto& rows)
                      HORNBEAM_FLATTEN {
                        Values lowest = Values{} + std::numeric_limits<T>::infinity();
                        Values highest = -lowest;
                        if (first > 0) load_lanes(lowest, &draws_.lowest[lane + feature]);
                        if (first > 0) load_lanes(highest, &draws_.highest[lane + feature]);
                        are_finite &= rows.widen(first, end, lowest, highest);
                        store_lanes(&draws_.lowest[lane + feature], lowest);
                        store_lanes(&draws_.highest[lane + feature], highest);
                      });
    return are_finite;
  }

  template <class Isa>
  HORNBEAM_FLATTEN void mark_sides(Isa isa, const OpenNode& node, const RandomCuts& cuts,
                                   const RandomCuts::OfNode& own) const {
    for_each_part(isa, node,
                  [&](std::size_t feature, std::size_t first, std::size_t end,
                      const auto& rows) HORNBEAM_FLATTEN {
                    Lanes<T, Isa> limits;
                    load_lanes(limits, &draws_.limits[own.first_lane + feature]);
                    const auto mark = [&, words = cuts.words_of(own, feature)](
                                          bool is_first) HORNBEAM_FLATTEN {
                      for (Lanes<T, Isa> values; first < end; ++first) {
                        rows.read(first, values);
                        const std::uint32_t bits = lanes_up_to(isa, values, limits);
                        words[first] = is_first ? bits : words[first] | (bits << (feature % 32));
                      }
                    };
                    if (feature % 32 == 0) {
                      mark(true);
                    } else {
                      mark(false);
                    }
                  });
  }

  Job* job_;
  const Sample* sample_;
  const T* table_;
  ThresholdDraws<T> draws_;
  std::vector<std::uint32_t> others_;
};

}  // namespace hornbeam::detail
