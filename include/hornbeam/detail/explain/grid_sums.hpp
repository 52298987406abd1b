// Adds up the leaves that rows reach at the points of a grid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/explain/grid_walk.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"

namespace hornbeam::detail {

/// For a block of rows and of points, the sums over the trees of `width` numbers of a leaf.
class GridSums {
 public:
  void reset(std::size_t n_rows, std::size_t n_points, std::size_t width) {
    n_points_ = n_points;
    width_ = width;
    const std::size_t size = n_rows * width * pitch();
    std::fill_n(sums_.take(size), size, 0.0);
  }

  /// `for_each(tree, leaf, use)` calls `use(slot, number)`.
  template <class ForEach>
  void add(const CompactTree& tree, std::span<const GridVisit> leaves, const ForEach& for_each) {
    vectorized([&tree, leaves, for_each, sums = sums_.data(), pitch = pitch(),
                row_size = width_ * pitch()](auto isa) {
      for (const GridVisit& at : leaves) {
        for_each(tree, leaf_of(at.node), [&](std::size_t slot, double number) HORNBEAM_FLATTEN {
          add_number(isa, at, number, sums + (slot * pitch), row_size);
        });
      }
    });
  }

  /// (rows, points, width)
  [[nodiscard]] std::vector<double> of(RowRange rows) const {
    std::vector<double> own(rows.size * n_points_ * width_);
    for (std::size_t row = 0; row < rows.size; ++row) {
      for (std::size_t slot = 0; slot < width_; ++slot) {
        const double* from = &sums_[(((rows.first + row) * width_) + slot) * pitch()];
        double* to = &own[(row * n_points_ * width_) + slot];
        for (std::size_t point = 0; point < n_points_; ++point) to[point * width_] = from[point];
      }
    }
    return own;
  }

 private:
  [[nodiscard]] std::size_t pitch() const { return padded_to_lanes(n_points_); }

  template <class Isa>
  HORNBEAM_FLATTEN static void add_number(Isa isa, const GridVisit& at, double number, double* sums,
                                          std::size_t row_size) {
    at.points.for_each_vector<kLanesOf<double, Isa>>(
        [&](std::size_t first, std::uint32_t bits) HORNBEAM_FLATTEN {
          for (const std::size_t row : std::span(at.rows, at.n_rows)) {
            double* own = sums + (row * row_size) + first;
            Doubles<Isa> some;
            load_lanes(some, own);
            add_where(isa, bits, number, some);
            store_lanes(own, some);
          }
        });
  }

  std::size_t n_points_ = 0;
  std::size_t width_ = 0;
  Scratch<double> sums_;  ///< (rows, width, points)
};

}  // namespace hornbeam::detail
