// The SHAP values of shap_block.hpp for one row, with the quadrature points in the lanes.
//
// At a point t, think of a walk that leaves the row's way at random. Where it has followed all
// earlier splits on a feature, whose shares multiply to z, it takes the other side, of share s,
// with the chance (1 - t) z s / (t + (1 - t) z). Once it has strayed on that feature, it goes by
// the shares. The split then credits its feature with
//
//     the chance to get there * z s / (t + (1 - t) z)^2 * (the row's side's mean - the other's).
//
// So one sweep down the splits and one up give all credits, with no stack and no branch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/explain/quadrature.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

class ShapRow {
 public:
  /// Adds to `credits`, which is by the tree's own features and then by slot.
  void explain(const Tree& tree, std::span<const QuadraturePoint> points, const TableView& X,
               std::size_t row, std::span<double> credits, Job& job) {
    const PathShares& shares = tree.path_shares();
    const std::size_t n_slots = tree.shape().n_values;
    inputs_.clear();
    for (const std::uint32_t feature : shares.features) inputs_.push_back(X(row, feature));
    list_values(tree.compact());
    for (std::size_t first = 0; first < points.size(); first += kPoints) {
      vectorized([&](auto) {
        sweep_down(tree.compact().splits, shares, points.subspan(first));
        for (std::size_t slot = 0; slot < n_slots; ++slot) {
          sweep_up(tree.compact().splits, shares, &values_[slot * (1 + tree.n_leaves())]);
          for (std::size_t column = 0; column < inputs_.size(); ++column)
            credits[(column * n_slots) + slot] += sum_of_lanes(sums_[column].lanes);
        }
      });
      job.checkpoint();
    }
  }

 private:
  /// The same with any instruction set, and so are the sums.
  static constexpr std::size_t kPoints = 4;
  using Vector = VectorOf<double, kPoints * sizeof(double)>::Type;

  struct alignas(sizeof(double) * kPoints) Cell {
    Vector lanes;
  };

  /// Arrays by split, and by leaf, start with one place for all nodes of the other kind.
  static std::size_t split_place(Link link) {
    return static_cast<std::uint32_t>((link + 1) & ~(link >> 31));
  }
  static std::size_t leaf_place(Link link) {
    return static_cast<std::uint32_t>(-link & (link >> 31));
  }

  void list_values(const CompactTree& tree) {
    const std::size_t pitch = 1 + tree.n_leaves();
    double* values = values_.take(pitch * tree.shape.n_values);
    std::fill_n(values, pitch * tree.shape.n_values, 0.0);
    for (LeafIndex leaf = 0; leaf < tree.n_leaves(); ++leaf) {
      tree.leaf_values.for_each(
          leaf, [&](std::size_t slot, double value) { values[(slot * pitch) + 1 + leaf] = value; });
    }
  }

  /// Finds each split's chance to go left, and the factor of its left mean less its right.
  void sweep_down(const Splits& splits, const PathShares& shares,
                  std::span<const QuadraturePoint> points) {
    Vector t = Vector{} + 1;
    Cell* factors = factors_.take(1 + splits.size());  // Until a split's turn, its reach.
    factors[1].lanes = Vector{};
    for (std::size_t p = 0; p < std::min(kPoints, points.size()); ++p) {
      t[p] = points[p].position;
      factors[1].lanes[p] = points[p].weight;
    }
    Cell* chances = chances_.take(splits.size());
    bool* follows = follows_.take(1 + (2 * splits.size()));  // By edge.
    follows[0] = true;
    const double* inputs = inputs_.data();
    for (Link link = 0; const Split& split : splits.all()) {
      const PathShares::AtSplit& own = shares[link];
      const bool has_followed = follows[own.earlier_edge];
      const bool is_right = splits.sends_right(split, [&](auto) { return inputs[own.column]; });
      follows[PathShares::edge(link, false)] = (int{has_followed} & int{!is_right}) != 0;
      follows[PathShares::edge(link, true)] = (int{has_followed} & int{is_right}) != 0;

      const double to_left = own.earlier_shares * select(is_right, own.left, -own.right);
      const Vector inverse = 1 / (t + ((1 - t) * own.earlier_shares));
      const Vector pull = inverse * select(has_followed, to_left, 0);
      const Vector left =
          ((1 - t) * pull) + select(has_followed, 1 - static_cast<double>(is_right), own.left);
      const Vector reach = factors[split_place(link)].lanes;
      factors[split_place(split.children[0])].lanes = reach * left;
      factors[split_place(split.children[1])].lanes = reach * (1 - left);
      factors[split_place(link)].lanes = -reach * pull * inverse;
      chances[link++].lanes = left;
    }
  }

  void sweep_up(const Splits& splits, const PathShares& shares, const double* values) {
    Cell* sums = sums_.take(inputs_.size());
    std::fill_n(sums, inputs_.size(), Cell{});
    Cell* means = means_.take(1 + splits.size());
    means[0].lanes = Vector{};
    const Cell* factors = factors_.data();
    const Cell* chances = chances_.data();
    for (auto link = static_cast<Link>(splits.size()); link-- > 0;) {
      const auto [left, right] = splits[link].children;
      const Vector on_right = means[split_place(right)].lanes + values[leaf_place(right)];
      const Vector difference =
          means[split_place(left)].lanes + values[leaf_place(left)] - on_right;
      means[split_place(link)].lanes = on_right + (chances[link].lanes * difference);
      sums[shares[link].column].lanes += factors[split_place(link)].lanes * difference;
    }
  }

  std::vector<double> inputs_;  ///< By column.
  Scratch<double> values_;      ///< By slot and leaf.
  Scratch<bool> follows_;
  Scratch<Cell> chances_;
  Scratch<Cell> factors_;
  Scratch<Cell> means_;
  Scratch<Cell> sums_;  ///< By column.
};

}  // namespace hornbeam::detail
