// Many rows down one tree, tile by tile, with AVX2.
#pragma once

#include "hornbeam/detail/traversal/tile_step.hpp"

#ifdef HORNBEAM_X86_DISPATCH
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/traversal/staged_rows.hpp"

namespace hornbeam::detail {

/// Staged rows, and where their exact values are.
struct TileRows {
  const float* values;
  std::size_t width;
  const MatrixView* X;
  std::size_t first_row;
};

/// Fetches memory that will soon be needed, a little with every step. A tree that comes from
/// memory in order costs much less than the half of it that walks would ask for.
class ReadAhead {
 public:
  ReadAhead(std::span<const std::byte> memory, std::size_t n_calls)
      : next_(reinterpret_cast<std::uintptr_t>(memory.data())),
        end_(next_ + memory.size()),
        pace_(std::min<std::size_t>((memory.size() / (n_calls + 1)) + 1, 64)) {}

  void step() {
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);  // NOLINT(*-int-to-ptr)
    next_ = std::min(next_ + pace_, end_);
  }

 private:
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
  std::size_t pace_ = 0;
};

/// Rows wait in a list. Each round moves all of them by one tile and drops those that have arrived,
/// whose places new rows take: a deep walk holds up no other.
template <class Step, Handling kHandling>
class TileWalk {
 public:
  TileWalk(const Splits& splits, const TileRows& rows, ReadAhead tiles,
           ReadAhead values)  // NOLINT(*-member-init)
      : splits_(&splits), rows_(rows), tiles_ahead_(tiles), values_ahead_(values) {}

  [[HORNBEAM_AVX2]] void run(std::span<LeafIndex> leaves) {
    const Link root = splits_->tiles()->root;
    for (std::size_t n_started = 0; n_listed_ > 0 || n_started < leaves.size();) {
      const std::size_t n_new = std::min(kListed - n_listed_, leaves.size() - n_started);
      for (std::size_t i = 0; i < n_new; ++i) {
        links_[n_listed_ + i] = root;
        row_indices_[n_listed_ + i] = static_cast<std::uint32_t>(n_started + i);
      }
      n_listed_ += n_new;
      n_started += n_new;
      move_all(leaves.data());
      resolve_ties(leaves.data());
      drop_arrived();
    }
  }

 private:
  static constexpr std::size_t kListed = 256;
  static constexpr std::size_t kInterleaved = 4;

  [[HORNBEAM_AVX2]] void move_all(LeafIndex* __restrict leaves) {
    const std::int32_t* words = splits_->tiles()->words.data();
    const float* values = rows_.values;
    const std::size_t width = rows_.width;
    ReadAhead tiles_ahead = tiles_ahead_;
    ReadAhead values_ahead = values_ahead_;
    std::fill_n(&links_[n_listed_], kInterleaved, links_[0]);
    std::fill_n(&row_indices_[n_listed_], kInterleaved, row_indices_[0]);

    for (std::size_t first = 0, end = n_listed_; first < end; first += kInterleaved) {
      std::array<const std::int32_t*, kInterleaved> tiles{};
      std::array<std::size_t, kInterleaved> rows{};
      std::array<typename Step::Comparisons, kInterleaved> compared{};
      tiles_ahead.step();
      tiles_ahead.step();
      values_ahead.step();
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kInterleaved; ++i) {
        tiles[i] = words + static_cast<std::uint32_t>(links_[first + i]);
        rows[i] = row_indices_[first + i];
        compared[i] = Step::template compare<kHandling>(tiles[i], values + (rows[i] * width));
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kInterleaved; ++i) {
        const std::size_t exit = Step::exit(tiles[i], compared[i].rights);
        if (Step::meets_tie(tiles[i], exit, compared[i].ties)) [[unlikely]] {
          tied_walks_[n_tied_++] = Step::defer(tiles[i], exit, compared[i], *splits_, first + i);
        }
        leaves[rows[i]] = leaf_of(links_[first + i] = Step::link_at(tiles[i], exit));
      }
    }
    tiles_ahead_ = tiles_ahead;
    values_ahead_ = values_ahead;
  }

  [[HORNBEAM_AVX2]] void resolve_ties(LeafIndex* leaves) {
    for (const auto& tied : std::span(tied_walks_).first(std::exchange(n_tied_, 0))) {
      const std::size_t row = row_indices_[tied.walk];
      links_[tied.walk] = Step::resolve(tied, *splits_, *rows_.X, rows_.first_row + row);
      leaves[row] = leaf_of(links_[tied.walk]);
    }
  }

  /// For each set of eight lanes that leave, those that stay, first.
  static constexpr auto kStaying = [] {
    std::array<std::array<std::uint8_t, 8>, 256> table{};
    for (std::size_t leaving = 0; leaving < table.size(); ++leaving) {
      for (std::uint8_t lane = 0, size = 0; lane < 8; ++lane) {
        if ((leaving >> lane) % 2 == 0) table[leaving][size++] = lane;
      }
    }
    return table;
  }();

  [[HORNBEAM_AVX2]] void drop_arrived() {
    std::fill_n(&links_[n_listed_], 8, link_to_leaf(0));
    std::size_t n_kept = 0;
    for (std::size_t first = 0, end = n_listed_; first < end; first += 8) {
      const __m256i links = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&links_[first]));
      const __m256i indices =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&row_indices_[first]));
      const auto arrived =
          static_cast<std::uint32_t>(_mm256_movemask_ps(_mm256_castsi256_ps(links)));
      const __m256i staying = _mm256_cvtepu8_epi32(
          _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kStaying[arrived])));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&links_[n_kept]),
                          _mm256_permutevar8x32_epi32(links, staying));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&row_indices_[n_kept]),
                          _mm256_permutevar8x32_epi32(indices, staying));
      n_kept += 8 - static_cast<std::size_t>(std::popcount(arrived));
    }
    n_listed_ = n_kept;
  }

  const Splits* splits_;
  TileRows rows_;
  ReadAhead tiles_ahead_;
  ReadAhead values_ahead_;
  std::size_t n_listed_ = 0;
  std::array<Link, kListed + 8> links_;
  std::array<std::uint32_t, kListed + 8> row_indices_;  ///< The rows that are at those links.
  std::size_t n_tied_ = 0;
  std::array<typename Step::TiedWalk, kListed> tied_walks_;
};

}  // namespace hornbeam::detail
#endif
