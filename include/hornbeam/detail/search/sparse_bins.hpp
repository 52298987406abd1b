// Bins a node by a sparse column, in time that follows the column's entries.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/search/histogram_cuts.hpp"

namespace hornbeam::detail {

class SparseBins {
 public:
  /// Fills a histogram from the stored rows, whose keys hold their bins. The other rows go to
  /// `zero_bin`: they are what the node has left.
  void fill(HistogramKernel& kernel, Histogram bins, std::span<const SortKey> stored,
            std::size_t n_rows, std::uint32_t zero_bin) {
    kernel.reserve_bins(bins.size + 1);
    kernel.clear_bins(0, bins.size + 1);
    kernel.add_listed_rows(stored);
    if (stored.size() == n_rows || kernel.add_rest(0, bins.size + 1, zero_bin)) return;

    const std::span<SortKey> others(others_.take(n_rows), n_rows);
    for (std::size_t i = 0; i < n_rows; ++i) others[i] = make_key(zero_bin, i);
    for (const SortKey key : stored) others[position_of(key)] = kStored;
    kernel.add_listed_rows({others.begin(), std::remove(others.begin(), others.end(),
                                                        kStored)});  // NOLINT(modernize-use-ranges)
  }

  /// Offers every cut of a feature, and returns whether it varies.
  bool offer_all(HistogramKernel& kernel, HistogramCuts& cuts, const Sample& sample,
                 const Rows& node, std::uint32_t feature) {
    const Rank zero = sample.table().zero_rank(feature);
    SortKey* stored = keys_.take(node.size());
    std::size_t n_stored = 0;
    sample.for_each_stored(node, feature, [&](std::size_t position, Rank rank, double) {
      stored[n_stored] = make_key(rank, position);
      n_stored += rank != zero ? 1 : 0;
    });
    if (n_stored == 0) return false;
    const std::span<SortKey> keys(stored, n_stored);
    const auto [lowest, highest] = std::ranges::minmax(keys);
    if (n_stored == node.size() && rank_of(lowest) == rank_of(highest)) return false;
    sorter_.sort(keys, rank_of(lowest), rank_of(highest));

    Rank* ranks = ranks_.take(n_stored + 1);
    std::uint32_t size = 0;
    const auto number = [&](std::span<SortKey> some) {
      for (SortKey& key : some) {
        size += size == 0 || ranks[size - 1] != rank_of(key) ? 1 : 0;
        ranks[size - 1] = rank_of(key);
        key = make_key(size - 1, position_of(key));
      }
    };
    const auto positive = std::ranges::lower_bound(keys, zero, {}, rank_of);
    number({keys.begin(), positive});
    const std::uint32_t zero_bin = size++;
    ranks[zero_bin] = zero;
    number({positive, keys.end()});
    const Histogram bins{0,
                         size - (rank_of(highest) == sample.column(feature).missing_rank ? 1 : 0)};
    fill(kernel, bins, keys, node.size(), zero_bin);
    cuts.offer(bins, cuts.add_trial(feature), [ranks](std::uint32_t bin) { return ranks[bin]; });
    return true;
  }

 private:
  static constexpr SortKey kStored = ~SortKey{0};

  KeySorter sorter_;
  Scratch<SortKey> keys_;
  Scratch<SortKey> others_;
  Scratch<Rank> ranks_;
};

}  // namespace hornbeam::detail
