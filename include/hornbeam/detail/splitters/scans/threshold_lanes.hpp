// Tries a random threshold on several features at once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/splitters/random_threshold.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/splitters/split_record.hpp"

namespace hornbeam::detail {

/// Gives each feature a vector lane, finds its extremes in one pass over a dense node, and sums
/// both sides of its threshold in another. A lane adds its rows in order, as a plain loop would.
class ThresholdLanes {
 public:
  static constexpr std::size_t kFeatures = 4;

  /// They must agree on `Sample::reads_listed`.
  using Features = std::array<std::uint32_t, kFeatures>;

  template <class Terms>
  void scan(const Sample& sample, const Node& node, const Features& features, Terms terms) {
    sums_.take(2 * terms.width() * kFeatures);
    vectorized([=, this, &sample, &node, &features]<class Isa>(Isa) {
      using Values = Lanes<double, AtMostAvx2<Isa>>;
      for (std::size_t lane = 0; lane < kFeatures; lane += sizeof(Values) / sizeof(double)) {
        this->scan_lanes<Values>(sample, node, &features[lane], lane, terms);
      }
    });
  }

  /// False for a lane with missing values, infinities or values too large to sum. Nothing else is
  /// known of it.
  [[nodiscard]] bool is_finite(std::size_t lane) const { return probes_[lane] * 0 == 0; }

  [[nodiscard]] double threshold(std::size_t lane) const { return thresholds_[lane]; }

  /// 0 if the feature is constant.
  [[nodiscard]] std::size_t n_right(std::size_t lane) const { return n_right_[lane]; }

  template <class Terms>
  void write_sides(std::size_t lane, Terms terms, double* left, double* right) const {
    const double* sums = sums_.data() + lane;
    for (std::size_t k = 0; k < terms.width(); ++k, sums += 2 * kFeatures) {
      left[k] = sums[0];
      right[k] = sums[kFeatures];
    }
  }

 private:
  static constexpr std::size_t kRowsAtOnce = 1024;

  template <class Values>
  struct Extremes {
    Values lowest = Values{} + kInfinity;
    Values highest = Values{} - kInfinity;
    Values probe{};  ///< The sum, which is not finite if any value is not.
  };

  template <class Values, class Terms>
  void scan_lanes(const Sample& sample, const Node& node, const std::uint32_t* features,
                  std::size_t first_lane, Terms terms) {
    const std::span<const RowIndex> rows = node.rows.indices();
    const auto chunk_at = [rows](std::size_t first) {
      return rows.subspan(first, std::min(kRowsAtOnce, rows.size() - first));
    };
    // The last chunk to be read stays, which spares a small node a second reading.
    Extremes<Values> extremes;
    for (std::size_t first = (rows.size() - 1) / kRowsAtOnce * kRowsAtOnce;; first -= kRowsAtOnce) {
      read(sample, node.rows, chunk_at(first), features, extremes);
      if (first == 0) break;
    }
    Values thresholds;
    fill_lanes(thresholds, [&](std::size_t lane) { return draw_share(node.key, features[lane]); });
    place_threshold(extremes.lowest, extremes.highest, thresholds);
    store_lanes(&thresholds_[first_lane], thresholds);
    store_lanes(&probes_[first_lane], extremes.probe);

    constexpr std::size_t kWidth = Terms::kWidth;
    std::array<Values, 2 * kWidth> in_registers;
#pragma GCC unroll 8
    for (Values& sum : in_registers) sum = Values{};
    double* in_memory = sums_.data() + first_lane;
    const auto add = [&](std::size_t sum, const Values& terms_of_lanes) {
      if constexpr (kWidth != kAnyWidth) {
        in_registers[sum] += terms_of_lanes;
      } else {
        Values so_far;
        load_lanes(so_far, in_memory + (sum * kFeatures));
        store_lanes(in_memory + (sum * kFeatures), so_far + terms_of_lanes);
      }
    };
    for (std::size_t sum = 0; kWidth == kAnyWidth && sum < 2 * terms.width(); ++sum) {
      store_lanes(in_memory + (sum * kFeatures), Values{});
    }
    using Mask = decltype(thresholds > thresholds);
    Mask n_right{};
    for (std::size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
      const std::span<const RowIndex> chunk = chunk_at(first);
      if (first > 0) read(sample, node.rows, chunk, features, extremes);
      for (std::size_t i = 0; i < chunk.size(); ++i) {
        Values values;
        load_lanes(values, &values_[i * kFeatures]);
        const Mask is_right = values > thresholds;
        n_right -= is_right;
        terms.for_each(first + i, [&](std::size_t k, double term) {
          const auto bits = Mask{} + std::bit_cast<std::int64_t>(term);
          const Mask on_right = bits & is_right;
          add(2 * k, reinterpret_cast<Values>(bits ^ on_right));
          add((2 * k) + 1, reinterpret_cast<Values>(on_right));
        });
      }
    }
    store_lanes(&n_right_[first_lane], n_right);
#pragma GCC unroll 8
    for (std::size_t sum = 0; sum < in_registers.size(); ++sum) {
      store_lanes(in_memory + (sum * kFeatures), Values{in_registers[sum]});
    }
  }

  template <class Values>
  void read(const Sample& sample, const Rows& node, std::span<const RowIndex> chunk,
            const std::uint32_t* features, Extremes<Values>& extremes) {
    constexpr std::size_t kLanes = sizeof(Values) / sizeof(double);
    const auto read_with = [&](const auto& value_of) {
      double* to = values_.data();
      for (const RowIndex row : chunk) {
        Values values;
        fill_lanes(values, [&](std::size_t lane) -> double { return value_of(row, lane); });
        store_lanes(std::exchange(to, to + kFeatures), values);
        extremes.lowest = extremes.lowest < values ? extremes.lowest : values;
        extremes.highest = extremes.highest > values ? extremes.highest : values;
        extremes.probe += values;
      }
    };
    if (sample.reads_listed(features[0])) {
      std::array<CodeView, kLanes> codes;
      std::array<const double*, kLanes> lists{};
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        codes[lane] = sample.codes(node, features[lane]);
        lists[lane] = sample.column(features[lane]).values;
      }
      return read_with(
          [&](RowIndex row, std::size_t lane) { return lists[lane][codes[lane][row]]; });
    }
    const MatrixView& X = sample.dense();
    X.with_values([&](const auto* values) {
      std::array<decltype(values), kLanes> columns{};
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        columns[lane] = values + X.offset(0, features[lane]);
      }
      read_with([&, stride = X.row_stride()](RowIndex row, std::size_t lane) {
        return columns[lane][row * stride];
      });
    });
  }

  alignas(64) std::array<double, kRowsAtOnce * kFeatures> values_{};
  std::array<double, kFeatures> thresholds_{};
  std::array<double, kFeatures> probes_{};
  std::array<std::uint64_t, kFeatures> n_right_{};
  Scratch<double> sums_;  ///< For each statistic, the lanes' left sums and then their right.
};

}  // namespace hornbeam::detail
