// A compressed sparse table in the caller's memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"

namespace hornbeam {

/// What a line of a sparse table is: a row (CSR) or a column (CSC).
enum class Compressed : std::uint8_t { kRows, kColumns };

namespace detail {

/// The stored entries of one line, by ascending index.
struct SparseLine {
  std::span<const std::int32_t> indices;
  std::span<const double> values;

  [[nodiscard]] double at(std::size_t index) const {
    const auto found = std::ranges::lower_bound(indices, static_cast<std::int32_t>(index));
    const bool stored = found != indices.end() && static_cast<std::size_t>(*found) == index;
    return stored ? values[static_cast<std::size_t>(found - indices.begin())] : 0.0;
  }
};

}  // namespace detail

/// Line i holds the entries from `starts[i]` up to `starts[i + 1]`. All other values are zero.
class SparseView {
 public:
  SparseView(Compressed lines, std::size_t n_rows, std::size_t n_features,
             std::span<const std::int64_t> starts, std::span<const std::int32_t> indices,
             std::span<const double> values)
      : lines_(lines),
        n_rows_(n_rows),
        n_features_(n_features),
        starts_(starts),
        indices_(indices),
        values_(values) {
    check();
  }

  [[nodiscard]] std::size_t n_rows() const { return n_rows_; }
  [[nodiscard]] std::size_t n_features() const { return n_features_; }
  [[nodiscard]] std::size_t n_stored() const { return values_.size(); }

  /// The position of a line's first entry among all entries.
  [[nodiscard]] std::size_t start(std::size_t line) const {
    return static_cast<std::size_t>(starts_[line]);
  }

  [[nodiscard]] detail::SparseLine line(std::size_t index) const {
    const std::size_t size = start(index + 1) - start(index);
    return {indices_.subspan(start(index), size), values_.subspan(start(index), size)};
  }

  double operator()(std::size_t row, std::size_t feature) const {
    return lines_ == Compressed::kRows ? line(row).at(feature) : line(feature).at(row);
  }

  /// The same table with the given kind of line: this view, or one that owns a reordered copy.
  [[nodiscard]] SparseView by(Compressed lines) const {
    if (lines == lines_) return *this;
    const auto copy = std::make_shared<Arrays>();
    copy->starts.assign(line_length() + 1, 0);
    for (const std::int32_t index : indices_) ++copy->starts[static_cast<std::size_t>(index) + 1];
    std::partial_sum(copy->starts.begin(), copy->starts.end(), copy->starts.begin());

    copy->indices.resize(n_stored());
    copy->values.resize(n_stored());
    std::vector<std::int64_t> next = copy->starts;
    for (std::size_t old_line = 0; old_line < n_lines(); ++old_line) {
      for (std::size_t entry = start(old_line); entry < start(old_line + 1); ++entry) {
        const auto to = static_cast<std::size_t>(next[static_cast<std::size_t>(indices_[entry])]++);
        copy->indices[to] = static_cast<std::int32_t>(old_line);
        copy->values[to] = values_[entry];
      }
    }
    SparseView view(lines, n_rows_, n_features_, copy->starts, copy->indices, copy->values);
    view.owned_ = copy;
    return view;
  }

 private:
  struct Arrays {
    std::vector<std::int64_t> starts;
    std::vector<std::int32_t> indices;
    std::vector<double> values;
  };

  [[nodiscard]] std::size_t n_lines() const {
    return lines_ == Compressed::kRows ? n_rows_ : n_features_;
  }
  [[nodiscard]] std::size_t line_length() const {
    return lines_ == Compressed::kRows ? n_features_ : n_rows_;
  }

  void check() const {
    require(!starts_.empty() && starts_.size() - 1 == n_lines() && starts_.front() == 0 &&
                std::ranges::is_sorted(starts_) && start(n_lines()) == n_stored() &&
                indices_.size() == n_stored(),
            "sparse X is malformed: its line starts do not match its shape and its entries");
    for (std::size_t index = 0; index < n_lines(); ++index) {
      const auto indices = line(index).indices;
      require(
          indices.empty() ||
              (indices.front() >= 0 && static_cast<std::size_t>(indices.back()) < line_length() &&
               std::ranges::adjacent_find(indices, std::greater_equal{}) == indices.end()),
          "sparse X is malformed: the indices of line ", index, " must ascend and lie below ",
          line_length());
    }
  }

  Compressed lines_;
  std::size_t n_rows_;
  std::size_t n_features_;
  std::span<const std::int64_t> starts_;
  std::span<const std::int32_t> indices_;
  std::span<const double> values_;
  std::shared_ptr<const Arrays> owned_;
};

}  // namespace hornbeam
