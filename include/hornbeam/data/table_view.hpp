// The features that a model is fitted on or applied to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/data/sparse_view.hpp"

namespace hornbeam {

using RowIndex = std::uint32_t;

/// A dense or a sparse table. Either converts to it, so callers seldom name this type.
class TableView {
 public:
  TableView(MatrixView dense) : view_(dense) {}               // NOLINT(*-explicit-*)
  TableView(SparseView sparse) : view_(std::move(sparse)) {}  // NOLINT(*-explicit-*)

  [[nodiscard]] const MatrixView* dense() const { return std::get_if<MatrixView>(&view_); }
  [[nodiscard]] const SparseView* sparse() const { return std::get_if<SparseView>(&view_); }

  [[nodiscard]] std::size_t n_rows() const {
    return std::visit([](const auto& view) { return view.n_rows(); }, view_);
  }
  [[nodiscard]] std::size_t n_features() const {
    return std::visit([](const auto& view) { return view.n_features(); }, view_);
  }
  double operator()(std::size_t row, std::size_t feature) const {
    return std::visit([&](const auto& view) { return view(row, feature); }, view_);
  }

  /// The same table, with a sparse one compressed along `lines`.
  [[nodiscard]] TableView by(Compressed lines) const {
    return sparse() != nullptr ? TableView(sparse()->by(lines)) : *this;
  }

 private:
  std::variant<MatrixView, SparseView> view_;
};

}  // namespace hornbeam
