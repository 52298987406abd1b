// Replaces values by their ranks.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/support/key_sort.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// The number of distinct smaller values in a column. NaN ranks after all others.
using Rank = std::uint32_t;

struct Ranking {
  Rank n_ranks;  ///< Distinct values but NaN, and so the rank of NaN.
  bool has_missing;
};

/// One thread's means of ranking columns.
template <FeatureValue T>
class Ranker {
 public:
  Ranking rank(std::span<const T> values, Rank* ranks) {
    by_rank_.clear();
    Rank n_distinct = rank_by_hashing(values, ranks);
    if (n_distinct == 0) n_distinct = rank_by_sorting(values, ranks);
    return {n_distinct - (has_missing_ ? 1 : 0), has_missing_};
  }

  /// The last column's values by rank, if they are few.
  [[nodiscard]] const std::vector<double>& few_values() const { return by_rank_; }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr unsigned kWidth = std::numeric_limits<Bits>::digits;
  static constexpr Bits kMissing = std::numeric_limits<Bits>::max();
  static constexpr Rank kVacant = std::numeric_limits<Rank>::max();

  struct Slot {
    Bits bits;
    Rank arrival;
  };

  /// Integers that order as the values do. Adding zero turns -0 into 0.
  static Bits ordered_bits(T value) {
    const auto bits = std::bit_cast<Bits>(value + T{0});
    const Bits flip = (Bits{0} - (bits >> (kWidth - 1))) | (Bits{1} << (kWidth - 1));
    return std::isnan(value) ? kMissing : bits ^ flip;
  }

  // Only the distinct values are sorted. Returns their count, or 0 once they prove too many.
  [[gnu::noinline]] Rank rank_by_hashing(std::span<const T> values, Rank* ranks) {
    const std::size_t most_distinct = std::min<std::size_t>(values.size() / 8, 4096);
    if (most_distinct < 4) return 0;
    const auto table_bits = static_cast<unsigned>(std::bit_width(3 * most_distinct));
    const std::size_t mask = (std::size_t{1} << table_bits) - 1;
    const auto home_of = [table_bits](std::uint64_t bits) {
      return ((bits ^ (bits >> (kWidth / 2))) * 0x9e3779b97f4a7c15) >> (64 - table_bits);
    };
    // Vacant slots hold the first value, which is at home and so never meets them.
    const auto first = std::bit_cast<Bits>(values[0]);
    Slot* table = table_.take(mask + 1);
    std::fill_n(table, mask + 1, Slot{first, kVacant});
    table[home_of(first)].arrival = 0;
    distinct_.assign(1, values[0]);

    for (std::size_t row = 0; row < values.size(); ++row) {
      const auto bits = std::bit_cast<Bits>(values[row]);
      std::size_t at = home_of(bits);
      while (table[at].bits != bits) [[unlikely]] {
        if (table[at].arrival != kVacant) {
          at = (at + 1) & mask;
          continue;
        }
        if (distinct_.size() == most_distinct) return 0;
        table[at] = {bits, static_cast<Rank>(distinct_.size())};
        distinct_.push_back(values[row]);
      }
      ranks[row] = table[at].arrival;
    }

    Rank* rank_of_arrival = rank_of_arrival_.take(distinct_.size());
    const Rank n_distinct = rank_by_sorting(distinct_, rank_of_arrival);
#pragma GCC unroll 4
    for (Rank& rank : std::span(ranks, values.size())) rank = rank_of_arrival[rank];
    by_rank_.resize(n_distinct);
    for (std::size_t i = 0; i < distinct_.size(); ++i) by_rank_[rank_of_arrival[i]] = distinct_[i];
    return n_distinct;
  }

  // Sorts by the high 32 bits, and then each run that they leave tied by the rest.
  Rank rank_by_sorting(std::span<const T> values, Rank* ranks) {
    const std::span<SortKey> keys(keys_.take(values.size()), values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      keys[row] = make_key(static_cast<Rank>(ordered_bits(values[row]) >> (kWidth - 32)), row);
    }
    sort(keys);

    Rank n_distinct = 0;
    for (auto first = keys.begin(); first != keys.end();) {
      const Rank high = rank_of(*first);
      const std::span run(first, std::find_if(first + 1, keys.end(), [high](SortKey key) {
                            return rank_of(key) != high;
                          }));
      if (kWidth > 32 && run.size() > 1) {
        for (SortKey& key : run) {
          key =
              make_key(static_cast<Rank>(ordered_bits(values[position_of(key)])), position_of(key));
        }
        sort(run);
      }
      for (std::size_t i = 0; i < run.size(); ++i) {
        n_distinct += i == 0 || rank_of(run[i]) != rank_of(run[i - 1]) ? 1 : 0;
        ranks[position_of(run[i])] = n_distinct - 1;
      }
      first += static_cast<std::ptrdiff_t>(run.size());
    }
    has_missing_ = std::isnan(values[position_of(keys.back())]);
    return n_distinct;
  }

  void sort(std::span<SortKey> keys) {
    const auto [lowest, highest] = std::ranges::minmax(keys);
    sorter_.sort(keys, rank_of(lowest), rank_of(highest));
  }

  KeySorter sorter_;
  Scratch<SortKey> keys_;
  Scratch<Slot> table_;
  Scratch<Rank> rank_of_arrival_;
  std::vector<T> distinct_;
  std::vector<double> by_rank_;
  bool has_missing_ = false;
};

}  // namespace hornbeam::detail
