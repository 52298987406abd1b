// The list of a tree's rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// A row's class, if it has just one, above its weight, if that is a small whole number.
using Tag = std::uint32_t;
inline constexpr unsigned kCountBits = 8;
inline constexpr Tag kMostCount = (Tag{1} << kCountBits) - 1;

inline Tag count_of(Tag tag) { return tag & kMostCount; }
inline Tag class_of(Tag tag) { return tag >> kCountBits; }

inline bool have_one_class(std::span<const Tag> tags) {
  Tag differences = 0;
  for (const Tag tag : tags) differences |= tag ^ tags[0];
  return class_of(differences) == 0;
}

/// The rows that have weight, each with its tag. Both lists can be read a vector past their end.
class KeptRows {
 public:
  template <class Weight>
  void assign(const Targets& targets, std::span<const Weight> weights) {
    rows_.take(weights.size() + kMostLanes);
    tags_.take(weights.size() + kMostLanes);
    size_ = 0;
    std::uint64_t total = 0;
    // In parts, so that only the tags that are kept take memory.
    constexpr std::size_t kRowsAtOnce = 2048;
    for (std::size_t first = 0; first < weights.size(); first += kRowsAtOnce) {
      total += append(weights.subspan(first, std::min(kRowsAtOnce, weights.size() - first)), first,
                      targets.n_classes.size() == 1 ? &targets.y[first] : nullptr);
    }
    has_counts_ = total <= INT32_MAX;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] RowIndex* rows() const { return rows_.data(); }
  [[nodiscard]] Tag* tags() const { return tags_.data(); }
  [[nodiscard]] bool has_counts() const { return has_counts_; }

 private:
  /// Returns the rows' weight, or more than INT32_MAX if one's is no count.
  template <class Weight>
  std::uint64_t append(std::span<const Weight> weights, std::size_t first_row,
                       const double* classes) {
    return vectorized([=, this, rows = &rows_[size_], tags = &tags_[size_]]<class Isa>(Isa isa) {
      std::uint32_t total = 0;
      std::uint64_t n_fractions = 0;
      const std::size_t n = weights.size();
      HORNBEAM_INDEPENDENT_LOOP
      for (std::size_t row = 0; row < n; ++row) {
        const Weight weight = weights[row];
        const auto count = static_cast<std::int32_t>(std::min<Weight>(kMostCount, weight));
        n_fractions += count != weight ? 1 : 0;
        total += tags[row] = static_cast<Tag>(count | (weight > 0 && count == 0 ? 1 : 0));
      }
      for (std::size_t row = 0; classes != nullptr && row < weights.size(); ++row) {
        tags[row] |= static_cast<Tag>(static_cast<std::int32_t>(classes[row])) << kCountBits;
      }
      std::fill_n(tags + weights.size(), kMostLanes, 0);
      std::size_t size = 0;
      for_each_lanes<std::int32_t, Isa>(
          weights.size(), [&](std::size_t first, const Ints<Isa>& row) {
            Ints<Isa> tag;
            load_lanes(tag, tags + first);
            const Ints<Isa> keep = -(tag & std::int32_t{kMostCount});
            store_kept(isa, rows + size, row + static_cast<std::int32_t>(first_row), keep);
            size += store_kept(isa, tags + size, tag, keep);
          });
      size_ += size;
      return total + (n_fractions << 31);
    });
  }

  Scratch<RowIndex> rows_;
  Scratch<Tag> tags_;
  std::size_t size_ = 0;
  bool has_counts_ = false;
};

}  // namespace hornbeam::detail
