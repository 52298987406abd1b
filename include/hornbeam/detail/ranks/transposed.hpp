// A copy of a dense table in the other layout.
#pragma once

#include <algorithm>
#include <cstddef>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/support/large_array.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"

namespace hornbeam::detail {

/// Writes X to new `storage`: by column if its rows are contiguous, and else by row.
inline MatrixView transpose(const MatrixView& X, LargeArray& storage, Job& job) {
  constexpr std::size_t kRowsPerTask = 256;
  const auto pitch = static_cast<std::ptrdiff_t>(X.n_rows() | 16);  // Spreads over the cache.
  const auto width = static_cast<std::ptrdiff_t>(X.n_features());
  const bool by_column = X.feature_stride() == 1;
  return X.with_values([&]<class T>(const T* from) {
    storage = LargeArray(static_cast<std::size_t>(pitch * width) * sizeof(T));
    T* to = reinterpret_cast<T*>(storage.data());
    const MatrixView copy(to, X.n_rows(), X.n_features(), by_column ? 1 : width,
                          by_column ? pitch : 1);
    const std::size_t n_workers = job.workers_for(X.n_rows(), static_cast<double>(pitch * width));
    for_each_row_block(job, X.n_rows(), kRowsPerTask, n_workers, [&](RowRange some, std::size_t) {
      for (std::size_t feature = 0; feature < X.n_features(); ++feature) {
        for (std::size_t row = some.first; row < some.first + some.size; ++row)
          to[copy.offset(row, feature)] = from[X.offset(row, feature)];
      }
    });
    return copy;
  });
}

}  // namespace hornbeam::detail
