// Neighbouring features of a table that is stored by rows, read with a vector lane for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/search/division.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// Of a node's rows, as many features as fit one vector. Spare lanes are zero.
template <class T, class Isa>
class RowLanes {
 public:
  using Values = Lanes<T, Isa>;

  HORNBEAM_FLATTEN RowLanes(const Sample& sample, const T* table, const OpenNode& node,
                            std::size_t first_feature = 0)
      : values_(table + first_feature),
        rows_(sample.rows(node.begin, node.size).indices().data()),
        stride_(sample.dense().row_stride()),
        n_words_(std::min(sample.n_features() - first_feature, kLanesOf<T, Isa>) *
                 (sizeof(T) / 4)) {}

  HORNBEAM_FLATTEN void read(std::size_t position, Values& values) const {
    Words<Isa> words;
    load_first(Isa{}, reinterpret_cast<const std::uint32_t*>(values_ + (rows_[position] * stride_)),
               n_words_, words);
    values = reinterpret_cast<Values>(words);
  }

  /// Widens the extremes by the rows from `first` to `end`. Returns whether those are all finite.
  HORNBEAM_FLATTEN bool widen(std::size_t first, std::size_t end, Values& lowest,
                              Values& highest) const {
    Values sums{};
    for (; first < end; first += 2) {
      Values one;
      Values other;
      read(first, one);
      read(std::min(first + 1, end - 1), other);
      const Values low = one < other ? one : other;
      const Values high = one > other ? one : other;
      lowest = low < lowest ? low : lowest;
      highest = high > highest ? high : highest;
      sums += one + other;
    }
    return lanes_up_to(Isa{}, sums * 0, Values{}) == (1U << kLanesOf<T, Isa>)-1;
  }

 private:
  const T* values_;
  const RowIndex* rows_;
  std::ptrdiff_t stride_;
  std::size_t n_words_;
};

}  // namespace hornbeam::detail
