// Path-dependent SHAP values of a block of rows, in one walk of each tree.
//
// On the path to a leaf, let z be the product of the weight shares at one feature's splits, and let
// o be 1 if the row follows all of those splits, else 0. A Shapley weight is a Beta integral, so a
// leaf of value v gives that feature the integral over t from 0 to 1 of
//
//     v * reach(t) * effect(t),  where  reach  = the product over all features of  t o + (1 - t) z
//                                and    effect = (o - z) / (t o + (1 - t) z)  for this feature.
//
// That is a polynomial, which a few quadrature points integrate exactly. An edge changes one
// feature's o and z, so `reach` takes one multiplication on the way down. On the way up, the edge
// credits its change of `effect` to all leaves below it at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/explain/shap_plan.hpp"
#include "hornbeam/detail/explain/subtree_sums.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// Each row has a lane to itself, so its result depends on neither the block nor the vector width.
template <class Isa>
class ShapBlock {
 public:
  ShapBlock(const ShapPlan& plan, const TableView& X, std::size_t first_row, std::size_t n_rows,
            std::size_t n_slots)
      : plan_(&plan),
        n_rows_(n_rows),
        n_slots_(n_slots),
        n_cells_((n_rows + kLanes - 1) / kLanes),
        inputs_(plan.features.size() * n_cells_),
        credits_(inputs_.size() * n_slots),
        last_edge_(plan.features.size()) {
    for (std::size_t row = 0; row < n_rows; ++row) {
      for (std::size_t column = 0; column < plan.features.size(); ++column) {
        inputs_[(column * n_cells_) + (row / kLanes)].lanes[row % kLanes] =
            X(first_row + row, plan.features[column]);
      }
    }
  }

  void add(const Tree& tree, Job& job) {
    const std::span<const QuadraturePoint> points = plan_->points(tree);
    shares_ = &tree.path_shares();
    for (std::size_t first = 0; first < points.size(); first += kMostPoints) {
      points_ = points.subspan(first, std::min(kMostPoints, points.size() - first));
      walk(tree.compact(), job);
    }
  }

  /// Writes the means over `n_trees` to the block's part of a (rows, features, slots) array.
  void write_means(double n_trees, double* out) const {
    const std::size_t width = plan_->column_of.size() * n_slots_;
    for (std::size_t row = 0; row < n_rows_; ++row, out += width) {
      std::fill_n(out, width, 0.0);
      std::size_t cell = row / kLanes;
      for (const std::size_t feature : plan_->features) {
        for (std::size_t slot = 0; slot < n_slots_; ++slot, cell += n_cells_) {
          out[(feature * n_slots_) + slot] = credits_[cell].lanes[row % kLanes] / n_trees;
        }
      }
    }
  }

 private:
  using Vector = Lanes<double, Isa>;
  static constexpr std::size_t kLanes = kRegisterBytes<Isa> / sizeof(double);
  /// More points take further walks, so that memory grows with the depth and not with its square.
  static constexpr std::size_t kMostPoints = 16;
  static constexpr std::size_t kCreditsPerCheckpoint = 1024;
  using ByPoint = std::array<double, kMostPoints>;

  struct alignas(kRegisterBytes<Isa>) Cell {
    Vector lanes;
  };

  /// The step down to `node`. A row that followed the feature's earlier splits stays or strays.
  struct Edge {
    Link node;
    bool is_right;
    std::size_t column;
    std::size_t earlier;  ///< The depth of the last edge on the same feature; 0 if none.
    std::size_t first_sum;
    double z;
    ByPoint inverse;       ///< 1 / (t + (1 - t) z)
    ByPoint stay_credit;   ///< The point's weight times the change of `effect`.
    ByPoint stray_credit;  ///< Likewise.
  };

  Cell* follows(std::size_t depth) { return &follows_[depth * n_cells_]; }
  Cell* reach(std::size_t depth) { return reach_.data() + (depth * n_cells_ * points_.size()); }

  void start(const CompactTree& tree) {
    const std::size_t n_levels = tree.depth + 1;
    path_.resize(n_levels);
    follows_.resize(n_levels * n_cells_);
    reach_.resize(follows_.size() * points_.size());
    sums_.reset(n_slots_, n_cells_ * points_.size());
    path_[0].node = tree.splits.root();
    path_[0].z = 1;
    path_[0].inverse.fill(1);
    for (Cell& cell : std::span(follows(0), n_cells_)) cell.lanes = Vector{} + 1;
    for (Cell& cell : std::span(reach(0), reach(1))) cell.lanes = Vector{} + 1;
  }

  /// The tree has a split, or it would have no points.
  void walk(const CompactTree& tree, Job& job) {
    start(tree);
    std::size_t depth = 0;
    for (bool is_right = false;;) {
      descend(tree.splits, is_right, ++depth);
      is_right = is_leaf(path_[depth].node);
      if (!is_right) continue;
      collect(tree.leaf_values, depth);
      for (; depth > 0 && path_[depth].is_right; --depth) ascend(depth, job);
      if (depth == 0) return;
      ascend(depth--, job);
    }
  }

  void descend(const Splits& splits, bool is_right, std::size_t depth) {
    const Split& parent = splits[path_[depth - 1].node];
    Edge& edge = path_[depth];
    if (is_right) {  // The left sibling's edge is still in place.
      for (std::size_t i = 0; i < n_cells_; ++i) {
        follows(depth)[i].lanes = follows(edge.earlier)[i].lanes - follows(depth)[i].lanes;
      }
    } else {
      const SplitRule rule = splits.rule(parent);
      edge.column = plan_->column_of[rule.feature];
      edge.earlier = last_edge_[edge.column];
      follow_left(splits, rule, depth);
    }
    edge.node = parent.children[is_right ? 1 : 0];
    edge.is_right = is_right;
    edge.first_sum = sums_.size();
    last_edge_[edge.column] = depth;
    extend_reach((*shares_)[path_[depth - 1].node].share(is_right), depth);
  }

  void follow_left(const Splits& splits, const SplitRule& rule, std::size_t depth) {
    const Cell* inputs = &inputs_[path_[depth].column * n_cells_];
    const Cell* before = follows(path_[depth].earlier);
    const Vector none{};
    for (std::size_t i = 0; i < n_cells_; ++i) {
      Vector x = inputs[i].lanes;
      if (rule.is_categorical()) {
        for (std::size_t k = 0; k < kLanes; ++k) x[k] = splits.order(rule).position(x[k]);
      }
      if (rule.missing_left) {
        follows(depth)[i].lanes = x > rule.threshold ? none : before[i].lanes;
      } else {
        follows(depth)[i].lanes = x <= rule.threshold ? before[i].lanes : none;
      }
    }
  }

  void extend_reach(double share, std::size_t depth) {
    Edge& edge = path_[depth];
    const Edge& earlier = path_[edge.earlier];
    const std::size_t n_points = points_.size();
    edge.z = earlier.z * share;
    ByPoint stay_factor;   // NOLINT(*-member-init)
    ByPoint stray_factor;  // NOLINT(*-member-init)
    for (std::size_t p = 0; p < n_points; ++p) {
      const auto [t, weight] = points_[p];
      const double unknown = (1 - t) * edge.z;
      const double earlier_effect = (1 - earlier.z) * earlier.inverse[p];
      edge.inverse[p] = 1 / (t + unknown);
      stay_factor[p] = (t + unknown) * earlier.inverse[p];
      stray_factor[p] = unknown * earlier.inverse[p];
      edge.stay_credit[p] = weight * ((1 - edge.z) * edge.inverse[p] - earlier_effect);
      edge.stray_credit[p] = weight * (1 / (t - 1) - earlier_effect);
    }
    const Cell* above = reach(depth - 1);
    Cell* here = reach(depth);
    for (std::size_t i = 0; i < n_cells_; ++i, above += n_points, here += n_points) {
      const Vector stays = follows(depth)[i].lanes;
      const Vector strays = follows(edge.earlier)[i].lanes - stays;
      const Vector gone = (1 - stays - strays) * share;
      for (std::size_t p = 0; p < n_points; ++p) {
        here[p].lanes = above[p].lanes * (stays * stay_factor[p] + strays * stray_factor[p] + gone);
      }
    }
  }

  void collect(const LeafValues& values, std::size_t depth) {
    const std::span<const Cell> here(reach(depth), reach(depth + 1));
    values.for_each(leaf_of(path_[depth].node), [&](std::size_t slot, double value) {
      if (value == 0) return;
      Cell* sum = sums_.push(slot);
      for (const Cell& cell : here) (sum++)->lanes = cell.lanes * value;
    });
  }

  void ascend(std::size_t depth, Job& job) {
    const Edge& edge = path_[depth];
    const std::size_t n_points = points_.size();
    last_edge_[edge.column] = edge.earlier;
    n_unchecked_ += 1 + sums_.size() - edge.first_sum;
    sums_.merge(path_[depth - 1].first_sum, edge.first_sum, [&](std::size_t slot, const Cell* sum) {
      Cell* credits = &credits_[((edge.column * n_slots_) + slot) * n_cells_];
      for (std::size_t i = 0; i < n_cells_; ++i, sum += n_points) {
        Vector if_stays{};
        Vector if_strays{};
        for (std::size_t p = 0; p < n_points; ++p) {
          if_stays += sum[p].lanes * edge.stay_credit[p];
          if_strays += sum[p].lanes * edge.stray_credit[p];
        }
        const Vector stays = follows(depth)[i].lanes;
        credits[i].lanes += stays * if_stays + (follows(edge.earlier)[i].lanes - stays) * if_strays;
      }
    });
    if (n_unchecked_ > kCreditsPerCheckpoint) {
      n_unchecked_ = 0;
      job.checkpoint();
    }
  }

  const ShapPlan* plan_;
  std::size_t n_rows_;
  std::size_t n_slots_;
  std::size_t n_cells_;                 ///< That hold one number for each row.
  std::vector<Cell> inputs_;            ///< By column.
  std::vector<Cell> credits_;           ///< By column and slot.
  std::vector<std::size_t> last_edge_;  ///< By column, the depth of its last edge on the path.

  const PathShares* shares_ = nullptr;
  std::span<const QuadraturePoint> points_;
  std::vector<Edge> path_;     ///< By depth.
  std::vector<Cell> follows_;  ///< By depth, the o of the edge's feature.
  std::vector<Cell> reach_;    ///< By depth, cell and point.
  SubtreeSums<Cell> sums_;     ///< Of v * reach.
  std::size_t n_unchecked_ = 0;
};

}  // namespace hornbeam::detail
