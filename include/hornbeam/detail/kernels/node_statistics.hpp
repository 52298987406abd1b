// The statistics of the nodes that a kernel loads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hornbeam/detail/kernels/tree_context.hpp"

namespace hornbeam::detail {

/// One thread's means of reading them, relabelled if the criterion does that.
class NodeStatistics {
 public:
  explicit NodeStatistics(const TreeContext& context)
      : context_(&context), all_(context.statistics) {}

  /// Returns a function of a row's position and the count of statistics, which gives their address.
  [[nodiscard]] auto of(const Rows& node) {
    const bool relabels = all_->traits().relabels;
    return [statistics = relabels ? relabel(node) : all_->data(), rows = node.indices().data(),
            relabels](std::size_t position, auto k) {
      return statistics + ((relabels ? position : rows[position]) * k);
    };
  }

  /// For a row of the last node, the number whose mean stands for a side's value.
  [[nodiscard]] double response(const Rows& node, std::size_t position) const {
    if (all_->equation() == nullptr) return node[position].y;
    return solver_.stepped_value(relabelled_[((position + 1) * all_->size()) - 1]);
  }

  /// For the last node, a function that tells whether a row's balanced statistic is below the mean.
  [[nodiscard]] auto below_mean() const {
    const RowStatistics& own = *all_->influenced_by();
    const std::size_t j = own.traits().balanced;
    return [column = own.data() + j, k = own.size(), mean = influences_.mean(j)](RowIndex row) {
      return column[row * k] < mean;
    };
  }

 private:
  [[gnu::noinline]] const double* relabel(const Rows& node) {
    const std::size_t size = node.size() * all_->size();
    double* statistics = relabelled_.take(size);
    if (const EstimatingEquation* equation = all_->equation()) {
      const auto [inherited, own] = context_->estimates_at(context_->sample->first_position(node));
      std::ranges::copy(inherited, own.begin());
      equation->solve_node(solver_, node, own, statistics);
    } else if (const RowStatistics* own = all_->influenced_by()) {
      influences_.of_rows(own->criterion(), own->data(), own->size(), node, all_->size(),
                          {statistics, size});
    } else {
      all_->write(node, {statistics, size});
    }
    return statistics;
  }

  const TreeContext* context_;
  const RowStatistics* all_;
  Scratch<double> relabelled_;
  EquationSolver solver_;
  Influences influences_;
};

}  // namespace hornbeam::detail
