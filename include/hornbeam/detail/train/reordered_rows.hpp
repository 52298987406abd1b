// A copy of a fit's table and targets, with the rows in another order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"

namespace hornbeam::detail {

class ReorderedRows {
 public:
  /// Its row i is row `order[i]` of the original.
  ReorderedRows(const TableView& X, const Targets& y, std::span<const RowIndex> order, Job& job)
      : table_(X.dense() != nullptr ? copy(*X.dense(), order, job)
                                    : copy(X.sparse()->by(Compressed::kRows), order)),
        targets_(rows_of<double>(y.y, order), y.n_outputs) {
    targets_.weights = rows_of<double>(y.weights, order);
    targets_.side_data = rows_of<double>(y.side_data, order);
    targets_.groups = rows_of<std::uint32_t>(y.groups, order);
  }

  ReorderedRows(const ReorderedRows&) = delete;
  ReorderedRows& operator=(const ReorderedRows&) = delete;

  [[nodiscard]] const TableView& table() const { return table_; }
  [[nodiscard]] const Targets& targets() const { return targets_; }

 private:
  template <class T>
  static std::vector<T> rows_of(std::span<const T> items, std::span<const RowIndex> order) {
    const std::size_t width = items.size() / order.size();
    std::vector<T> rows;
    rows.reserve(items.size());
    for (const RowIndex row : order) {
      for (const T item : items.subspan(row * width, width)) rows.push_back(item);
    }
    return rows;
  }

  TableView copy(const MatrixView& X, std::span<const RowIndex> order, Job& job) {
    constexpr double kNanosecondsPerValue = 2;
    const std::size_t width = X.n_features();
    return X.with_values([&]<class T>(const T* from) {
      auto& to = std::get<std::vector<T>>(values_);
      to.resize(order.size() * width);
      const std::size_t n_workers =
          job.workers_for(order.size(), kNanosecondsPerValue * static_cast<double>(to.size()));
      for_each_row_block(job, order.size(), 4096, n_workers, [&](RowRange rows, std::size_t) {
        for (std::size_t row = rows.first; row < rows.first + rows.size; ++row) {
          for (std::size_t j = 0; j < width; ++j)
            to[(row * width) + j] = from[X.offset(order[row], j)];
        }
      });
      return MatrixView(to.data(), order.size(), width);
    });
  }

  TableView copy(const SparseView& X, std::span<const RowIndex> order) {
    auto& values = std::get<std::vector<double>>(values_);
    for (const RowIndex row : order) {
      const SparseLine line = X.line(row);
      indices_.insert(indices_.end(), line.indices.begin(), line.indices.end());
      values.insert(values.end(), line.values.begin(), line.values.end());
      starts_.push_back(std::ssize(values));
    }
    return SparseView(Compressed::kRows, order.size(), X.n_features(), starts_, indices_, values);
  }

  std::tuple<std::vector<float>, std::vector<double>> values_;
  std::vector<std::int64_t> starts_{0};
  std::vector<std::int32_t> indices_;
  TableView table_;
  Targets targets_;
};

}  // namespace hornbeam::detail
