// Replaces values by their ranks.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// The number of distinct smaller values in a column. NaN ranks after all others.
using Rank = std::uint32_t;

/// One thread's means of ranking columns.
template <FeatureValue T>
class Ranker {
 public:
  struct Ranking {
    Rank n_ranks;  ///< Distinct values but NaN, and so the rank of NaN.
    bool has_missing;
    std::span<const T> values{};  ///< Each at least once. Valid until the next column.
    const Rank* ranks{};          ///< Of those.
  };

  /// Whether some rows repeat a value, as those of a column of few values are all but sure to.
  /// The steps between them are random and grow, so that neither cycles nor runs hide the repeats.
  bool may_be_few(const T* column, std::ptrdiff_t stride, std::size_t n_rows) {
    if (n_rows < 32) return false;
    const auto size = static_cast<Rank>(4 * std::sqrt(most_few(n_rows)));
    distinct_.resize(size);
    Random random(0);
    for (Rank i = 0, row = 0; i < size; row += 1 + random.below(++i)) {
      distinct_[i] = column[stride * static_cast<std::ptrdiff_t>(row)];
    }
    return rank_by_sorting(distinct_, distinct_ranks_.take(size)).n_ranks < size;
  }

  Ranking rank(std::span<const T> values, Rank* ranks) {
    if (!may_be_few(values.data(), 1, values.size())) return rank_by_sorting(values, ranks);
    const std::optional<Ranking> of_few = rank_if_few(values, ranks);
    return of_few ? *of_few : rank_by_sorting(values, ranks);
  }

  /// Finds the distinct values by hashing, and sorts only those. Only if `may_be_few`.
  [[gnu::noinline]] std::optional<Ranking> rank_if_few(std::span<const T> values, Rank* ranks) {
    const auto table_bits = static_cast<unsigned>(std::bit_width(3 * most_few(values.size())));
    const Rank mask = (Rank{1} << table_bits) - 1;
    const auto home_of = [table_bits](T value) {
      const std::uint64_t bits = std::bit_cast<Bits>(value);
      const auto folded = static_cast<Rank>(bits ^ (bits >> 32));
      return ((folded ^ (folded >> 16)) * 0x9e3779b1) >> (32 - table_bits);
    };
    vectorized([=] { std::ranges::transform(values, ranks, home_of); });
    // Vacant slots hold the first value, which is in its own slot and so never meets them.
    const auto first = std::bit_cast<Bits>(values[0]);
    Bits* table = table_.take(mask + kAhead);
    std::fill_n(table, mask + 1, first);
    distinct_.assign(1, values[0]);
    slots_.assign(1, ranks[0]);
    for (std::size_t row = 0; row < values.size(); ++row) {
      const auto bits = std::bit_cast<Bits>(values[row]);
      for (Rank& slot = ranks[row]; table[slot] != bits;) [[unlikely]] {
        if (table[slot] != first || slot == slots_[0]) {
          slot = (slot + 1) & mask;
          continue;
        }
        if (distinct_.size() == most_few(values.size())) return std::nullopt;
        table[slots_.emplace_back(slot)] = bits;
        distinct_.push_back(values[row]);
      }
    }

    const Ranking ranking = rank_by_sorting(distinct_, distinct_ranks_.take(distinct_.size()));
    for (std::size_t i = 0; i < slots_.size(); ++i) table[slots_[i]] = distinct_ranks_[i];
    look_up(table, {ranks, values.size()});
    return ranking;
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Bits kSign = std::bit_cast<Bits>(-T{0});
  static constexpr std::size_t kMostShort = 1 << 15;  ///< So many values are sorted in the cache.
  static constexpr std::size_t kAhead = 16;           ///< Of prefetching.
  static constexpr int kReach = 8;  ///< The most values of a bucket that are compared.

  static std::size_t most_few(std::size_t n) { return std::min<std::size_t>(n / 8, 4096); }

  /// Integers that order as the values do, with all ones for NaN. Adding zero turns -0 into 0.
  static Bits key_of(T value) {
    const auto bits = std::bit_cast<Bits>(value + T{0});
    return (bits ^ (bits < kSign ? kSign : ~Bits{0})) | (Bits{0} - Bits{std::isnan(value)});
  }
  static T value_of(Bits key) { return std::bit_cast<T>(key < kSign ? ~key : key ^ kSign); }

  Ranking rank_by_sorting(std::span<const T> values, Rank* ranks) {
    const std::size_t n = values.size();
    Rank* n_smaller = distribute(values, ranks, true);
    Rank* n_distinct = zeros(n + 1);
#pragma GCC unroll 4
    for (const Rank place : std::span(n_smaller, n)) n_distinct[place + 1] = 1;
    std::partial_sum(n_distinct, n_distinct + n + 1, n_distinct);
    look_up(n_distinct, {n_smaller, n});
    look_up(n_smaller, {ranks, n});
    const bool has_missing = std::isnan(distributed_[kReach + n - 1]);
    return {n_distinct[n] - (has_missing ? 1 : 0), has_missing, values, ranks};
  }

  static void look_up(const auto* __restrict table, std::span<Rank> indices, Rank added = 0) {
#pragma GCC unroll 4
    for (Rank& index : indices) {
      __builtin_prefetch(table + index + kAhead);
      index = static_cast<Rank>(table[index]) + added;
    }
  }

  Rank* zeros(std::size_t n) { return std::fill_n(counts_.take(n + kAhead), n, 0) - n; }

  /// A distribution sort. Gives each value a place in its bucket, and returns for each place the
  /// count of smaller values. A long column gets few buckets, each of which is then distributed
  /// again.
  Rank* distribute(std::span<const T> values, Rank* places, bool is_even) {  // NOLINT(*-recursion)
    const auto n = static_cast<Rank>(values.size());
    const bool is_short = n <= kMostShort;
    const Rank n_buckets = is_short ? (n / 2) + 2 : std::min(n / 512, 512U);
    vectorized([=] { choose_buckets(values, n_buckets, is_even, places); });
    Rank* starts = zeros(n_buckets + 3);
    large_buckets_.assign(1, n_buckets);
    for (const Rank bucket : std::span(places, n)) {
      if (starts[bucket + 2]++ == (is_short ? kReach : 0)) large_buckets_.emplace_back() = bucket;
    }
    std::partial_sum(starts, starts + n_buckets + 3, starts);
    T* by_bucket = distributed_.take(kReach + n + kAhead) + kReach;
    for (std::size_t i = 0; i < n; ++i) {
      by_bucket[places[i] = starts[places[i] + 1]++] = values[i];
      __builtin_prefetch(by_bucket + places[i] + kAhead);
    }

    Rank* n_smaller = n_smaller_.take(n + kAhead);
    if (is_short) vectorized([=] { compare_neighbours(by_bucket, n, n_smaller); });
    for (const Rank bucket : large_buckets_) {
      const Rank first = starts[bucket];
      const std::span<const T> own(by_bucket + first, starts[bucket + 1] - first);
      if (std::ranges::all_of(own, [own](T x) { return key_of(x) == key_of(own[0]); })) {
        std::fill_n(n_smaller + first, own.size(), first);
      } else {
        if (!inner_) inner_ = std::make_unique<Ranker>();
        const Rank* within = inner_->distribute(own, n_smaller + first, 2 * own.size() < n);
        look_up(within, {n_smaller + first, own.size()}, first);
      }
    }
    return n_smaller;
  }

  /// Buckets are equal ranges of values while those spread evenly, and else of keys, which outliers
  /// cannot crowd into one bucket again and again. NaN gets one more.
  HORNBEAM_FLATTEN static void choose_buckets(std::span<const T> values, Rank n_buckets,
                                              bool is_even, Rank* buckets) {
    Bits lowest = ~Bits{0};
    Bits end = 0;
    for (const T x : values) {
      lowest = std::min(lowest, key_of(x));
      end = std::max<Bits>(end, key_of(x) + 1);
    }
    const auto last = static_cast<T>(n_buckets);
    const T least = value_of(lowest);
    const T scale = (last - 1) / (value_of(end - 1) - least);
    const auto shift = std::bit_width((end - 1 - lowest) / n_buckets);
    if (is_even && std::isnormal(scale)) {
      for (const T x : values)
        *buckets++ = static_cast<Rank>(static_cast<int>(std::min(last, (x - least) * scale)));
      return;
    }
    for (const T x : values) {
      const auto bucket = static_cast<Rank>((key_of(x) - lowest) >> shift);
      *buckets++ = std::isnan(x) ? n_buckets : bucket;
    }
  }

  /// Counts the smaller values, taking those out of reach to be in order.
  HORNBEAM_FLATTEN static void compare_neighbours(T* at, std::size_t n, Rank* n_smaller) {
    std::fill_n(at - kReach, kReach, T{NAN});
    std::fill_n(at + n, kReach, T{NAN});
    for (std::size_t i = 0; i < n; ++i, ++at) {
      auto count = static_cast<Bits>(i);
      for (int k = 1; k < kReach; ++k) count += Bits{at[k] < *at} - Bits{at[-k] >= *at};
      n_smaller[i] = static_cast<Rank>(count);
    }
  }

  Scratch<Bits> table_;
  std::vector<Rank> slots_;  ///< Of the distinct values.
  Scratch<Rank> distinct_ranks_;
  std::vector<T> distinct_;
  Scratch<T> distributed_;
  Scratch<Rank> counts_;
  std::vector<Rank> large_buckets_;
  Scratch<Rank> n_smaller_;
  std::unique_ptr<Ranker> inner_;  ///< For the buckets that are distributed again.
};

}  // namespace hornbeam::detail
