// The training table as one tree sees it.
#pragma once

#include <algorithm>
#include <cmath>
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
#include "hornbeam/detail/ranks/kept_rows.hpp"
#include "hornbeam/detail/ranks/ranked_table.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// Gives each row of the table its weight in one tree; 0 leaves it out.
struct RowWeighting {
  std::function<void(std::span<double>)> weigh;

  /// The same in bytes, which is tried first. It returns false if they cannot hold the weights.
  std::function<bool(std::span<std::uint8_t>)> count = [](std::span<std::uint8_t>) {
    return false;
  };
};

/// A tree's rows and weights, and its features. Each node is a range of the rows, in ascending
/// order. A categorical feature appears as the positions that this tree gives to its levels.
class Sample {
 public:
  /// `is_shared` if several threads will work on its nodes at once.
  Sample(const RankedTable& table, const Targets& targets, bool is_shared)
      : table_(&table),
        dense_(table.by_row()),
        sparse_(table.source().sparse()),
        columns_(table.columns()),
        source_(targets, {}),
        fewest_rows_by_column_(targets.n_rows() / kSparsestByColumn) {
    if (table.categorical_features().empty()) return;
    own_columns_.assign(columns_.begin(), columns_.end());
    columns_ = own_columns_;
    positions_.resize(n_features());
    for (const std::uint32_t feature : table.categorical_features()) {
      // Reading a narrow code touches its neighbours, which another thread may be writing.
      Column& column = own_columns_[feature];
      positions_[feature] = Codes(targets.n_rows(), is_shared ? kAbsent : column.missing_rank);
      column.codes = positions_[feature].view();
      column.bins = positions_[feature].as_bytes();
      // Among many levels, a rare one may go where the missing values go.
      column.has_missing |= column.missing_rank > kMostFewLevels;
      std::vector<double>& listed = position_values_.emplace_back(column.missing_rank + 1, kNaN);
      std::iota(listed.begin(), listed.end() - 1, 0.0);
      column.values = listed.data();
    }
  }
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  /// Starts a tree.
  void draw(const RowWeighting& weighting) {
    const std::size_t n = source_.targets->n_rows();
    if (const std::span counts(counts_.take(n), n); weighting.count(counts)) {
      source_.weights = {.counts = counts.data()};
      kept_.assign<std::uint8_t>(*source_.targets, counts);
    } else {
      const std::span weights(weights_.take(n), n);
      weighting.weigh(weights);
      source_.weights = {.numbers = weights.data()};
      kept_.assign<double>(*source_.targets, weights);
    }
    if (is_sparse()) position_of_row_.assign(n, kAbsent);
    note_moved(rows());
  }

  [[nodiscard]] const RankedTable& table() const { return *table_; }
  [[nodiscard]] Rows rows() const { return {source_, {kept_.rows(), kept_.size()}}; }
  [[nodiscard]] bool is_sparse() const { return sparse_ != nullptr; }
  [[nodiscard]] const MatrixView& dense() const { return *dense_; }

  /// The same in the layout that suits a node of this size.
  [[nodiscard]] const MatrixView& dense(const Rows& node) const {
    return node.size() >= 3 * fewest_rows_by_column_ ? *table_->by_column() : *dense_;
  }

  [[nodiscard]] std::size_t n_features() const { return columns_.size(); }
  [[nodiscard]] const Column& column(std::size_t feature) const { return columns_[feature]; }

  [[nodiscard]] Rows rows(std::size_t begin, std::size_t size) const {
    return {source_, {kept_.rows() + begin, size}};
  }

  /// Whether all weights are whole numbers that fit a Tag, as a bootstrap's are.
  [[nodiscard]] bool has_counts() const { return kept_.has_counts(); }

  /// They move with the rows, so that a node's are side by side. Only if `has_counts`.
  [[nodiscard]] Tag* tags(const Rows& node) const { return kept_.tags() + first_position(node); }

  /// Whether a node has so many of the table's rows that they share the cache lines of a column.
  [[nodiscard]] bool fills_columns(const Rows& node) const {
    return node.size() >= fewest_rows_by_column_;
  }

  /// A dense feature's codes, in the layout that suits a node of this size.
  [[nodiscard]] CodeView codes(const Rows& node, std::size_t feature) const {
    const Column& own = column(feature);
    return own.bins != nullptr && own.shift == 0 && fills_columns(node) ? own.bin_codes()
                                                                        : own.codes;
  }

  /// Where a node's rows start among the tree's.
  [[nodiscard]] std::size_t first_position(const Rows& node) const {
    return static_cast<std::size_t>(node.indices().data() - kept_.rows());
  }

  /// Calls `use(value_of)`, which gives a row's value of a dense feature.
  template <class Use>
  HORNBEAM_FLATTEN auto read_values(const Rows& node, std::size_t feature, const Use& use) const {
    if (const double* values = column(feature).values) {
      return use([view = codes(node, feature), values](RowIndex row) { return values[view[row]]; });
    }
    return dense_->with_values([&](const auto* X) HORNBEAM_FLATTEN {
      return use([first = X + dense_->offset(0, feature), stride = dense_->row_stride()](
                     RowIndex row) { return double{first[row * stride]}; });
    });
  }

  /// Writes the value of each of a node's rows.
  void gather_values(const Rows& node, std::size_t feature, double* __restrict out) const {
    if (is_sparse()) {
      std::fill_n(out, node.size(), 0.0);
      for_each_stored(node, feature, [&](std::size_t i, Rank, double x) { out[i] = x; });
      return;
    }
    read_values(node, feature, [&](const auto& value_of) {
#pragma GCC unroll 4
      for (const RowIndex row : node.indices()) *out++ = value_of(row);
    });
  }

  /// Whether a dense feature differs among a node's rows.
  [[nodiscard]] bool varies(const Rows& node, std::size_t feature) const {
    if (column(feature).is_known_constant) return false;
    if (const CodeView view = codes(node, feature); view.bytes != nullptr) {
      return std::ranges::any_of(
          node.indices().subspan(1),
          [view, first = view[node.indices()[0]]](RowIndex row) { return view[row] != first; });
    }
    return read_values(node, feature, [rows = node.indices()](const auto& value_of) {
      return std::ranges::any_of(rows.subspan(1), [&, first = value_of(rows[0])](RowIndex row) {
        const double value = value_of(row);
        return value != first && !(std::isnan(value) && std::isnan(first));
      });
    });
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
    return {kept_.rows() + first_position(node), node.size()};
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
    const Column& levels = table_->columns()[feature];
    const auto rank_of = [&, missing = levels.missing_rank](Rank level) {
      return level == missing ? missing : std::min(position_of(level), missing);
    };
    std::vector<Rank> listed(levels.missing_rank < rows.size() ? levels.missing_rank + 1 : 0);
    for (Rank level = 0; level < listed.size(); ++level) listed[level] = rank_of(level);
    positions_[feature].write([=, codes = levels.codes, listed = std::span(listed)](auto set) {
      for (const RowIndex row : rows.indices()) {
        set(row, listed.empty() ? rank_of(codes[row]) : listed[codes[row]]);
      }
    });
  }

 private:
  static constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t kEntriesPerSearch = 32;
  static constexpr std::size_t kSparsestByColumn = 18;

  const RankedTable* table_;
  const MatrixView* dense_;
  const SparseView* sparse_;
  std::span<const Column> columns_;
  std::vector<Column> own_columns_;
  std::vector<Codes> positions_;
  std::vector<std::vector<double>> position_values_;
  Scratch<double> weights_;
  Scratch<std::uint8_t> counts_;
  RowSource source_;
  std::size_t fewest_rows_by_column_;
  KeptRows kept_;
  std::vector<std::uint32_t> position_of_row_;
};

}  // namespace hornbeam::detail
