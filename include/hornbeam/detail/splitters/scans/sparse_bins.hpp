// Bins a node by a sparse column, in time that follows the column's entries.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/splitters/scans/items.hpp"
#include "hornbeam/detail/splitters/scans/unstored_rows.hpp"
#include "hornbeam/detail/support/key_sort.hpp"

namespace hornbeam::detail {

class SparseBins {
 public:
  template <class Terms>
  void start_node(Terms terms, std::size_t n_rows) {
    unstored_.start_node(terms, n_rows);
    keys_.take(n_rows);
    positions_.take(n_rows);
  }

  /// One bin for each rank in the node, or none if all rows are zero.
  template <class Terms>
  SortedBins fill(const Sample& sample, const Rows& node, std::size_t feature, Terms terms) {
    std::size_t n_stored = 0;
    sample.for_each_stored(node, feature, [&](std::size_t position, Rank rank, double) {
      keys_[n_stored] = make_key(rank, position);
      positions_[n_stored] = static_cast<std::uint32_t>(position);
      n_stored += rank != sample.table().zero_rank(feature) ? 1 : 0;
    });
    if (n_stored == 0) return {nullptr, 0};
    const std::span<SortKey> keys(keys_.data(), n_stored);
    const auto [lowest, highest] = std::ranges::minmax(keys);
    sorter_.sort(keys, rank_of(lowest), rank_of(highest));

    const std::size_t width = terms.width();
    Bin* bins = bins_.take(n_stored + 1);
    std::uint32_t n_bins = 0;
    for (const SortKey key : keys) {
      if (n_bins == 0 || bins[n_bins - 1].rank != rank_of(key)) {
        std::fill_n(sums_.extend(n_bins * width, (n_bins + 2) * width) + (n_bins * width), width,
                    0.0);
        bins[n_bins] = {rank_of(key), n_bins, 0};
        ++n_bins;
      }
      terms.add_to(&sums_[(n_bins - 1) * width], position_of(key));
      ++bins[n_bins - 1].n_rows;
    }
    if (n_stored == node.size()) return {bins, n_bins};

    unstored_.sum(terms, {positions_.data(), n_stored}, &sums_[n_bins * width]);
    Bin* zeros = bins + n_bins;
    *zeros = {sample.table().zero_rank(feature), n_bins,
              static_cast<std::uint32_t>(node.size() - n_stored)};
    std::rotate(std::ranges::lower_bound(bins, zeros, zeros->rank, {}, &Bin::rank), zeros,
                zeros + 1);
    return {bins, n_bins + 1};
  }

  [[nodiscard]] const double* sums() const { return sums_.data(); }

 private:
  UnstoredRows unstored_;
  KeySorter sorter_;
  Scratch<SortKey> keys_;
  Scratch<std::uint32_t> positions_;
  Scratch<Bin> bins_;
  Scratch<double> sums_;
};

}  // namespace hornbeam::detail
