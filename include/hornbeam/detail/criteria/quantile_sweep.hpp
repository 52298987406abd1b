// Weighted quantiles, of a node and of both sides of a moving cut.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// One output of some rows, in ascending order.
class SortedTargets {
 public:
  struct Entry {
    double y;
    double weight;
    RowIndex row;
  };

  /// The lowest and the highest value that minimise the pinball loss.
  struct Minimisers {
    double lowest;
    double highest;
  };

  void assign(const Rows& rows, std::size_t output) {
    entries_.clear();
    entries_.reserve(rows.size());
    for (const Row& row : rows) entries_.push_back({row.targets[output], row.weight, row.index});
    std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
      return a.y < b.y || (a.y == b.y && a.row < b.row);
    });
    weight_ = rows.weight();
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  [[nodiscard]] Minimisers quantile(double level) const {
    const double slack = 1e-12 * weight_;  // Equal weights must tie whatever their scale.
    std::size_t i = 0;
    double through = entries_[0].weight;
    while (i + 1 < entries_.size() && through < (level * weight_) - slack) {
      through += entries_[++i].weight;
    }
    const bool is_tied = i + 1 < entries_.size() && through <= (level * weight_) + slack;
    return {entries_[i].y, entries_[is_tied ? i + 1 : i].y};
  }

  /// The least pinball loss, per unit of weight.
  [[nodiscard]] double pinball_loss(double level) const {
    const double best = quantile(level).lowest;
    double loss = 0;
    for (const Entry& entry : entries_) {
      loss += entry.weight * std::max(level * (entry.y - best), (1 - level) * (best - entry.y));
    }
    return loss / weight_;
  }

 private:
  std::vector<Entry> entries_;
  double weight_ = 0;
};

/// Follows a quantile of one output on both sides while rows move left. A Fenwick tree over the
/// node's sorted targets holds the left side's sums, so that each step takes logarithmic time
/// whatever the weights.
class QuantileSweep {
 public:
  struct Side {
    double quantile;
    double loss;  ///< The pinball loss, times weight.
  };

  void prepare(const Rows& node, std::size_t output, double level) {
    level_ = level;
    sorted_.assign(node, output);
    centre_ = sorted_.quantile(level).lowest;
    place_of_row_.resize(node.targets().n_rows());
    size_ = std::bit_ceil(node.size());
    all_.assign(size_ + 1, Pair{});
    for (std::uint32_t place = 0; place < node.size(); ++place) {
      place_of_row_[sorted_.entries()[place].row] = place;
      add(all_, place);
    }
  }

  void reset() { left_.assign(size_ + 1, Pair{}); }
  void move_left(RowIndex row) { add(left_, place_of_row_[row]); }

  [[nodiscard]] Side left() const {
    return side([this](std::size_t i) { return left_[i]; });
  }
  [[nodiscard]] Side right() const {
    return side([this](std::size_t i) { return all_[i] - left_[i]; });
  }

 private:
  /// Each holds a weight, and the weighted sum of y less the centre.
  using Fenwick = std::vector<Pair>;

  void add(Fenwick& tree, std::size_t place) const {
    const SortedTargets::Entry& entry = sorted_.entries()[place];
    const Pair sums{entry.weight, entry.weight * (entry.y - centre_)};
    for (std::size_t i = place + 1; i <= size_; i += i & (0 - i)) tree[i] += sums;
  }

  template <class SumsAt>
  [[nodiscard]] Side side(const SumsAt& sums_at) const {
    const Pair total = sums_at(size_);
    const double wanted = level_ * total[0];
    Pair below{};
    std::size_t place = 0;
    for (std::size_t step = size_ / 2; step > 0; step /= 2) {
      const Pair more = below + sums_at(place + step);
      const auto is_short = Pair{more[0], more[0]} < wanted;
      below = is_short ? more : below;
      place += step & static_cast<std::size_t>(is_short[0]);
    }
    const double quantile = sorted_.entries()[std::min(place, sorted_.entries().size() - 1)].y;
    const double y = quantile - centre_;
    const Pair above = total - below;
    return {quantile,
            ((1 - level_) * ((y * below[0]) - below[1])) + (level_ * (above[1] - (y * above[0])))};
  }

  SortedTargets sorted_;
  std::vector<std::uint32_t> place_of_row_;
  Fenwick all_;
  Fenwick left_;
  std::size_t size_ = 0;
  double level_ = 0.5;
  double centre_ = 0;
};

}  // namespace hornbeam::detail
