// Seeded tables with all that makes a split hard to find.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/data/sparse_view.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::test {

enum class Weights : std::uint8_t { kNone, kInteger, kFractional, kSkewed, kSomeZero };

struct TableSpec {
  std::uint64_t seed = 0;
  std::size_t n_rows = 200;
  std::size_t n_features = 6;
  std::uint32_t n_classes = 0;  ///< 0 for positive numbers.
  std::size_t n_outputs = 1;
  Weights weights = Weights::kNone;
  bool has_missing = false;
  bool has_infinities = false;
  bool has_coarse_y = false;  ///< Few distinct targets, and so many tied splits.
};

/// Columns take turns at being continuous, few-valued, a mirror of the first (which ties with it at
/// every cut), mostly zero, many-valued with ties, and binary. A float holds each value exactly.
class RandomTable {
 public:
  explicit RandomTable(const TableSpec& wanted) : spec(wanted), random_(wanted.seed) {
    for (std::size_t row = 0; row < spec.n_rows; ++row) {
      const double first = static_cast<float>(random_.uniform() - 0.5);
      double signal = 0;
      for (std::size_t feature = 0; feature < spec.n_features; ++feature) {
        const double value = draw_value(feature, first);
        if (feature < 2) signal += feature == 0 ? value + 0.5 : value / 5;
        values.push_back(spoil(feature, value));
      }
      for (std::size_t output = 0; output < spec.n_outputs; ++output) y.push_back(draw_y(signal));
      if (spec.weights != Weights::kNone) weights.push_back(row == 0 ? 1 : draw_weight());
    }
  }

  [[nodiscard]] MatrixView view() const { return {values.data(), spec.n_rows, spec.n_features}; }

  [[nodiscard]] Targets targets() const {
    Targets targets(y, spec.n_outputs);
    targets.weights = weights;
    if (spec.n_classes > 0) targets.n_classes.assign(spec.n_outputs, spec.n_classes);
    return targets;
  }

  double& at(std::size_t row, std::size_t feature) {
    return values[(row * spec.n_features) + feature];
  }

  /// Replaces a column by level codes that say something of y, and leaves its missing values.
  void make_categorical(std::size_t feature, std::uint32_t n_levels) {
    for (std::size_t row = 0; row < spec.n_rows; ++row) {
      const auto code = random_.below((n_levels / 2) + 1) + static_cast<std::uint32_t>(y[row]);
      if (!std::isnan(at(row, feature))) at(row, feature) = (7 * code) % n_levels;
    }
  }

  TableSpec spec;
  std::vector<double> values;
  std::vector<double> y;
  std::vector<double> weights;

 private:
  double draw_value(std::size_t feature, double first) {
    switch (feature % 6) {
      case 0:
        return feature == 0 ? first : static_cast<float>(random_.uniform());
      case 1:
        return random_.below(5);
      case 2:
        return -first;
      case 3:
        return random_.below(5) == 0 ? random_.below(40) - 10.0 : 0.0;
      case 4:
        return random_.below(static_cast<std::uint32_t>(spec.n_rows / 2) + 2);
      default:
        return random_.below(2);
    }
  }

  double spoil(std::size_t feature, double value) {
    if (spec.has_missing && feature % 3 != 2 && random_.below(8) == 0) return kNaN;
    if (spec.has_infinities && random_.below(16) == 0) return value > 0 ? kInfinity : -kInfinity;
    return value;
  }

  double draw_y(double signal) {
    const double level = (signal + (2 * random_.uniform())) / 3.8;  // In [0, 1).
    if (spec.n_classes > 0) return std::floor(level * spec.n_classes);
    return 1 + (spec.has_coarse_y ? std::floor(4 * level) : 9 * level * level);
  }

  double draw_weight() {
    if (spec.weights == Weights::kInteger) return 1 + random_.below(4);
    if (spec.weights == Weights::kSomeZero) return 0.1 * random_.below(3);
    const double weight = 0.1 + random_.uniform();
    return spec.weights == Weights::kSkewed ? weight * (1U << random_.below(12)) / 64 : weight;
  }

  Random random_;
};

/// A dense table's non-zeros, by rows, and a few of its zeros stored all the same.
class SparseCopy {
 public:
  explicit SparseCopy(const MatrixView& X) : n_features_(X.n_features()) {
    for (std::size_t row = 0; row < X.n_rows(); ++row) {
      for (std::size_t feature = 0; feature < n_features_; ++feature) {
        if (X(row, feature) == 0 && row % 7 != 0) continue;
        indices_.push_back(static_cast<std::int32_t>(feature));
        values_.push_back(X(row, feature));
      }
      starts_.push_back(static_cast<std::int64_t>(values_.size()));
    }
  }

  [[nodiscard]] SparseView view() const {
    return {Compressed::kRows, starts_.size() - 1, n_features_, starts_, indices_, values_};
  }

 private:
  std::size_t n_features_;
  std::vector<std::int64_t> starts_{0};
  std::vector<std::int32_t> indices_;
  std::vector<double> values_;
};

}  // namespace hornbeam::test
