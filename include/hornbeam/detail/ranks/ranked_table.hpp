// The training table in the form that growth works on.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>
#include "hornbeam/detail/ranks/column.hpp"
#include "hornbeam/detail/ranks/row_major_codes.hpp"

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/ranks/codes.hpp"
#include "hornbeam/detail/ranks/ranker.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam::detail {

/// Ranks each column once for a whole fit. The caller's table must outlive it.
class RankedTable {
 public:
  /// `n_levels` is empty, or gives each feature's count of levels, with 0 for a numeric one.
  RankedTable(const TableView& X, std::span<const std::uint32_t> n_levels, Job& job)
      : source_(checked(X, n_levels).by(Compressed::kColumns)),
        n_levels_(n_levels.begin(), n_levels.end()),
        columns_(X.n_features()) {
    for (std::uint32_t feature = 0; feature < n_levels.size(); ++feature) {
      if (n_levels[feature] > 0) categorical_.push_back(feature);
    }
    if (const MatrixView* dense = source_.dense()) {
      dense->with_values([&](const auto* values) { rank_dense(*dense, values, job); });
      row_major_.copy(columns_, X.n_rows(), job);
    } else {
      require(categorical_.empty(), "a sparse X cannot have categorical features");
      rank_sparse(*source_.sparse(), job);
    }
    largest_rank_ = std::ranges::max(columns_, {}, &Column::missing_rank).missing_rank;
  }
  RankedTable(const RankedTable&) = delete;
  RankedTable& operator=(const RankedTable&) = delete;

  /// The caller's table; a sparse one is compressed by columns.
  [[nodiscard]] const TableView& source() const { return source_; }
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  [[nodiscard]] std::span<const std::uint32_t> categorical_features() const { return categorical_; }

  /// Up to this many rows, a node is read faster from `Column::codes_by_row`.
  [[nodiscard]] std::size_t most_rows_by_row() const { return row_major_.most_rows(); }

  [[nodiscard]] ShortRows short_rows() const { return row_major_.short_rows(); }
  [[nodiscard]] Rank largest_rank() const { return largest_rank_; }

  /// In a sparse table, the rank of the rows that store nothing.
  [[nodiscard]] Rank zero_rank(std::size_t feature) const { return zero_ranks_[feature]; }

 private:
  static constexpr double kNanosecondsPerValue = 8;
  static constexpr std::size_t kRowsCopiedAtOnce = 128;

  template <class T>
  struct Workspace {
    Ranker<T> ranker;
    Scratch<T> values;
    Scratch<Rank> ranks;
  };

  static TableView checked(const TableView& X, std::span<const std::uint32_t> n_levels) {
    require(X.n_features() > 0 && X.n_features() <= kMostItems, "X has ", X.n_features(),
            " features, but needs from 1 to ", kMostItems);
    require(n_levels.empty() || n_levels.size() == X.n_features(), "n_levels has ", n_levels.size(),
            " counts for ", X.n_features(), " features");
    require(n_levels.empty() || std::ranges::max(n_levels) <= kMostItems,
            "a feature can have at most ", kMostItems, " levels");
    return X;
  }

  // Neighbouring columns are copied out together, so that a row-major table is read once.
  template <class T>
  void rank_dense(const MatrixView& X, const T* values, Job& job) {
    constexpr std::size_t kMostBytesCopied = std::size_t{4} << 20;
    const std::size_t n_rows = X.n_rows();
    const std::size_t n_features = X.n_features();
    const std::size_t n_workers = job.workers_for(
        n_features, kNanosecondsPerValue * static_cast<double>(n_rows * n_features));
    const std::size_t group = std::clamp<std::size_t>(
        std::min(kMostBytesCopied / (n_rows * sizeof(T)), n_features / (2 * n_workers)), 1, 16);
    codes_.resize(n_features);
    listed_values_.resize(n_features);

    std::vector<Workspace<T>> workspaces(n_workers);
    job.for_each((n_features + group - 1) / group, n_workers, [&](auto task, auto worker) {
      const std::size_t first = task * group;
      const std::size_t size = std::min(group, n_features - first);
      const std::size_t pitch = n_rows + 16;  // Keeps the copies out of one cache set.
      T* copies = workspaces[worker].values.take(size * pitch);
      for (std::size_t row = 0; row < n_rows; row += kRowsCopiedAtOnce) {
        copy_columns(X, values + X.offset(row, first), std::min(kRowsCopiedAtOnce, n_rows - row),
                     size, copies + row, pitch);
        if (row % (1U << 18) == 0) job.checkpoint();
      }
      for (std::size_t i = 0; i < size; ++i) {
        rank_column<T>(first + i, {copies + (i * pitch), n_rows}, workspaces[worker]);
      }
    });
  }

  template <class T>
  static void copy_columns(const MatrixView& X, const T* from, std::size_t n_rows,
                           std::size_t n_columns, T* __restrict to, std::size_t pitch) {
    const std::ptrdiff_t stride = X.row_stride();
    for (std::size_t row = 0; X.feature_stride() == 1 && row < n_rows; ++row) {
      __builtin_prefetch(from + X.offset(row, 0));
      __builtin_prefetch(from + X.offset(row, n_columns - 1));
    }
    for (std::size_t column = 0; column < n_columns; ++column, to += pitch) {
      const T* own = from + X.offset(0, column);
#pragma GCC unroll 4
      for (std::size_t row = 0; row < n_rows; ++row) {
        to[row] = own[static_cast<std::ptrdiff_t>(row) * stride];
      }
    }
  }

  template <class T>
  void rank_column(std::size_t feature, std::span<const T> values, Workspace<T>& workspace) {
    const std::span<Rank> ranks(workspace.ranks.take(values.size()), values.size());
    const bool is_categorical = !n_levels_.empty() && n_levels_[feature] > 0;
    const Ranking ranking = is_categorical ? read_levels(feature, values, ranks)
                                           : workspace.ranker.rank(values, ranks.data());
    const Rank largest = ranking.n_ranks - (ranking.has_missing ? 0 : 1);
    codes_[feature] = Codes(values.size(), largest);
    codes_[feature].write([ranks](auto set) {
      for (std::size_t row = 0; row < ranks.size(); ++row) set(row, ranks[row]);
    });
    columns_[feature] = {codes_[feature].view(), ranking.n_ranks, is_categorical};

    if (is_categorical || workspace.ranker.few_values().empty()) return;
    listed_values_[feature] = workspace.ranker.few_values();
    columns_[feature].values = listed_values_[feature].data();
  }

  template <class T>
  Ranking read_levels(std::size_t feature, std::span<const T> values, std::span<Rank> ranks) const {
    Ranking ranking{n_levels_[feature], false};
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double code = values[row];
      const bool is_missing = std::isnan(code);
      require(is_missing || (code >= 0 && code < ranking.n_ranks && code == std::floor(code)),
              "feature ", feature, " has ", ranking.n_ranks, " levels, coded from 0, but row ", row,
              " holds ", code);
      ranks[row] = is_missing ? ranking.n_ranks : static_cast<Rank>(code);
      ranking.has_missing |= is_missing;
    }
    return ranking;
  }

  void rank_sparse(const SparseView& X, Job& job) {
    constexpr std::size_t kFeaturesPerTask = 64;
    const std::size_t n_tasks = (X.n_features() + kFeaturesPerTask - 1) / kFeaturesPerTask;
    const std::size_t n_workers =
        job.workers_for(n_tasks, kNanosecondsPerValue * static_cast<double>(X.n_stored()));
    stored_ranks_.resize(X.n_stored());
    zero_ranks_.resize(X.n_features());

    std::vector<Workspace<double>> workspaces(n_workers);
    job.for_each(n_tasks, n_workers, [&](std::size_t task, std::size_t worker) {
      const std::size_t end = std::min((task + 1) * kFeaturesPerTask, X.n_features());
      for (std::size_t feature = task * kFeaturesPerTask; feature < end; ++feature) {
        rank_sparse_column(X, feature, workspaces[worker]);
      }
    });
  }

  void rank_sparse_column(const SparseView& X, std::size_t feature, Workspace<double>& workspace) {
    const std::span<const double> stored = X.line(feature).values;
    double* with_zero = workspace.values.take(stored.size() + 1);
    *std::ranges::copy(stored, with_zero).out = 0;
    Rank* ranks = workspace.ranks.take(stored.size() + 1);
    const Ranking ranking = workspace.ranker.rank({with_zero, stored.size() + 1}, ranks);

    Rank* kept = stored_ranks_.data() + X.start(feature);
    std::copy_n(ranks, stored.size(), kept);
    zero_ranks_[feature] = ranks[stored.size()];
    const CodeView codes{reinterpret_cast<const std::byte*>(kept), sizeof(Rank), ~0U};
    columns_[feature] = {codes, ranking.n_ranks};
  }

  TableView source_;
  std::vector<std::uint32_t> n_levels_;
  std::vector<std::uint32_t> categorical_;
  std::vector<Column> columns_;
  Rank largest_rank_ = 0;

  std::vector<Codes> codes_;
  RowMajorCodes row_major_;
  std::vector<std::vector<double>> listed_values_;

  std::vector<Rank> stored_ranks_;
  std::vector<Rank> zero_ranks_;
};

}  // namespace hornbeam::detail
