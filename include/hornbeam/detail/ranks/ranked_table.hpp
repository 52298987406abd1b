// The training table in the form that growth works on.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/ranks/column.hpp"
#include "hornbeam/detail/ranks/ranker.hpp"
#include "hornbeam/detail/ranks/row_panels.hpp"
#include "hornbeam/detail/ranks/transposed.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"

namespace hornbeam::detail {

/// Which numeric columns of a dense table get ranks. The others are read where they are.
enum class Ranked : std::uint8_t { kNone, kFewValued, kAll };

/// How a fit will read its table.
struct TableUse {
  Ranked ranked = Ranked::kAll;
  std::size_t n_features_tried = kMostItems;  ///< At each node.
  bool is_read_often = false;                 ///< Enough to pay for a copy.
};

/// Ranks each column once for a whole fit. The caller's table must outlive it.
class RankedTable {
 public:
  /// `n_levels` is empty, or gives each feature's count of levels, with 0 for a numeric one.
  RankedTable(const TableView& X, std::span<const std::uint32_t> n_levels, Job& job,
              TableUse use = {})
      : source_(checked(X, n_levels).by(Compressed::kColumns)),
        n_levels_(n_levels.begin(), n_levels.end()),
        columns_(X.n_features()),
        ranked_(use.ranked) {
    for (std::uint32_t feature = 0; feature < n_levels.size(); ++feature) {
      if (n_levels[feature] > 0) categorical_.push_back(feature);
    }
    if (const MatrixView* dense = source_.dense()) {
      if (ranked_ != Ranked::kNone || !categorical_.empty())
        dense->with_values([&](const auto* values) { rank_dense(*dense, values, job); });
      if (use.n_features_tried < X.n_features())
        dense->with_values([&](const auto* values) { mark_constants(*dense, values, job); });
      // Panels pay only if the features of a node tend to share their cache lines.
      if (X.n_features() <= kFeaturesPerLine * use.n_features_tried) {
        panels_.take(columns_, codes_, X.n_rows(), job);
      }
      const auto is_ranked = [](const Column& column) {
        return !column.is_categorical && column.codes.bytes != nullptr;
      };
      const bool has_its_layout =
          dense->feature_stride() == 1 && use.n_features_tried >= X.n_features();
      if (use.is_read_often && !has_its_layout && std::ranges::none_of(columns_, is_ranked))
        copy_ = transpose(*dense, copied_values_, job);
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

  /// Null for a sparse table. If nothing is ranked, one of them may be a copy in that layout: small
  /// nodes are read faster by row, and large ones by column.
  [[nodiscard]] const MatrixView* by_row() const {
    return copy_ && copy_->feature_stride() == 1 ? &*copy_ : source_.dense();
  }
  [[nodiscard]] const MatrixView* by_column() const {
    return copy_ && copy_->feature_stride() != 1 ? &*copy_ : source_.dense();
  }

  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  [[nodiscard]] std::span<const std::uint32_t> categorical_features() const { return categorical_; }

  [[nodiscard]] Rank largest_rank() const { return largest_rank_; }

  /// In a sparse table, the rank of the rows that store nothing.
  [[nodiscard]] Rank zero_rank(std::size_t feature) const { return zero_ranks_[feature]; }

 private:
  static constexpr double kNanosecondsPerValue = 4;
  static constexpr std::size_t kRowsAhead = 32;  ///< Of prefetching.
  static constexpr std::size_t kFeaturesPerLine = 64;

  template <class T>
  struct Workspace {
    Ranker<T> ranker;
    Scratch<T> values;
    Scratch<Rank> ranks;
    std::span<const double> last_list;
    Codes last_numeric, last_categorical;  ///< Apart, as the panels free only the first kind.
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

  // Neighbouring columns are copied out together, so that a row-major table is read few times. All
  // the copies together stay within a third of it.
  template <class T>
  void rank_dense(const MatrixView& X, const T* values, Job& job) {
    const std::size_t n_rows = X.n_rows();
    const std::size_t n_features = X.n_features();
    const std::size_t n_workers = job.workers_for(
        n_features, kNanosecondsPerValue * static_cast<double>(n_rows * n_features));
    const auto group = std::clamp<std::size_t>(n_features / (3 * n_workers), 1, 64 / sizeof(T));
    const std::size_t pitch = n_rows + 16;  // Keeps the copies out of one cache set.
    n_levels_.resize(n_features);
    codes_.resize(n_features);
    listed_values_.resize(n_features);

    std::vector<Workspace<T>> workspaces(n_workers);
    for_each_row_block(job, n_features, group, n_workers, [&](RowRange some, std::size_t worker) {
      Workspace<T>& own = workspaces[worker];
      std::vector<std::size_t> features;
      for (std::size_t j = some.first; j < some.first + some.size; ++j) {
        const bool is_few = ranked_ == Ranked::kFewValued &&
                            own.ranker.may_be_few(values + X.offset(0, j), X.row_stride(), n_rows);
        if (is_few || ranked_ == Ranked::kAll || n_levels_[j] > 0) features.push_back(j);
      }
      const bool is_copied = X.row_stride() != 1 && !features.empty();
      if (is_copied) copy_columns(X, values, features, own.values.take(group * pitch), pitch);
      for (std::size_t i = 0; i < features.size(); ++i) {
        job.checkpoint();
        const T* column = is_copied ? &own.values[i * pitch] : values + X.offset(0, features[i]);
        rank_column<T>(features[i], {column, n_rows}, own);
      }
    });
  }

  template <class T>
  [[gnu::noinline]] static void copy_columns(MatrixView X, const T* values,
                                             std::span<const std::size_t> features,
                                             T* __restrict copies, std::size_t pitch) {
    const auto at = [=](auto row, auto j) { return X.offset(std::min(row, X.n_rows() - 1), j); };
    for (std::size_t first = 0; first < X.n_rows(); first += 4) {  // The pitch has room to spare.
      for (std::size_t i = 0; i < 4; ++i) {
        __builtin_prefetch(values + at(first + i + kRowsAhead, features.front()));
        __builtin_prefetch(values + at(first + i + kRowsAhead, features.back()));
      }
      for (std::size_t k = 0, to = first; k < features.size(); ++k, to += pitch) {
        for (std::size_t i = 0; i < 4; ++i) copies[to + i] = values[at(first + i, features[k])];
      }
    }
  }

  template <class T>
  void rank_column(std::size_t feature, std::span<const T> values, Workspace<T>& own) {
    const std::size_t n_rows = values.size();
    Rank* ranks = own.ranks.take(n_rows);
    const bool is_categorical = n_levels_[feature] > 0;
    const std::optional ranking = is_categorical            ? read_levels(feature, values, ranks)
                                  : ranked_ == Ranked::kAll ? own.ranker.rank(values, ranks)
                                                            : own.ranker.rank_if_few(values, ranks);
    if (!ranking) return;
    // The columns of a large table share huge pages, which spares most page faults.
    const std::size_t block = n_rows * columns_.size() < kHugePage ? 0 : kHugePage;
    const Rank largest = ranking->n_ranks - (ranking->has_missing ? 0 : 1);
    Codes& codes = is_categorical ? own.last_categorical : own.last_numeric;
    codes_[feature] = codes = Codes(n_rows, largest, codes, block);
    codes.write([ranks, n_rows](auto set) {
      for (std::size_t row = 0; row < n_rows; ++row) set(row, ranks[row]);
    });
    columns_[feature] = {codes.view(), ranking->n_ranks, ranking->has_missing, is_categorical};
    columns_[feature].bins = codes.as_bytes();

    constexpr std::size_t kMostListed = 1 << 16;
    const std::size_t share = kMostListed / (1 + (columns_.size() / 16));
    if (is_categorical || ranking->n_ranks > std::clamp(n_rows / 8, share, kMostListed)) return;
    auto& listed = listed_values_[feature] = std::vector<double>(ranking->n_ranks + 1, kNaN);
    for (const Rank* rank = ranking->ranks; const T x : ranking->values) listed[*rank++] = x;
    // Columns on one scale, as pixels or ratings are, share a list, which then stays in the cache.
    const std::span<const double> numbers(listed.data(), ranking->n_ranks);
    if (!numbers.empty() && std::ranges::equal(numbers, own.last_list)) {
      listed = std::vector<double>();
    } else {
      own.last_list = numbers;
    }
    columns_[feature].values = own.last_list.data();
  }

  /// A node whose features are all constant draws on, and would read each such column again. Most
  /// other columns are ruled out by their first rows.
  template <class T>
  void mark_constants(const MatrixView& X, const T* values, Job& job) {
    constexpr std::size_t kRowsAtOnce = 16;
    std::vector<std::size_t> features(X.n_features());
    std::iota(features.begin(), features.end(), std::size_t{0});
    for (std::size_t first = 1; first < X.n_rows() && !features.empty(); first += kRowsAtOnce) {
      job.checkpoint();
      std::erase_if(features, [&, end = std::min(first + kRowsAtOnce, X.n_rows())](auto feature) {
        for (std::size_t row = first; row < end; ++row) {
          if (values[X.offset(row, feature)] != values[X.offset(0, feature)]) return true;
        }
        return false;
      });
    }
    for (const std::size_t feature : features) columns_[feature].is_known_constant = true;
  }

  template <class T>
  auto read_levels(std::size_t feature, std::span<const T> values, Rank* ranks) const {
    typename Ranker<T>::Ranking ranking{n_levels_[feature], false};
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double code = values[row];
      const bool is_missing = std::isnan(code);
      const bool is_level = code >= 0 && code < ranking.n_ranks && code == static_cast<Rank>(code);
      require(is_missing || is_level, "feature ", feature, " has ", ranking.n_ranks,
              " levels, coded from 0, but row ", row, " holds ", code);
      ranks[row] = is_missing ? ranking.n_ranks : static_cast<Rank>(code);
      ranking.has_missing |= is_missing;
    }
    return ranking;
  }

  void rank_sparse(const SparseView& X, Job& job) {
    const std::size_t n_workers =
        job.workers_for(X.n_features(), kNanosecondsPerValue * static_cast<double>(X.n_stored()));
    stored_ranks_.resize(X.n_stored());
    zero_ranks_.resize(X.n_features());

    std::vector<Workspace<double>> workspaces(n_workers);
    for_each_row_block(job, X.n_features(), 64, n_workers, [&](RowRange some, std::size_t worker) {
      Workspace<double>& own = workspaces[worker];
      for (std::size_t feature = some.first; feature < some.first + some.size; ++feature) {
        const std::span<const double> stored = X.line(feature).values;
        double* with_zero = own.values.take(stored.size() + 1);
        *std::ranges::copy(stored, with_zero).out = 0;
        Rank* ranks = own.ranks.take(stored.size() + 1);
        const auto ranking = own.ranker.rank({with_zero, stored.size() + 1}, ranks);

        Rank* kept = stored_ranks_.data() + X.start(feature);
        std::copy_n(ranks, stored.size(), kept);
        zero_ranks_[feature] = ranks[stored.size()];
        const CodeView codes{reinterpret_cast<const std::byte*>(kept), sizeof(Rank), ~0U};
        columns_[feature] = {codes, ranking.n_ranks, ranking.has_missing};
      }
    });
  }

  TableView source_;
  std::vector<std::uint32_t> n_levels_;
  std::vector<std::uint32_t> categorical_;
  std::vector<Column> columns_;
  Ranked ranked_;
  Rank largest_rank_ = 0;

  std::vector<Codes> codes_;
  RowPanels panels_;
  LargeArray copied_values_;
  std::optional<MatrixView> copy_;
  std::vector<std::vector<double>> listed_values_;

  std::vector<Rank> stored_ranks_;
  std::vector<Rank> zero_ranks_;
};

}  // namespace hornbeam::detail
