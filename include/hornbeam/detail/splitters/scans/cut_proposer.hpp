// Turns items in rank order into candidate splits: the last step of every scan over totals.
#pragma once

#include <algorithm>
#include <cstddef>

#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/splitters/totals/block_scorer.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// Rows that stay on one side whichever cut is taken.
struct Margin {
  const double* sums = nullptr;
  std::size_t n_rows = 0;
};

/// Each side is summed from its own end, never as the total less the other side. That keeps sums of
/// non-negative statistics from going negative, and small sums from losing their digits.
template <class BlockScorer>
class CutProposer {
 public:
  void start(BlockScorer& scorer, std::size_t min_samples_leaf) {
    scorer_ = &scorer;
    min_rows_ = min_samples_leaf;
  }

  /// Proposes every cut of a feature whose last `n_missing_items` hold its `n_missing` missing
  /// values: with those on the right, alone too, and with them on the left.
  template <class Items, class Terms>
  void propose_with_missing(Items items, Terms terms, std::size_t n_missing_items,
                            std::size_t n_missing, CandidateId trial) {
    propose(items, terms, {}, {}, trial);
    if (n_missing == 0) return;
    Tally<Terms> missing(terms, nullptr, tally_.take(terms.width()));
    for (std::size_t i = items.size - n_missing_items; i < items.size; ++i)
      missing.add(items.index(i));
    missing.store(missing_.take(terms.width()));
    items.size -= n_missing_items;
    propose(items, terms, {missing_.data(), n_missing}, {}, trial | kMissingLeft);
  }

  /// Proposes each cut between two items of different rank that leaves both sides enough rows.
  template <class Items, class Terms>
  void propose(Items items, Terms terms, Margin left, Margin right, CandidateId trial) {
    std::size_t first = 0;  // Cut i follows item i.
    std::size_t n_after_last = 1;
    if (min_rows_ > 1) {
      first = items.first_holding(rows_lacking(left)) - 1;
      n_after_last = items.last_holding(rows_lacking(right));
    }
    if (first + n_after_last >= items.size) return;
    const std::size_t end = items.size - n_after_last;

    double* room = Terms::kWidth == kAnyWidth ? tally_.take(2 * terms.width()) : nullptr;
    Tally<Terms> from_left(terms, left.sums, room);
    Tally<Terms> from_right(terms, right.sums, room == nullptr ? room : room + terms.width());
    for (std::size_t i = 0; i < first; ++i) from_left.add(items.index(i));
    for (std::size_t i = items.size - 1; i > end; --i) from_right.add(items.index(i));
    if (end - first <= kMostAtOnce) [[likely]] {
      propose_range(items, terms, first, end, from_left, from_right, trial);
    } else {
      propose_in_chunks(items, terms, first, end, from_left, from_right, trial);
    }
  }

 private:
  static constexpr std::size_t kMostAtOnce = 2048;

  [[nodiscard]] std::size_t rows_lacking(Margin margin) const {
    return min_rows_ > margin.n_rows ? min_rows_ - margin.n_rows : 1;
  }

  /// `from_left` holds the items before `first`, and `from_right` those after `end`.
  template <class Items, class Terms>
  [[gnu::always_inline]] void propose_range(Items items, Terms terms, std::size_t first,
                                            std::size_t end, Tally<Terms>& from_left,
                                            Tally<Terms>& from_right, CandidateId trial) {
    const CandidateRoom room = scorer_->reserve(end - first);
    const std::size_t width = terms.width();
    for (std::size_t i = end; i > first; --i) {
      from_right.add(items.index(i));
      from_right.store(room.right + ((i - 1 - first) * width));
    }
    // A cut between equal ranks is written too, and then overwritten: there is no branch to miss.
    std::size_t n_cuts = 0;
    for (std::size_t i = first; i < end; ++i) {
      const Rank rank = items.rank(i);
      const bool is_cut = Items::kRanksDiffer || rank != items.rank(i + 1);
      from_left.add(items.index(i));
      from_left.store(room.left + (n_cuts * width));
      if constexpr (!Items::kRanksDiffer) {
        copy_sums(terms, room.right + ((i - first) * width), room.right + (n_cuts * width));
      }
      room.ids[n_cuts] = trial | id_of_rank(rank);
      n_cuts += is_cut ? 1 : 0;
    }
    scorer_->commit(n_cuts);
  }

  // Keeps the candidates of a huge node in cache, for the price of summing its right side twice.
  template <class Items, class Terms>
  [[gnu::noinline]] void propose_in_chunks(Items items, Terms terms, std::size_t first,
                                           std::size_t end, Tally<Terms> from_left,
                                           Tally<Terms> from_right, CandidateId trial) {
    const std::size_t n_chunks = (end - first + kMostAtOnce - 1) / kMostAtOnce;
    const auto start_of = [=](std::size_t chunk) {
      return std::min(first + (chunk * kMostAtOnce), end);
    };
    double* after = after_chunks_.take(n_chunks * terms.width());
    for (std::size_t chunk = n_chunks; chunk-- > 0;) {
      from_right.store(after + (chunk * terms.width()));
      for (std::size_t i = start_of(chunk + 1); i > start_of(chunk); --i) {
        from_right.add(items.index(i));
      }
    }
    for (std::size_t chunk = 0; chunk < n_chunks; ++chunk) {
      double* own = after + (chunk * terms.width());
      Tally<Terms> beyond(terms, own, own);
      propose_range(items, terms, start_of(chunk), start_of(chunk + 1), from_left, beyond, trial);
    }
  }

  BlockScorer* scorer_ = nullptr;
  std::size_t min_rows_ = 1;
  Scratch<double> tally_;
  Scratch<double> missing_;
  Scratch<double> after_chunks_;
};

}  // namespace hornbeam::detail
