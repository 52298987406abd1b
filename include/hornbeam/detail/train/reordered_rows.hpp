// A copy of a fit's table and targets, with the rows in another order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"

namespace hornbeam::detail {

class ReorderedRows {
 public:
  /// Its row i is row `order[i]` of the original.
  ReorderedRows(const TableView& X, const Targets& y, std::span<const RowIndex> order, Job& job)
      : table_(X.dense() != nullptr ? copy(*X.dense(), order, job)
                                    : copy(X.sparse()->by(Compressed::kRows), order)),
        targets_(rows_of<double>(y.y, order, y_), y.n_outputs) {
    targets_.weights = rows_of<double>(y.weights, order, weights_);
    targets_.side_data = rows_of<double>(y.side_data, order, side_data_);
    targets_.groups = rows_of<std::uint32_t>(y.groups, order, groups_);
  }

  ReorderedRows(const ReorderedRows&) = delete;
  ReorderedRows& operator=(const ReorderedRows&) = delete;

  [[nodiscard]] const TableView& table() const { return table_; }
  [[nodiscard]] const Targets& targets() const { return targets_; }

 private:
  template <class T>
  static std::span<const T> rows_of(std::span<const T> items, std::span<const RowIndex> order,
                                    Scratch<T>& memory) {
    const std::size_t width = items.size() / order.size();
    T* to = memory.take(items.size());
    for (const RowIndex row : order) to = std::copy_n(items.data() + (row * width), width, to);
    return {memory.data(), items.size()};
  }

  TableView copy(const MatrixView& X, std::span<const RowIndex> order, Job& job) {
    constexpr double kNanosecondsPerValue = 2;
    const std::size_t width = X.n_features();
    return X.with_values([&]<class T>(const T* from) {
      T* to = std::get<Scratch<T>>(dense_).take(order.size() * width);
      const std::size_t n_workers = job.workers_for(
          order.size(), kNanosecondsPerValue * static_cast<double>(order.size() * width));
      for_each_row_block(job, order.size(), 4096, n_workers, [&](RowRange rows, std::size_t) {
        for (std::size_t row = rows.first; row < rows.first + rows.size; ++row) {
          for (std::size_t j = 0; j < width; ++j)
            to[(row * width) + j] = from[X.offset(order[row], j)];
        }
      });
      return MatrixView(to, order.size(), width);
    });
  }

  TableView copy(const SparseView& X, std::span<const RowIndex> order) {
    for (const RowIndex row : order) {
      const SparseLine line = X.line(row);
      indices_.insert(indices_.end(), line.indices.begin(), line.indices.end());
      values_.insert(values_.end(), line.values.begin(), line.values.end());
      starts_.push_back(std::ssize(values_));
    }
    return SparseView(Compressed::kRows, order.size(), X.n_features(), starts_, indices_, values_);
  }

  // Nodes read these at random, which is faster in the huge pages of a Scratch.
  std::tuple<Scratch<float>, Scratch<double>> dense_;
  Scratch<double> y_;
  Scratch<double> weights_;
  Scratch<double> side_data_;
  Scratch<std::uint32_t> groups_;

  std::vector<double> values_;
  std::vector<std::int64_t> starts_{0};
  std::vector<std::int32_t> indices_;
  TableView table_;
  Targets targets_;
};

}  // namespace hornbeam::detail
