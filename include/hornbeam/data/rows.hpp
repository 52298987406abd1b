// Training rows as a criterion sees them: targets and weights, but no features.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/support/checked_span.hpp"
#include "hornbeam/detail/support/no_contraction.hpp"

namespace hornbeam {

struct Row {
  double y;         ///< The first output; for a classifier, its class index.
  double weight;    ///< In this tree, so it includes how often the bootstrap drew the row.
  Outputs targets;  ///< All outputs.
  SideData side_data;
  RowIndex index;  ///< In the training table.
};

namespace detail {

/// Each row's weight in one tree. Small whole numbers, as a bootstrap's are, take a byte each.
struct RowWeights {
  const double* numbers = nullptr;
  const std::uint8_t* counts = nullptr;  ///< In their place, unless null.

  double operator[](RowIndex row) const { return counts != nullptr ? counts[row] : numbers[row]; }
};

/// Where the rows of one tree find their data.
struct RowSource {
  RowSource(const Targets& all, RowWeights weight_of_row)
      : targets(&all), weights(weight_of_row), n_side_columns(all.n_side_columns()) {}

  [[nodiscard, gnu::always_inline]] Row operator[](RowIndex row) const {
    const double* y = targets->y.data() + (row * targets->n_outputs);
    return {*y,
            weights[row],
            {y, targets->n_outputs},
            targets->side_data.unchecked_subspan(row * n_side_columns, n_side_columns),
            row};
  }

  const Targets* targets;
  RowWeights weights;
  std::size_t n_side_columns;
};

}  // namespace detail

/// A view of some rows, valid during the call that it is passed to.
class Rows {
 public:
  class Iterator {
   public:
    using value_type = Row;                  // NOLINT(*-identifier-naming)
    using difference_type = std::ptrdiff_t;  // NOLINT(*-identifier-naming)

    Iterator() = default;
    Iterator(const detail::RowSource* source, const RowIndex* at) : source_(source), at_(at) {}
    [[gnu::always_inline]] Row operator*() const { return (*source_)[*at_]; }
    Iterator& operator++() {
      ++at_;
      return *this;
    }
    Iterator operator++(int) { return {source_, at_++}; }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    const detail::RowSource* source_ = nullptr;
    const RowIndex* at_ = nullptr;
  };

  Rows() = default;
  Rows(const detail::RowSource& source, std::span<const RowIndex> indices)
      : source_(&source), indices_(indices) {}

  [[nodiscard]] std::size_t size() const { return indices_.size(); }
  [[gnu::always_inline]] Row operator[](std::size_t position) const {
    return (*source_)[indices_[position]];
  }
  [[nodiscard]] Iterator begin() const { return {source_, indices_.data()}; }
  [[nodiscard]] Iterator end() const { return {source_, indices_.data() + size()}; }

  /// The two sides of a cut.
  [[nodiscard]] Rows before(std::size_t cut) const { return with(indices_.first(cut)); }
  [[nodiscard]] Rows from(std::size_t cut) const { return with(indices_.subspan(cut)); }

  /// Other rows of the same tree.
  [[nodiscard]] Rows with(std::span<const RowIndex> indices) const { return {*source_, indices}; }

  [[nodiscard]] double weight() const {
    double weight = 0;
    for (const RowIndex row : indices_) weight += source_->weights[row];
    return weight;
  }

  [[nodiscard]] std::span<const RowIndex> indices() const { return indices_; }
  [[nodiscard]] const detail::RowSource& source() const { return *source_; }
  [[nodiscard]] const Targets& targets() const { return *source_->targets; }

 private:
  const detail::RowSource* source_ = nullptr;
  std::span<const RowIndex> indices_;
};

namespace detail {

/// Every row of some targets, with the weights that the caller gave.
class AllRows {
 public:
  explicit AllRows(const Targets& targets)
      : weights_(targets.weights_or_ones()),
        indices_(targets.n_rows()),
        source_(targets, {weights_.data()}) {
    std::iota(indices_.begin(), indices_.end(), RowIndex{0});
  }
  AllRows(const AllRows&) = delete;
  AllRows& operator=(const AllRows&) = delete;

  [[nodiscard]] Rows rows() const { return {source_, indices_}; }

 private:
  std::vector<double> weights_;
  std::vector<RowIndex> indices_;
  RowSource source_;
};

}  // namespace detail

}  // namespace hornbeam
