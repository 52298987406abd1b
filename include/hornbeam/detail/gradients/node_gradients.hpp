// The gradients of one node's rows, at one value after another.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/gradients/root_finder.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// A node's weights, each output and each column of side data, side by side. The last row is
/// repeated without weight up to `pitch`, which is a whole number of vectors.
struct RowColumns {
  const double* numbers;
  std::size_t pitch;
};

/// What the solver asks of a criterion.
class GradientSource {
 public:
  virtual ~GradientSource() = default;

  /// Writes the first guess at a root's value.
  virtual void write_start(const Rows& rows, std::span<double> value) const = 0;

  /// Writes `columns.pitch` gradients for each parameter.
  virtual void write_gradients(const Rows& rows, RowColumns columns, std::span<const double> value,
                               double* gradients) const = 0;
};

class NodeGradients {
 public:
  void load(const GradientSource& source, const Rows& rows, std::size_t n_parameters) {
    source_ = &source;
    rows_ = rows;
    pitch_ = (rows.size() + kLanes - 1) / kLanes * kLanes;
    const Targets& targets = rows.targets();
    const std::size_t n_side = rows.source().n_side_columns;
    double* weights = columns_.take((1 + targets.n_outputs + n_side) * pitch_);
    std::fill_n(weights + pitch_ - kLanes, kLanes, 0.0);
    weight_ = 0;
    for (std::size_t i = 0; i < rows.size(); ++i)
      weight_ += weights[i] = rows.source().weights[rows.indices()[i]];
    gather(targets.y.data(), targets.n_outputs, weights + pitch_);
    if (n_side > 0)
      gather(targets.side_data.data(), n_side, weights + ((1 + targets.n_outputs) * pitch_));
    gradients_.take(n_parameters * pitch_);
    residuals_.assign(n_parameters, {kNaN, kNaN, kNaN});
  }

  /// Gives each parameter's residual.
  std::span<const Residual> at(std::span<const double> value) {
    if (std::ranges::equal(value, residuals_, {}, {}, &Residual::at)) return residuals_;
    source_->write_gradients(rows_, {columns_.data(), pitch_}, value, gradients_.data());
    for (std::size_t j = 0; j < value.size(); ++j) residuals_[j] = average(value[j], of(j));
    return residuals_;
  }

  /// How far the first output ranges, or infinity if not at all.
  [[nodiscard]] double range_of_y() const {
    const auto [lowest, highest] = std::ranges::minmax(std::span(columns_.data() + pitch_, pitch_));
    return highest > lowest ? highest - lowest : kInfinity;
  }

  /// One parameter's gradients at the last value.
  [[nodiscard]] const double* of(std::size_t parameter) const {
    return gradients_.data() + (parameter * pitch_);
  }
  [[nodiscard]] const Rows& rows() const { return rows_; }

 private:
  /// As many on every instruction set, so that all add in the same order.
  static constexpr std::size_t kLanes = 8;

  void gather(const double* table, std::size_t width, double* __restrict to) const {
    const std::span<const RowIndex> indices = rows_.indices();
    for (std::size_t j = 0; j < width; ++j, to += pitch_) {
      std::fill_n(to + pitch_ - kLanes, kLanes, table[(indices.back() * width) + j]);
      for (std::size_t i = 0; i < indices.size(); ++i) to[i] = table[(indices[i] * width) + j];
    }
  }

  [[nodiscard]] Residual average(double at, const double* gradients) const {
    return vectorized([=, this, weights = columns_.data()] {
      std::array<double, kLanes> sums{};
      std::array<double, kLanes> sizes{};
      for (std::size_t first = 0; first < pitch_; first += kLanes) {
        _Pragma("GCC unroll 1") for (std::size_t i = 0; i < kLanes; ++i) {
          const double term = weights[first + i] * gradients[first + i];
          sums[i] += term;
          sizes[i] += std::abs(term);
        }
      }
      const auto mean = [this](const std::array<double, kLanes>& x) {
        return (((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]))) / weight_;
      };
      return Residual{at, mean(sums), mean(sizes)};
    });
  }

  const GradientSource* source_ = nullptr;
  Rows rows_;
  std::size_t pitch_ = 0;
  double weight_ = 0;
  Scratch<double> columns_;
  Scratch<double> gradients_;
  std::vector<Residual> residuals_;
};

}  // namespace hornbeam::detail
