// The kernels of extra trees: they sum a node's rows on either side of a threshold in each lane.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/dense_kernel.hpp"
#include "hornbeam/detail/kernels/squared_error_lanes.hpp"

namespace hornbeam::detail {

/// Up to two vectors of one node's cuts, and the place of their sides in a block.
template <class Isa>
struct CutLanes {
  static constexpr std::size_t kLanes = kLanesOf<double, Isa>;

  std::span<const std::uint32_t> words;  ///< By row, with a bit for each cut that sends it left.
  std::uint32_t first_bit;
  std::uint32_t size;
  std::size_t node;  ///< Its place in the batch.
  const SideBlock& block;
  std::size_t at;

  /// Calls `use(lanes)` for each vector.
  template <class Use>
  HORNBEAM_FLATTEN void for_each_vector(const Use& use) const {
    for (std::uint32_t first = 0; first < size; first += kLanes)
      use(CutLanes{words, first_bit + first, std::min<std::uint32_t>(size - first, kLanes), node,
                   block, at + first});
  }

  /// Calls `use(row of the batch, its bits)` for each row.
  template <class Use>
  HORNBEAM_FLATTEN void for_each_row(const Use& use) const {
    for (std::size_t i = 0; i < words.size(); ++i)
      use((node * words.size()) + i, words[i] >> first_bit);
  }

  /// Sums two terms of the rows on one side, which for the batch's rows lie `width` apart. `sums`
  /// has the two for one vector of cuts, or for both.
  template <bool IsLeft = true, std::size_t N>
  HORNBEAM_FLATTEN void sum(const double* terms, std::size_t width,
                            std::array<Doubles<Isa>, N>& sums) const {
    terms += node * words.size() * width;
    const auto add = [&](std::size_t i, std::array<Doubles<Isa>, N>& to) HORNBEAM_FLATTEN {
      const std::uint32_t bits = (IsLeft ? words[i] : ~words[i]) >> first_bit;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < N; ++j)
        add_where(Isa{}, bits >> (j / 2 * kLanes), terms[(i * width) + (j % 2)], to[j]);
    };
    constexpr std::size_t kFewestRowsAlternating = 32;
    std::array<Doubles<Isa>, N> others{};
    sums = others;
    if (words.size() < kFewestRowsAlternating) {
      for (std::size_t i = 0; i < words.size(); ++i) add(i, sums);
      return;
    }
    // Two sums in turn hide the wait for each addition.
    if (words.size() % 2 == 1) add(0, sums);
    for (std::size_t i = words.size() % 2; i < words.size(); i += 2) {
      add(i, others);
      add(i + 1, sums);
    }
#pragma GCC unroll 4
    for (std::size_t j = 0; j < N; ++j) sums[j] += others[j];
  }

  /// Writes number `j` of both sides.
  HORNBEAM_FLATTEN void store(std::size_t j, const Doubles<Isa>& left, const Doubles<Isa>& right,
                              std::size_t lane = 0) const {
    store_lanes(block.left(j) + at + lane, left);
    store_lanes(block.right(j) + at + lane, right);
  }
};

/// For any terms. Each side is summed by itself.
template <class Kernel>
class DenseSums {
 public:
  explicit DenseSums(const TreeContext& context) : kernel_(context) {}

  [[nodiscard]] Kernel& kernel() { return kernel_; }
  [[nodiscard]] std::size_t n_numbers() const { return kernel_.n_numbers(); }
  void load(std::span<const OpenNode> nodes, NodeScale* scales) { kernel_.load(nodes, scales); }

  template <class Isa>
  HORNBEAM_FLATTEN void write_sides(const CutLanes<Isa>& all) const {
    for (std::size_t j = 0; j < n_numbers(); j += 2)
      all.for_each_vector([&](const CutLanes<Isa>& cuts) HORNBEAM_FLATTEN {
        std::array<Doubles<Isa>, 2> lefts{};
        std::array<Doubles<Isa>, 2> rights{};
        cuts.sum(kernel_.terms() + j, kernel_.width(), lefts);
        cuts.template sum<false>(kernel_.terms() + j, kernel_.width(), rights);
        cuts.store(j, lefts[0], rights[0]);
        if (j + 1 < n_numbers()) cuts.store(j + 1, lefts[1], rights[1]);
      });
  }

 private:
  Kernel kernel_;
};

/// For one quadratic statistic with whole-number weights.
class SquaredErrorSums {
 public:
  explicit SquaredErrorSums(const TreeContext& context) : kernel_(context) {}

  static std::size_t n_numbers() { return 2; }
  void load(std::span<const OpenNode> nodes, NodeScale* scales) { kernel_.load(nodes, scales); }

  template <class Isa>
  HORNBEAM_FLATTEN void write_sides(const CutLanes<Isa>& cuts) const {
    const double* totals = kernel_.totals() + (2 * cuts.node);
    const auto write = [&, all = totals[0], mean = totals[1]](auto&& lefts) HORNBEAM_FLATTEN {
      cuts.sum(kernel_.terms(), 2, lefts);
#pragma GCC unroll 2
      for (std::size_t j = 0; j < lefts.size(); j += 2) {
        const Doubles<Isa> excess = lefts[j + 1] - (lefts[j] * mean);
        cuts.store(0, lefts[j], all - lefts[j], j / 2 * cuts.kLanes);
        cuts.store(1, excess, -excess, j / 2 * cuts.kLanes);
      }
    };
    if (cuts.size <= cuts.kLanes) return write(std::array<Doubles<Isa>, 2>{});
    write(std::array<Doubles<Isa>, 4>{});
  }

 private:
  SquaredErrorLanes kernel_;
};

}  // namespace hornbeam::detail
