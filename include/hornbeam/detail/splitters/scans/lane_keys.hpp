// The ranks of a small node, with a vector lane for each feature.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/ranks/row_major_codes.hpp"
#include "hornbeam/detail/splitters/scans/items.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// A key is a rank above a position in the node. The keys of a row lie side by side.
class LaneKeys {
 public:
  using Key = std::int32_t;
  static constexpr unsigned kPositionBits = 8;
  static constexpr std::size_t kMostFeatures = 16;
  static constexpr std::size_t kMostRows = 128;
  static constexpr std::size_t kMostRanks = std::size_t{1} << (31 - kPositionBits);

  using Lane = SortedKeys<Key, kPositionBits, kMostFeatures>;

  /// Positions fill a key's lowest byte, so that they are read without a mask.
  static std::size_t position_at(const Key* key) {
    return *reinterpret_cast<const std::uint8_t*>(key);
  }

  /// Short rows are read whole, and their bytes shuffled into the lanes, where one instruction does
  /// that.
  void start(std::span<const RowIndex> rows, ShortRows table) {
    rows_ = rows;
    table_ = instruction_set() == InstructionSet::kBaseline ? ShortRows{} : table;
    if (table_.bytes != nullptr) find_differences();
  }

  /// Gives a feature a lane, and returns whether it varies. `complete` follows.
  bool assign(std::size_t lane, CodeView codes_by_row) {
    if (table_.bytes == nullptr) return load(lane, codes_by_row);
    const auto offset = static_cast<std::uint32_t>(codes_by_row.bytes - table_.bytes);
    const std::uint32_t unused = ~(codes_by_row.mask << kPositionBits) & (kNoByte * 0x01010101U);
    picks_[lane] = ((offset * 0x01010100) + 0x02010000) | unused;
    return CodeView{&differences_[offset], 0, codes_by_row.mask}[0] != 0;
  }

  void complete([[maybe_unused]] std::size_t n_lanes) {
    if (table_.bytes == nullptr) return;
#ifdef HORNBEAM_X86_DISPATCH
    run_avx2([this, n_lanes](auto isa) { shuffle_in<decltype(isa)>(n_lanes); });
#endif
  }

  [[nodiscard]] std::size_t n_rows() const { return rows_.size(); }
  [[nodiscard]] Key* data() { return keys_.data(); }

  /// Once sorted.
  [[nodiscard]] Lane lane(std::size_t index) const { return {keys_.data() + index, n_rows()}; }

 private:
  template <class Isa>
  void shuffle_in(std::size_t n_lanes) {
    const ShortRows table = table_;
    for (std::size_t lane = 0; lane < n_lanes; lane += kLanesOf<Key, Isa>) {
      Ints<Isa> picks;
      load_lanes(picks, &picks_[lane]);
      Ints<Isa> position{};
      Key* to = &keys_[lane];
      for (const RowIndex row : rows_) {
        Ints<Isa> ranks = picks;
        pick_bytes(Isa{}, table[row], ranks);
        store_lanes(to, ranks | position);
        position += 1;
        to += kMostFeatures;
      }
    }
  }

  bool load(std::size_t lane, CodeView codes) {
    Key* keys = keys_.data() + lane;
    Rank in_any = 0;
    Rank in_all = ~Rank{0};
    Rank position = 0;
    for (const RowIndex row : rows_) {
      const Rank rank = codes[row];
      in_any |= rank;
      in_all &= rank;
      *keys = static_cast<Key>((rank << kPositionBits) | position++);
      keys += kMostFeatures;
    }
    return in_any != in_all;
  }

  void find_differences() {
    using Half = Lanes<std::uint64_t, Baseline>;
    const auto half_of = [this](RowIndex row, std::size_t half) {
      Half bits;
      load_lanes(bits, table_[row] + (half * sizeof bits));
      return bits;
    };
    Half low{};
    Half high{};
    for (const RowIndex row : rows_.subspan(1)) {
      low |= half_of(row, 0) ^ half_of(rows_[0], 0);
      high |= half_of(row, 1) ^ half_of(rows_[0], 1);
    }
    store_lanes(differences_.data(), low);
    store_lanes(&differences_[sizeof low], high);
  }

  alignas(64) std::array<Key, kMostRows * kMostFeatures> keys_{};
  std::array<std::uint32_t, kMostFeatures> picks_{};  ///< The bytes of a row that make each key.

  /// The bits in which the node's short rows differ.
  std::array<std::byte, kBytesOfShortRow + sizeof(Rank)> differences_{};
  std::span<const RowIndex> rows_;
  ShortRows table_;
};

}  // namespace hornbeam::detail
