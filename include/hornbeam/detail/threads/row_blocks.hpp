// Cuts the rows of a table into tasks.
#pragma once

#include <cstddef>

#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam::detail {

/// Consecutive rows of a table.
struct RowRange {
  std::size_t first;
  std::size_t size;
};

/// Calls `body(RowRange, worker)` for blocks of at most `most_rows`, and as many for each worker.
template <class Body>
void for_each_row_block(Job& job, std::size_t n_rows, std::size_t most_rows, std::size_t n_workers,
                        const Body& body) {
  const std::size_t n_rounds = (n_rows + (most_rows * n_workers) - 1) / (most_rows * n_workers);
  const std::size_t n_blocks = n_rounds * n_workers;
  job.for_each(n_blocks, n_workers, [&](std::size_t block, std::size_t worker) {
    const std::size_t first = n_rows * block / n_blocks;
    body(RowRange{first, (n_rows * (block + 1) / n_blocks) - first}, worker);
  });
}

}  // namespace hornbeam::detail
