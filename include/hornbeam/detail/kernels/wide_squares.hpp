// Scores the cuts of sorted rows by the squared error of many centred statistics.
//
// A bin for each row would outgrow the cache, so the rows are summed where they lie, a vector of
// terms at a time. One side's sums are minus the other's, so only the lighter side is summed, from
// its own end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/splitters/row_scan.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

class WideSquares final : public OrderScorer {
 public:
  /// A row's terms are a whole number of these.
  static constexpr std::size_t kWidthUnit = 8;

  /// A node's terms, `width` for each row. The first `n_numbers` are its weight and its sums.
  void load(const double* terms, std::size_t width, std::size_t n_numbers, double weight) {
    terms_ = terms;
    width_ = width;
    weight_ = weight;
    std::fill_n(factors_.take(width), width, 0.0);
    std::fill_n(factors_.data() + 1, n_numbers - 1,
                1 / (weight * static_cast<double>(n_numbers - 1)));
    sums_.take(width);
  }

  void score(std::span<const std::uint32_t> order, Cuts cuts, std::span<double> scores) override {
    vectorized([=, this](auto isa) {
      double* sums = sums_.data();
      std::fill_n(sums, width_, 0.0);
      std::size_t n_scored = 0;
      for (std::size_t at = 0; n_scored < cuts.size() && 2 * sums[0] < weight_; ++at) {
        const double squares = add(isa, order[at], order[std::min(at + 2, order.size() - 1)]);
        if (at + 1 == cuts[n_scored] && 2 * sums[0] <= weight_)
          scores[n_scored++] = scaled(squares);
      }
      std::fill_n(sums, width_, 0.0);
      for (std::size_t at = order.size() - 1, end = cuts.size(); end > n_scored; --at) {
        const double squares = add(isa, order[at], order[std::max<std::size_t>(at, 2) - 2]);
        if (at == cuts[end - 1]) scores[--end] = scaled(squares);
      }
    });
  }

 private:
  /// Adds a row to the side, and returns the sum of its sums' squares.
  template <class Isa>
  HORNBEAM_FLATTEN double add(Isa /*isa*/, std::size_t position, std::size_t coming) const {
    constexpr std::size_t kLanes = kLanesOf<double, Isa>;
    const double* terms = terms_ + (position * width_);
    const double* ahead = terms_ + (coming * width_);
    const double* factors = factors_.data();
    double* sums = sums_.data();
    EightLaneSum<Isa> squares;
    for (std::size_t j = 0, width = width_; j < width;) {
      __builtin_prefetch(ahead + j);
#pragma GCC unroll 4
      for (std::size_t part = 0; part < squares.parts.size(); ++part, j += kLanes) {
        Doubles<Isa> sum;
        Doubles<Isa> other;
        load_lanes(sum, sums + j);
        load_lanes(other, terms + j);
        store_lanes(sums + j, sum += other);
        load_lanes(other, factors + j);
        squares.parts[part] += sum * other * sum;
      }
    }
    return squares.total();
  }

  [[nodiscard]] double scaled(double squares) const {
    const double share = sums_[0] / weight_;
    return squares / (share * (1 - share));
  }

  const double* terms_ = nullptr;
  std::size_t width_ = 0;
  double weight_ = 0;
  Scratch<double> factors_;  ///< Of the squares; 0 for a term that is no statistic.
  Scratch<double> sums_;
};

}  // namespace hornbeam::detail
