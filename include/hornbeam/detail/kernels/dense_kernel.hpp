// The kernel for real weights: each row adds a short vector of doubles, its terms.
//
// Each side of a cut is summed from its own end, never as the total less the other side. That keeps
// sums of non-negative statistics from going negative, and small sums from losing their digits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/histogram_kernel.hpp"
#include "hornbeam/detail/kernels/lane_scorer.hpp"

namespace hornbeam::detail {

/// A row's terms, and a bin, are its weight, its sums, padding, and last its count of rows. A
/// subclass writes the terms and scores them.
class DenseKernel : public HistogramKernel, public LaneKernel {
 public:
  explicit DenseKernel(const TreeContext& context) : context_(&context), scorer_(context) {}

  [[nodiscard]] std::size_t n_numbers() const final { return n_numbers_; }

  /// Of the batch's rows, node after node, `width()` numbers each.
  [[nodiscard]] const double* terms() const { return terms_.data(); }
  [[nodiscard]] std::size_t width() const { return width_; }

  void reserve_bins(std::size_t n_bins) final { bins_.take(n_bins * width_); }
  void clear_bins(std::size_t first, std::size_t end) final {
    std::fill(bin(first), bin(end), 0.0);
  }

  void add_rows(const BinSources& sources) override {
    vectorized([&sources, rows = rows_.indices(), terms = terms(), bins = bin(sources.first_bin),
                width = width_] {
      if (width > 2 * kQuad) {
        const auto read = [&](std::size_t position, const double*& own) HORNBEAM_FLATTEN {
          own = terms + (position * width);
          return bins;
        };
        const auto add_row = [width](double* to, const double* own)
                                 HORNBEAM_FLATTEN { add(to, own, width); };
        return add_by_sources<const double*>(rows, sources, width, read, add_row);
      }
      // Four numbers at a time, each in a pass of its own.
      with_constant<kQuad>(width, [&](auto stride) HORNBEAM_FLATTEN {
        for (std::size_t j = 0; j < stride; j += kQuad) {
          const auto read = [&](std::size_t position, Quad& term) HORNBEAM_FLATTEN {
            load_lanes(term, terms + (position * stride) + j);
            return bins + j;
          };
          add_by_sources<Quad>(rows, sources, stride, read, kAddQuad);
        }
      });
    });
  }

  void add_listed_rows(std::span<const SortKey> keys) override {
    vectorized([keys, terms = terms(), bins = bin(0), width = width_] {
      with_constant<kQuad>(width, [&](auto stride) HORNBEAM_FLATTEN {
        for (const SortKey key : keys)
          add(bins + (rank_of(key) * stride), terms + (position_of(key) * stride), stride);
      });
    });
  }

  void add_bins(std::size_t first, std::size_t end, std::size_t to) final {
    for (std::size_t j = 0; j < width_; j += kQuad) {
      Quad sum{};
      for (std::size_t from = first; from < end; ++from) {
        Quad term;
        load_lanes(term, bin(from) + j);
        sum += term;
      }
      kAddQuad(bin(to) + j, sum);
    }
  }

  bool add_rest(std::size_t first, std::size_t end, std::size_t to) final {
    constexpr double kLeastShareLeft = 0x1p-8;
    const double* all = node_terms();
    double* rest = rest_.take(width_);
    std::fill_n(rest, width_, 0.0);
    for (std::size_t from = first; from < end; ++from) add(rest, bin(from), width_);
    for (std::size_t j = 0; j < width_; ++j) {
      rest[j] = all[j] - rest[j];
      if (std::abs(rest[j]) < kLeastShareLeft * std::abs(all[j])) return false;
    }
    add(bin(to), rest, width_);
    return true;
  }

  void count_rows(Histogram bins, std::uint32_t* counts) const final {
    const double* count = bin(bins.first) + width_ - 1;
    for (std::size_t i = 0, width = width_; i <= bins.size; ++i)
      counts[i] = static_cast<std::uint32_t>(static_cast<std::int32_t>(count[i * width]));
  }

  void write_sides(Histogram bins, Edges edges, const SideBlock& block, std::size_t at) final {
    const std::size_t size = edges.end - edges.first;
    const std::size_t width = width_;
    for (std::size_t j = 0; j < n_numbers(); j += 2) {
      const double* first = bin(bins.first) + j;
      const auto terms_of = [=](std::size_t index) { return load_pair(first + (index * width)); };
      Pair left{};
      Pair right{};
      (edges.missing_left ? left : right) = terms_of(bins.size);
      for (std::size_t i = 0; i < edges.first; ++i) left += terms_of(i);
      for (std::size_t i = bins.size; i >= edges.end; --i) right += terms_of(i - 1);
      const auto write = [pitch = block.pitch()](double* to, Pair sums) {
        to[0] = sums[0];
        to[pitch] = sums[1];
      };
      double* to_left = block.left(j) + at;
      double* to_right = block.right(j) + at + size - 1;
      for (std::size_t i = 0; i + 1 < size; ++i) {
        write(to_left++, left);
        write(to_right--, right);
        left += terms_of(edges.first + i);
        right += terms_of(edges.end - 2 - i);
      }
      write(to_left, left);
      write(to_right, right);
    }
  }

  void score(const SideBlock& block, std::size_t size, double* scores) final {
    scorer_.apply_formula(block, size, scores);
  }

  void score_lanes(const SortedLanes& lanes) final {
    std::uint32_t* offsets = offsets_.take(lanes.n_rows * kGroupLanes);
    const auto write_sides = [&](std::size_t group, const SideBlock& block) {
      vectorized([=, this, &block]<class Isa>(Isa isa) {
        find_terms<Isa>(lanes, group, static_cast<std::uint32_t>(width_), offsets);
        for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<double, Isa>) {
          for (std::size_t j = 0; j < n_numbers_; j += kQuad) {
            const auto sum = [&](auto n) HORNBEAM_FLATTEN {
              sum_from_both_ends<n>(isa, terms() + j, offsets + lane, lanes.cuts_per_group(),
                                    block.left(j) + lane, block.right(j) + lane, block.pitch());
            };
            with_one_of<2, 3, 4>(std::clamp<std::size_t>(n_numbers_ - j, 2, kQuad), sum);
          }
        }
      });
    };
    lane_scorer_.score(lanes, scorer_, n_numbers_, write_sides,
                       [this](auto&&... block) { score(block...); });
  }

 protected:
  static constexpr std::size_t kQuad = 4;

  /// The width of terms with so many numbers before their count.
  static std::size_t width_for(std::size_t n_numbers, std::size_t unit = kQuad) {
    return (n_numbers + unit) / unit * unit;
  }

  /// Starts a batch, and returns the room for its first `n_rows` terms.
  double* reserve_terms(std::size_t width, std::size_t n_rows) {
    width_ = width;
    return terms_.take(n_rows * width);
  }

  [[nodiscard]] const TreeContext& context() const { return *context_; }
  [[nodiscard]] BlockScorer& scorer() { return scorer_; }
  void set_n_numbers(std::size_t n_numbers) { n_numbers_ = n_numbers; }

  /// The node whose rows go into bins.
  void set_rows(const Rows& rows) {
    rows_ = rows;
    has_node_terms_ = false;
  }
  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] double* bin(std::size_t index) const { return bins_.data() + (index * width_); }

  /// Adds all of the node's rows to `sums`.
  virtual void add_node(double* sums) const {
    for (std::size_t i = 0; i < rows_.size(); ++i) add(sums, terms() + (i * width_), width_);
  }

 private:
  using Quad = VectorOf<double, kQuad * sizeof(double)>::Type;

  static constexpr auto kAddQuad = [](double* to, const Quad& term) HORNBEAM_FLATTEN {
    Quad sum;
    load_lanes(sum, to);
    store_lanes(to, sum + term);
  };

  HORNBEAM_FLATTEN static void add(double* to, const double* terms, std::size_t width) {
    for (std::size_t j = 0; j < width; j += kQuad) {
      Quad term;
      load_lanes(term, terms + j);
      kAddQuad(to + j, term);
    }
  }

  /// For N numbers of one vector of lanes. The terms wait on the right side for the way back.
  template <std::size_t N, class Isa>
  HORNBEAM_FLATTEN static void sum_from_both_ends(Isa isa, const double* terms,
                                                  const std::uint32_t* offsets, std::size_t end,
                                                  double* left, double* right, std::size_t pitch) {
    std::array<Doubles<Isa>, 4> sums{};
    std::array<Doubles<Isa>, 4> own{};
    const auto gather = [&](std::size_t at, auto& to) HORNBEAM_FLATTEN {
      if constexpr (N <= 2) {
        gather_pairs(isa, terms, offsets + at, to[0], to[1]);
      } else {
        gather_quads(isa, terms, offsets + at, to);
      }
    };
    gather(0, sums);
    for (std::size_t at = 0; at < end; at += kGroupLanes) {
      gather(at + kGroupLanes, own);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < N; ++j) {
        store_lanes(left + (j * pitch) + at, sums[j]);
        store_lanes(right + (j * pitch) + at, own[j]);
        sums[j] += own[j];
      }
    }
    for (std::size_t at = end - kGroupLanes; at > 0;) {
      at -= kGroupLanes;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < N; ++j) {
        load_lanes(sums[j], right + (j * pitch) + at);
        store_lanes(right + (j * pitch) + at, own[j] += sums[j]);
      }
    }
  }

  const double* node_terms() {
    if (!std::exchange(has_node_terms_, true)) {
      std::fill_n(node_terms_.take(width_), width_, 0.0);
      add_node(node_terms_.data());
    }
    return node_terms_.data();
  }

  const TreeContext* context_;
  BlockScorer scorer_;
  LaneScorer lane_scorer_;
  std::size_t n_numbers_ = 0;
  std::size_t width_ = kQuad;
  Rows rows_;
  bool has_node_terms_ = false;
  Scratch<double> terms_;
  Scratch<double> bins_;
  Scratch<double> node_terms_;
  Scratch<double> rest_;
  Scratch<std::uint32_t> offsets_;
};

}  // namespace hornbeam::detail
