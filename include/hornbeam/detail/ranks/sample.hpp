// The training table as one tree sees it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/ranks/codes.hpp"
#include "hornbeam/detail/ranks/ranked_table.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// A tree's rows and weights, and its features. Each node is a range of the rows, in ascending
/// order. A categorical feature appears as the positions that this tree gives to its levels.
class Sample {
 public:
  /// `is_shared` if several threads will work on its nodes at once.
  Sample(const RankedTable& table, const Targets& targets, bool is_shared)
      : table_(&table),
        dense_(table.source().dense()),
        sparse_(table.source().sparse()),
        columns_(table.columns()),
        source_(targets, weights_.take(targets.n_rows())) {
    if (table.categorical_features().empty()) return;
    own_columns_.assign(columns_.begin(), columns_.end());
    columns_ = own_columns_;
    positions_.resize(n_features());
    for (const std::uint32_t feature : table.categorical_features()) {
      // Reading a narrow code touches its neighbours, which another thread may be writing.
      Column& column = own_columns_[feature];
      positions_[feature] = Codes(targets.n_rows(), is_shared ? kAbsent : column.missing_rank);
      column.codes = column.codes_by_row = positions_[feature].view();
      std::vector<double>& listed = position_values_.emplace_back(column.missing_rank + 1, kNaN);
      std::iota(listed.begin(), listed.end() - 1, 0.0);
      column.values = listed.data();
    }
  }
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  /// Starts a tree. `weigh(weights)` gives each row of the table its weight; 0 leaves it out.
  template <class Weigh>
  void draw(const Weigh& weigh) {
    const std::span<double> weights(weights_.data(), source_.targets->n_rows());
    weigh(weights);
    RowIndex* kept = rows_.take(weights.size());
    std::size_t n_kept = 0;
    for (RowIndex row = 0; row < weights.size(); ++row) {
      kept[n_kept] = row;
      n_kept += weights[row] > 0 ? 1 : 0;
    }
    n_rows_ = n_kept;
    if (is_sparse()) position_of_row_.assign(weights.size(), kAbsent);
    note_moved(rows());
  }

  [[nodiscard]] const RankedTable& table() const { return *table_; }
  [[nodiscard]] Rows rows() const { return {source_, {rows_.data(), n_rows_}}; }
  [[nodiscard]] bool is_sparse() const { return sparse_ != nullptr; }
  [[nodiscard]] const MatrixView& dense() const { return *dense_; }
  [[nodiscard]] std::size_t n_features() const { return columns_.size(); }
  [[nodiscard]] const Column& column(std::size_t feature) const { return columns_[feature]; }

  /// A dense feature's codes, in the layout that suits a node of this size.
  [[nodiscard]] CodeView codes(const Rows& node, std::size_t feature) const {
    const Column& both = column(feature);
    return node.size() <= table_->most_rows_by_row() ? both.codes_by_row : both.codes;
  }

  /// Whether a dense feature's values are best read from `Column::values`, and not from the table.
  /// A narrow table has all of a row's values in a cache line or two.
  [[nodiscard]] bool reads_listed(std::size_t feature) const {
    constexpr std::size_t kMostFeaturesOfNarrowTable = 32;
    const Column& ranked = column(feature);
    return n_features() <= kMostFeaturesOfNarrowTable ? ranked.is_categorical
                                                      : ranked.values != nullptr;
  }

  /// Where a node's rows start among the tree's.
  [[nodiscard]] std::size_t first_position(const Rows& node) const {
    return static_cast<std::size_t>(node.indices().data() - rows_.data());
  }

  /// A number, a level's position, or NaN.
  [[nodiscard]] double value(RowIndex row, std::size_t feature) const {
    if (is_sparse()) return (*sparse_)(row, feature);
    const Column& ranked = column(feature);
    if (ranked.values != nullptr) return ranked.values[ranked.codes_by_row[row]];
    return (*dense_)(row, feature);
  }

  /// Where `value` will read, if that is likely to miss the cache.
  [[nodiscard]] const void* distant_address(RowIndex row, std::size_t feature) const {
    if (is_sparse() || column(feature).values != nullptr) return this;
    return dense_->with_values(
        [&](const auto* X) -> const void* { return X + dense_->offset(row, feature); });
  }

  /// Writes `convert(value)` for each of a node's rows.
  template <class T, class Convert = std::identity>
  void gather_values(const Rows& node, std::size_t feature, T* __restrict out,
                     Convert convert = {}) const {
    if (is_sparse()) {
      std::fill_n(out, node.size(), convert(0.0));
      for_each_stored(node, feature, [&](std::size_t i, Rank, double x) { out[i] = convert(x); });
      return;
    }
    const auto gather = [&](auto read) {
      for (const RowIndex row : node.indices()) *out++ = convert(read(row));
    };
    const Column& ranked = column(feature);
    const CodeView view = codes(node, feature);
    if (reads_listed(feature)) {
      gather([view, values = ranked.values](RowIndex row) { return values[view[row]]; });
    } else {
      dense_->with_values([&](const auto* X) {
        gather(
            [first = X + dense_->offset(0, feature), stride = dense_->row_stride()](RowIndex row) {
              return double{first[static_cast<std::ptrdiff_t>(row) * stride]};
            });
      });
    }
  }

  /// Writes the rank of each of a node's rows.
  void gather_ranks(const Rows& node, std::size_t feature, Rank* ranks) const {
    if (is_sparse()) {
      std::fill_n(ranks, node.size(), table_->zero_rank(feature));
      for_each_stored(node, feature,
                      [&](std::size_t position, Rank rank, double) { ranks[position] = rank; });
      return;
    }
    codes(node, feature).gather(node.indices(), ranks);
  }

  /// In a sparse table, calls `use(position in the node, rank, value)` for each row of the node
  /// that stores a value, in order. The time follows the smaller of the node and the column.
  template <class Use>
  void for_each_stored(const Rows& node, std::size_t feature, const Use& use) const {
    const auto [rows, values] = sparse_->line(feature);
    const auto emit = [&, values = values](std::size_t position, std::size_t entry) {
      use(position, column(feature).codes[static_cast<RowIndex>(entry)], values[entry]);
    };
    if (rows.size() <= kEntriesPerSearch * node.size()) {
      const std::size_t first = first_position(node);
      for (std::size_t entry = 0; entry < rows.size(); ++entry) {
        const std::size_t position = position_of_row_[static_cast<RowIndex>(rows[entry])] - first;
        if (position < node.size()) emit(position, entry);
      }
      return;
    }
    auto at = rows.begin();
    for (std::size_t position = 0; position < node.size(); ++position) {
      const auto row = static_cast<std::int32_t>(node.indices()[position]);
      at = std::lower_bound(at, rows.end(), row);
      if (at == rows.end()) return;
      if (*at == row) emit(position, static_cast<std::size_t>(at - rows.begin()));
    }
  }

  /// A node's rows, to be reordered. `note_moved` follows.
  std::span<RowIndex> writable(const Rows& node) {
    return {&rows_[first_position(node)], node.size()};
  }

  void note_moved(const Rows& node) {
    if (!is_sparse()) return;
    auto position = static_cast<std::uint32_t>(first_position(node));
    for (const RowIndex row : node.indices()) position_of_row_[row] = position++;
  }

  /// Makes a categorical feature of these rows read as `position_of(level)`. A position past the
  /// count of levels reads as a missing value.
  template <class PositionOf>
  void place_levels(const Rows& rows, std::size_t feature, const PositionOf& position_of) {
    const Column levels = table_->columns()[feature];
    const Rank missing_rank = column(feature).missing_rank;
    positions_[feature].write([&](auto set) {
      for (const RowIndex row : rows.indices()) {
        const Rank level = levels.codes[row];
        set(row, level == levels.missing_rank ? missing_rank
                                              : std::min(position_of(level), missing_rank));
      }
    });
  }

 private:
  static constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t kEntriesPerSearch = 32;

  const RankedTable* table_;
  const MatrixView* dense_;
  const SparseView* sparse_;
  std::span<const Column> columns_;
  std::vector<Column> own_columns_;
  std::vector<Codes> positions_;
  std::vector<std::vector<double>> position_values_;
  Scratch<double> weights_;
  RowSource source_;
  Scratch<RowIndex> rows_;
  std::size_t n_rows_ = 0;
  std::vector<std::uint32_t> position_of_row_;
};

}  // namespace hornbeam::detail
