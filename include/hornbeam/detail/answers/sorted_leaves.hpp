// Leaves whose rows are sorted by a target, so that a quantile needs no pass over them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/special_values.hpp"
#include "hornbeam/detail/answers/leaves_by_row.hpp"
#include "hornbeam/detail/answers/weighted_rows.hpp"
#include "hornbeam/detail/model/leaf_lists.hpp"
#include "hornbeam/detail/support/count_while.hpp"
#include "hornbeam/detail/support/sort_by_key.hpp"

namespace hornbeam::detail {

/// What a quantile forest keeps of its training rows.
struct TrainingRows {
  std::vector<double> y;
  std::vector<double> weights;
  std::vector<std::uint32_t> groups;

  [[nodiscard]] std::size_t size() const { return weights.size(); }
  [[nodiscard]] std::size_t n_outputs() const { return y.size() / size(); }

  /// A row says nothing of itself, nor of its group, out of bag.
  [[nodiscard]] bool share_group(std::size_t a, std::size_t b) const {
    return groups.empty() ? a == b : groups[a] == groups[b];
  }
};

/// Some rows by their ranks in y, ascending.
struct RankRun {
  std::span<const std::uint32_t> ranks{};
  const double* weights_through = nullptr;  ///< Null if each weighs 1.

  [[nodiscard]] std::size_t count_below(std::size_t end) const {
    return count_while(ranks, [end](std::size_t rank) { return rank < end; });
  }
  [[nodiscard]] double weight_of_first(std::size_t count) const {
    return weights_through == nullptr || count == 0 ? static_cast<double>(count)
                                                    : weights_through[count - 1];
  }
};

/// For one output. Rows without weight are left out.
class SortedLeaves {
 public:
  /// With `by_group`, each leaf is sorted by group first.
  SortedLeaves(const TrainingRows& rows, std::size_t output,
               std::span<const LeafLists<RowIndex>> lists, bool by_group, Job& job)
      : rank_of_(rows.size()), trees_(lists.size()) {
    constexpr double kNanosecondsPerRow = 10;
    const auto y = [&](std::size_t row) { return rows.y[(row * rows.n_outputs()) + output]; };
    std::vector<RowIndex> order(rows.size());
    std::iota(order.begin(), order.end(), RowIndex{0});
    std::erase_if(order, [&](RowIndex row) { return rows.weights[row] == 0; });
    sort_by_key(order, [&](RowIndex row) { return RealKey{y(row)}; });
    for (const RowIndex row : order) {
      rank_of_[row] = static_cast<std::uint32_t>(values_.size());
      values_.push_back(y(row));
      weights_.push_back(rows.weights[row]);
      if (by_group) groups_.push_back(rows.groups[row]);
    }
    is_weighted_ = std::ranges::any_of(weights_, [](double weight) { return weight != 1; });
    if (by_group)
      sort_by_key(order,
                  [&](RowIndex row) { return RealKey{static_cast<double>(rows.groups[row])}; });
    std::ranges::reverse(order);  // A list takes its items from the last.
    const double cost = kNanosecondsPerRow * static_cast<double>(lists.size() * rows.size());
    job.for_each(lists.size(), job.workers_for(lists.size(), cost),
                 [&](std::size_t tree, std::size_t) { trees_[tree] = sorted(lists[tree], order); });
  }

  /// By rank.
  [[nodiscard]] std::span<const double> values() const { return values_; }

  [[nodiscard]] RankRun leaf(std::size_t tree, LeafIndex leaf) const {
    return run_of(tree, trees_[tree].ranks[leaf]);
  }

  /// A row that has weight: with the others of its group in the leaf, or else alone.
  [[nodiscard]] RankRun group_of(std::size_t tree, LeafIndex leaf, std::size_t row) const {
    if (groups_.empty()) return {{&rank_of_[row], 1}, &weights_[rank_of_[row]]};
    const std::span<const std::uint32_t> ranks = trees_[tree].ranks[leaf];
    const std::uint32_t group = groups_[rank_of_[row]];
    const std::size_t end =
        count_while(ranks, [&](std::size_t rank) { return groups_[rank] <= group; });
    const std::size_t begin =
        count_while(ranks, [&](std::size_t rank) { return groups_[rank] < group; });
    return run_of(tree, ranks.subspan(begin, end - begin));
  }

 private:
  struct OfTree {
    LeafLists<std::uint32_t> ranks;
    std::vector<double> weights_through;  ///< From the start of the leaf, or of the group in it.
  };

  [[nodiscard]] RankRun run_of(std::size_t tree, std::span<const std::uint32_t> ranks) const {
    const OfTree& own = trees_[tree];
    return {ranks, is_weighted_ ? own.weights_through.data() + (ranks.data() - own.ranks[0].data())
                                : nullptr};
  }

  [[nodiscard]] OfTree sorted(const LeafLists<RowIndex>& lists,
                              std::span<const RowIndex> order) const {
    std::vector<LeafIndex> leaf_of_row(rank_of_.size(), kNoLeaf);
    for (LeafIndex leaf = 0; leaf < lists.size(); ++leaf) {
      for (const RowIndex row : lists[leaf]) leaf_of_row[row] = leaf;
    }
    std::vector<LeafIndex> leaves;
    std::vector<std::uint32_t> ranks;
    for (const RowIndex row : order) {
      if (leaf_of_row[row] == kNoLeaf) continue;
      leaves.push_back(leaf_of_row[row]);
      ranks.push_back(rank_of_[row]);
    }
    OfTree own{{lists.size(), leaves, [&](std::size_t i) { return ranks[i]; }}, {}};
    for (LeafIndex leaf = 0; is_weighted_ && leaf < lists.size(); ++leaf) {
      double sum = 0;
      for (std::uint32_t group = 0; const std::uint32_t rank : own.ranks[leaf]) {
        if (!groups_.empty() && std::exchange(group, groups_[rank]) != groups_[rank]) sum = 0;
        own.weights_through.push_back(sum += weights_[rank]);
      }
    }
    return own;
  }

  std::vector<std::uint32_t> rank_of_;  ///< By row.
  // By rank.
  std::vector<double> values_;
  std::vector<double> weights_;
  std::vector<std::uint32_t> groups_;
  bool is_weighted_ = false;
  std::vector<OfTree> trees_;
};

/// The distribution that WeightedRows adds up, asked by bisection instead.
class LeafMixture {
 public:
  /// Unless `excluded` is null, it gives the rows that are left out for this training row.
  void assign(const SortedLeaves& sorted, std::span<const LeafIndex> leaves,
              const SortedLeaves* excluded, std::size_t row) {
    values_ = sorted.values();
    parts_.clear();
    for (std::size_t tree = 0; tree < leaves.size(); ++tree) {
      if (leaves[tree] == kNoLeaf) continue;
      Part part{sorted.leaf(tree, leaves[tree]),
                excluded == nullptr ? RankRun{} : excluded->group_of(tree, leaves[tree], row), 0};
      part.weight = part.all.weight_of_first(part.all.ranks.size()) -
                    part.excluded.weight_of_first(part.excluded.ranks.size());
      if (part.all.ranks.size() > part.excluded.ranks.size()) parts_.push_back(part);
    }
  }

  [[nodiscard]] bool empty() const { return parts_.empty(); }

  /// The least value with that share of the weight at or below it, or NaN if there is no weight.
  [[nodiscard]] double quantile(double level) const {
    if (empty()) return kNaN;
    return values_[count_while(values_, [&](const double& value) {
      const double share = share_below(static_cast<std::size_t>(&value - values_.data()) + 1);
      return share == 0 || share < level * kNearlyAll;
    })];
  }

  /// The lesser of the shares that are at most, and at least, this value. It lies between the
  /// quantiles of any smaller level and of 1 less that.
  [[nodiscard]] double depth(double y) const {
    return std::min(share_below(count_while(values_, [y](double value) { return value <= y; })),
                    1 - share_below(count_while(values_, [y](double value) { return value < y; })));
  }

 private:
  struct Part {
    RankRun all;
    RankRun excluded;
    double weight;
  };

  [[nodiscard]] double share_below(std::size_t rank) const {
    double sum = 0;
    for (const auto& [all, excluded, weight] : parts_) {
      const std::size_t n_all = all.count_below(rank);
      const std::size_t n_excluded = excluded.count_below(rank);
      // The counts settle both ends, which a difference of weights could miss.
      if (n_all - n_excluded == all.ranks.size() - excluded.ranks.size()) {
        sum += 1;
      } else if (n_all > n_excluded && weight > 0) {
        sum += std::clamp(
            (all.weight_of_first(n_all) - excluded.weight_of_first(n_excluded)) / weight, 0.0, 1.0);
      }
    }
    return sum / static_cast<double>(parts_.size());
  }

  std::span<const double> values_;
  std::vector<Part> parts_;
};

}  // namespace hornbeam::detail
