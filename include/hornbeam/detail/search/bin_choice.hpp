// Chooses the bins in which a large node tries a feature.
//
// A feature of few values gets a bin for each. Any other gets a coarse histogram, whose bins a
// convex score can bound, so that only those that could win are refined.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/search/refiner.hpp"
#include "hornbeam/detail/splitters/forced_path.hpp"
#include "hornbeam/detail/splitters/rank_range.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam::detail {

enum class BinUse : std::uint8_t {
  kNone,     ///< None are chosen, or the feature is constant.
  kByRows,   ///< The criterion scans the sorted rows itself.
  kExact,    ///< Each rank has a bin.
  kBounded,  ///< Those that could win are refined.
  kSorted,   ///< All are refined.
};

class BinChoice {
 public:
  BinChoice() = default;
  BinChoice(const TreeContext& context, const HistogramKernel& kernel, const Rows& node, Scan scan)
      : context_(&context), kernel_(&kernel), node_(node), scan_(scan) {}

  /// At least the numbers in a bin.
  [[nodiscard]] std::size_t bin_width() const {
    return std::max(kernel_->n_numbers(), context_->settings->n_values);
  }

  /// Takes the table's own bins where they serve: those need no look at the node's ranks.
  BinUse take_from_table(Binning& binning) const {
    constexpr std::size_t kFewestRowsCoarse = 2048;
    const Column& column = context_->sample->column(binning.feature);
    if (column.bins == nullptr) return BinUse::kNone;
    binning.bins.size = column.n_bins();
    binning.shift = column.shift;
    binning.end = column.missing_rank;
    if (column.shift == 0)
      return column.n_bins() <= most_exact_bins() ? BinUse::kExact : BinUse::kNone;
    // Further down, a node has so narrow a range of these ranks that a bin for each costs less.
    const bool has_few_ranks = column.missing_rank <= most_exact_bins() / 4;
    const bool pays = node_.size() >= kFewestRowsCoarse &&
                      (has_few_ranks ? 3 * node_.size() >= node_.targets().n_rows()
                                     : context_->sample->fills_columns(node_));
    return pays && can_bound(binning.feature) ? BinUse::kBounded : BinUse::kNone;
  }

  /// Fits bins to the ranks that were gathered, and replaces those. The bins start at `n_bins`,
  /// which grows by them.
  BinUse fit_to_ranks(Binning& binning, std::uint32_t& n_bins) const {
    const std::span<Rank> ranks(binning.of_position, node_.size());
    const RankRange range = range_of(ranks, context_->sample->column(binning.feature).missing_rank);
    if (!range.varies()) return BinUse::kNone;

    const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(ranks.size())));
    std::size_t most_bins = range.span();
    BinUse use = BinUse::kExact;
    if (most_bins > most_exact_bins()) {
      if (!kernel_->bins_single_rows()) return BinUse::kByRows;
      use = can_bound(binning.feature) ? BinUse::kBounded : BinUse::kSorted;
      // Among n rows of noise the best cut stands out by about sqrt(n) rows' worth, so bins must
      // hold fewer than that for their bounds to tell anything.
      most_bins = use == BinUse::kBounded                    ? 3 * root
                  : ranks.size() <= Refiner::kMostRowsAtOnce ? 1
                                                             : root;
    }
    binning.lowest = range.lowest;
    binning.end = range.end;
    binning.shift = static_cast<unsigned>(std::bit_width((range.span() - 1) / most_bins));
    binning.bins.size = ((range.span() - 1) >> binning.shift) + 1;
    binning.bins.first = std::exchange(
        n_bins, n_bins + static_cast<std::uint32_t>(SideBlock::padded(binning.bins.size + 1)));
    vectorized([ranks, binning]<class Isa>(Isa) {
      for (std::size_t first = 0; first < ranks.size(); first += kLanesOf<Rank, Isa>) {
        Words<Isa> some;
        load_lanes(some, &ranks[first]);
        some = some < binning.end ? (some - binning.lowest) >> binning.shift : binning.bins.size;
        store_lanes(&ranks[first], some + binning.bins.first);
      }
    });
    return use;
  }

 private:
  [[nodiscard]] std::size_t most_exact_bins() const {
    if (scan_ != Scan::kFastest) return scan_ == Scan::kExactBins ? kMostItems : 0;
    return std::min(kernel_->most_exact_bins(),
                    std::max<std::size_t>(most_in_cache(bin_width()), 256));
  }

  [[nodiscard]] bool can_bound(std::uint32_t feature) const {
    if (!kernel_->has_bounds() || !kernel_->bins_single_rows() ||
        context_->settings->direction(feature) != 0)
      return false;
    if (scan_ != Scan::kFastest) return scan_ == Scan::kBoundedBins;
    return node_.size() >= kernel_->fewest_bounded_rows();
  }

  const TreeContext* context_ = nullptr;
  const HistogramKernel* kernel_ = nullptr;
  Rows node_;
  Scan scan_ = Scan::kFastest;
};

}  // namespace hornbeam::detail
