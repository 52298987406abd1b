// How a large node's rows are added up in bins and scored: all that its search knows of a loss.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "hornbeam/detail/kernels/block_scorer.hpp"
#include "hornbeam/detail/splitters/row_scan.hpp"
#include "hornbeam/detail/support/key_sort.hpp"
#include "hornbeam/detail/support/with_constant.hpp"

namespace hornbeam::detail {

/// One feature's bins among a kernel's. The bin of its missing values follows the last.
struct Histogram {
  std::uint32_t first = 0;
  std::uint32_t size = 0;

  [[nodiscard]] std::uint32_t missing() const { return first + size; }
};

/// Some cuts of a histogram. Edge e has e bins on its left.
struct Edges {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  bool missing_left = false;
};

/// Where the loaded node's rows find their bins, for a few features at once. Their additions then
/// overlap, and share each row's load.
struct BinSources {
  static constexpr std::size_t kMost = 5;

  /// From one feature's bins to the next one's, where they come from the table. A constant saves a
  /// register and an addition for each.
  static constexpr std::uint32_t kSpacing = 264;

  std::size_t size = 0;

  /// Bytes of the table, `stride` apart for each row, which count from `first_bin`.
  std::array<const std::uint8_t*, kMost> by_row{};
  std::size_t stride = 0;
  std::uint32_t first_bin = 0;

  /// In their place, if the stride is 0.
  std::array<const std::uint32_t*, kMost> by_position{};
};

class HistogramKernel {
 public:
  virtual ~HistogramKernel() = default;

  /// Starts on a node. All that follows is about it.
  virtual NodeScale load(const OpenNode& node) = 0;

  /// The numbers that describe a side: its weight and its sums.
  [[nodiscard]] virtual std::size_t n_numbers() const = 0;

  /// With more distinct values than this, a bin for each costs more than the other ways.
  [[nodiscard]] virtual std::size_t most_exact_bins() const = 0;

  /// With fewer rows than this, the bounds of coarse bins cost more than they save.
  [[nodiscard]] virtual std::size_t fewest_bounded_rows() const { return 48 * (n_numbers() - 1); }

  /// False if a bin for each row would cost more than a scan of the sorted rows.
  [[nodiscard]] virtual bool bins_single_rows() const { return true; }

  /// What scores that scan, unless the criterion does.
  [[nodiscard]] virtual OrderScorer* order_scorer() { return nullptr; }

  /// Forgets all bins.
  virtual void reserve_bins(std::size_t n_bins) = 0;
  virtual void clear_bins(std::size_t first, std::size_t end) = 0;

  virtual void add_rows(const BinSources& sources) = 0;

  /// Each key has a bin in place of a rank.
  virtual void add_listed_rows(std::span<const SortKey> keys) = 0;

  virtual void add_bins(std::size_t first, std::size_t end, std::size_t to) = 0;

  /// Adds the node's rows that are in none of these bins, unless subtraction would lose digits.
  virtual bool add_rest(std::size_t /*first*/, std::size_t /*end*/, std::size_t /*to*/) {
    return false;
  }

  /// Writes the rows of each bin, and of the missing values', in whole vectors. With leaves of one
  /// row, any positive number may stand for a bin that is not empty.
  virtual void count_rows(Histogram bins, std::uint32_t* counts) const = 0;

  /// Writes the sides of some edges to the block, from place `at` on.
  virtual void write_sides(Histogram bins, Edges edges, const SideBlock& block, std::size_t at) = 0;

  /// Whether the score is convex in a way that `raise_bounds` can use.
  [[nodiscard]] virtual bool has_bounds() const = 0;

  /// Raises each bin's bound to what a cut inside it could score. The block has all their edges.
  virtual void raise_bounds(Histogram bins, const SideBlock& block, std::size_t at,
                            double* bounds) = 0;

  /// As `BlockScorer::apply_formula`.
  virtual void score(const SideBlock& block, std::size_t size, double* scores) = 0;
};

/// Calls `add(cell, term)` for each row and source. `read(position, term)` gives a row's Term, and
/// returns its cell of bin 0. A bin's cell lies `width` places after the last one's.
template <class Term, class Width, class Read, class Add>
HORNBEAM_FLATTEN inline void add_by_sources(std::span<const RowIndex> rows,
                                            const BinSources sources, Width width, const Read& read,
                                            const Add& add) {
  const auto add_all = [&](auto n_sources, const auto& bin_of) HORNBEAM_FLATTEN {
    for (std::size_t position = 0; position < rows.size(); ++position) {
      Term term;
      auto* cells = read(position, term);
      const std::size_t offset = rows[position] * sources.stride;
      keep_in_register(cells);
#pragma GCC unroll 5
      for (std::size_t i = 0; i < decltype(n_sources)::value; ++i)
        add(cells + (bin_of(i, position, offset) * width), term);
    }
  };
  with_one_of<1, 2, 3, 4, 5>(sources.size, [&](auto n) HORNBEAM_FLATTEN {
    if (sources.stride == 0) {
      add_all(
          n,
          [bins = sources.by_position](std::size_t i, std::size_t position,
                                       std::size_t) -> std::size_t { return bins[i][position]; });
    } else {
      add_all(n, [bins = sources.by_row](std::size_t i, std::size_t, std::size_t offset) {
        return (i * BinSources::kSpacing) + bins[i][offset];
      });
    }
  });
}

}  // namespace hornbeam::detail
