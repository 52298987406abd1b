// Gives each feature that a small node tries a vector lane, which holds its rows' ranks.
//
// Neighbouring features have their codes side by side in a row. So a row is read 16 bytes at a
// time, and one shuffle spreads those over the lanes. Features that don't vary get no lane.
#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/kernels/lane_kernel.hpp"
#include "hornbeam/detail/search/search.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// What a lane tries: a feature above two flags.
struct LaneTrial {
  static constexpr std::int32_t kHasMissing = 2;  ///< In this node.
  static constexpr std::int32_t kMissingLeft = 1;

  std::uint32_t bits;

  [[nodiscard]] std::uint32_t feature() const { return bits >> 2; }
  [[nodiscard]] bool has_missing() const { return (bits & kHasMissing) != 0; }
  [[nodiscard]] bool missing_left() const { return (bits & kMissingLeft) != 0; }
};

class LaneKeys {
 public:
  explicit LaneKeys(const Sample& sample)
      : sample_(&sample),
        chunk_of_(sample.n_features()),
        picks_(sample.n_features() + kMostLanes),
        missing_ranks_(picks_.size(), -1),
        drawn_((sample.n_features() + 63) / 64) {
    for (std::uint32_t feature = 0; feature < sample.n_features(); ++feature)
      add_column(feature, sample.column(feature));
  }

  void start_batch(std::size_t n_rows, std::size_t most_lanes, unsigned payload_bits) {
    n_rows_ = n_rows;
    payload_bits_ = payload_bits;
    pitch_ = ((most_lanes + (2 * kGroupLanes)) & ~(kGroupLanes - 1)) |
             kGroupLanes;  // An odd count of cache lines.
    keys_.take(n_rows * pitch_);
    windows_.take(n_rows + 1);
    for (auto* by_lane : {&trials_, &priorities_, &nodes_}) by_lane->take(pitch_);
    size_ = 0;
  }

  /// Adds the lanes of the batch's node `index`.
  template <class Isa>
  HORNBEAM_FLATTEN void add_node(Isa isa, FeatureDraw& features, const OpenNode& open,
                                 std::uint32_t index, const LaneKey* payloads) {
    const Rows rows = sample_->rows(open.begin, open.size);
    const Node node{rows.indices().data(), open.size, payloads, index, open.key};
    if (features.wants_all()) {
      for (const Chunk& chunk : chunks_) add_chunk(isa, chunk, (1U << chunk.size) - 1, node);
      return;
    }
    Random random(open.key);
    FeatureDraw::Shuffle shuffle(features, random);
    std::uint64_t* drawn = drawn_.data();
    const auto mark = [drawn](std::uint32_t feature) {
      drawn[feature / 64] |= std::uint64_t{1} << (feature % 64);
    };
    for (std::size_t i = features.n_wanted(); i > 0; --i) mark(shuffle.next());
    for (const std::size_t first_lane = size_;;) {
      for (std::size_t word = 0; word < drawn_.size(); ++word) {
        for (std::uint64_t bits = std::exchange(drawn[word], 0); bits != 0;) {
          const Chunk& chunk =
              chunks_[chunk_of_[(64 * word) + static_cast<std::size_t>(std::countr_zero(bits))]];
          const std::uint64_t wanted =
              (bits >> (chunk.first_feature % 64)) & ((1U << chunk.size) - 1);
          bits ^= wanted << (chunk.first_feature % 64);
          add_chunk(isa, chunk, static_cast<std::uint32_t>(wanted), node);
        }
      }
      if (size_ > first_lane) return;
      std::uint32_t feature = 0;
      do {
        if (!shuffle.has_next()) return;
        feature = shuffle.next();
      } while (!sample_->varies(rows, feature));
      mark(feature);
    }
  }

  /// Spare lanes get the rows of a node, and no cuts.
  void fill_last_group(std::uint32_t index, const LaneKey* payloads) {
    assert(size_ + kGroupLanes <= pitch_);
    std::fill_n(&nodes_[size_], kGroupLanes, index);
    for (std::size_t i = 0; i < n_rows_; ++i)
      std::fill_n(&keys_[(i * pitch_) + size_], kGroupLanes, payloads[i]);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// A lane's keys are in the order of its node's rows, `pitch()` apart.
  [[nodiscard]] const LaneKey* keys(std::size_t lane) const { return keys_.data() + lane; }
  [[nodiscard]] std::size_t pitch() const { return pitch_; }

  [[nodiscard]] LaneTrial trial(std::size_t lane) const { return {trials_[lane]}; }
  [[nodiscard]] const std::uint32_t* nodes() const { return nodes_.data(); }

  /// Of lanes that tie, the one with the first priority wins.
  [[nodiscard]] const std::uint32_t* priorities() const { return priorities_.data(); }

 private:
  /// Features whose codes lie within one Window of each row.
  struct Chunk {
    const std::byte* bytes;
    std::uint32_t stride;
    std::uint32_t first_feature;
    std::int32_t size = 0;
    bool has_missing = false;
  };

  struct Node {
    const RowIndex* rows;
    std::size_t size;
    const LaneKey* payloads;
    std::uint32_t index;
    std::uint64_t key;
  };

  void add_column(std::uint32_t feature, const Column& column) {
    const CodeView codes = column.codes;
    const auto width = static_cast<std::uint32_t>(std::popcount(codes.mask)) / 8;
    if (feature % 64 == 0 || codes.bytes != end_ || codes.stride == width ||
        codes.stride != chunks_.back().stride ||
        end_ + width - chunks_.back().bytes > std::ptrdiff_t{sizeof(Window)}) {
      chunks_.push_back({codes.bytes, codes.stride, feature});
    }
    end_ = codes.bytes + width;
    Chunk& chunk = chunks_.back();
    const auto offset = static_cast<std::uint32_t>(codes.bytes - chunk.bytes);
    ++chunk.size;
    chunk.has_missing |= column.has_missing;
    chunk_of_[feature] = static_cast<std::uint32_t>(chunks_.size() - 1);
    picks_[feature] =
        ((0x03020100 + (0x01010101 * offset)) & codes.mask) | (kNoBytes & ~codes.mask);
    missing_ranks_[feature] = static_cast<std::int32_t>(column.missing_rank);
  }

  template <class Isa>
  HORNBEAM_FLATTEN void add_chunk(Isa isa, const Chunk& chunk, std::uint32_t wanted,
                                  const Node& node) {
    const std::size_t n_rows = node.size;
    Window* __restrict windows = windows_.data();
    const auto read = [bytes = chunk.bytes, stride = std::size_t{chunk.stride}, rows = node.rows](
                          std::size_t i, Window& window) {
      if (stride != sizeof(Rank)) return load_lanes(window, bytes + (rows[i] * stride));
      // A whole window would cover other rows' levels, which another thread may be placing.
      Rank code = 0;
      load_lanes(code, bytes + (rows[i] * stride));
      window = Window{code};
    };
    Window first;
    Window differences{};
    read(0, first);
    windows[0] = first;
    for (std::size_t i = 1; i < n_rows; ++i) {
      Window own;
      read(i, own);
      windows[i] = own;
      differences |= own ^ first;
    }
    for (std::size_t i = n_rows; i < n_rows_; ++i) windows[i] = first;
    for_each_lanes<std::int32_t, Isa>(
        static_cast<std::size_t>(chunk.size),
        [&](std::size_t part, const Ints<Isa>& place) HORNBEAM_FLATTEN {
          const std::size_t feature = chunk.first_feature + part;
          Candidates<Isa> own;
          load_lanes(own.picks, &picks_[feature]);
          Ints<Isa> differs = own.picks;
          pick_bytes(isa, differences, differs);
          own.keep = differs == 0
                         ? 0
                         : reinterpret_cast<Ints<Isa>>((Words<Isa>{} + wanted)
                                                       << reinterpret_cast<Words<Isa>>(31 - place));
          own.trials = (place + static_cast<std::int32_t>(chunk.first_feature)) << 2;
          if (!chunk.has_missing) return add_lanes(isa, own, node, [](Ints<Isa>&) {});
          add_with_missing(isa, own, node, &missing_ranks_[feature]);
        });
  }

  /// The features of one vector. Those whose lane of `keep` is negative are wanted.
  template <class Isa>
  struct Candidates {
    Ints<Isa> picks;
    Ints<Isa> trials;
    Ints<Isa> keep;
  };

  /// A feature with missing values gets a second lane, in which they have its lowest rank. They
  /// then go left of every cut, but never alone.
  template <class Isa>
  HORNBEAM_FLATTEN void add_with_missing(Isa isa, Candidates<Isa>& own, const Node& node,
                                         const std::int32_t* missing_ranks) {
    Ints<Isa> missing;
    load_lanes(missing, missing_ranks);
    Ints<Isa> lowest = missing;
    Ints<Isa> highest{};
    for (std::size_t i = 0; i < n_rows_; ++i) {
      Ints<Isa> rank = own.picks;
      pick_bytes(isa, windows_[i], rank);
      lowest = rank < lowest ? rank : lowest;
      highest = rank > highest ? rank : highest;
    }
    own.trials = highest == missing ? own.trials | LaneTrial::kHasMissing : own.trials;
    add_lanes(isa, own, node, [](Ints<Isa>&) {});
    own.trials |= LaneTrial::kMissingLeft;
    own.keep = highest == missing ? own.keep : 0;
    keep_lanes(isa, missing, own.keep);
    keep_lanes(isa, lowest, own.keep);
    add_lanes(isa, own, node, [&](Ints<Isa>& rank) { rank = rank == missing ? lowest : rank; });
  }

  template <class Isa, class Adjust>
  HORNBEAM_FLATTEN void add_lanes(Isa isa, const Candidates<Isa>& own, const Node& node,
                                  const Adjust& adjust) {
    Ints<Isa> picks = own.picks;
    const std::size_t n_kept = keep_lanes(isa, picks, own.keep);
    if (n_kept == 0) return;
    const std::size_t lane = std::exchange(size_, size_ + n_kept);
    const std::size_t pitch = pitch_;
    assert(lane + kMostLanes <= pitch);
    const unsigned shift = payload_bits_;
    const LaneKey* payload = node.payloads;
    LaneKey* keys = keys_.data() + lane;
    const std::span<const Window> windows(windows_.data(), n_rows_);
    Ints<Isa> trials = own.trials;
    keep_lanes(isa, trials, own.keep);
    store_lanes(&trials_[lane], trials);
    Words<Isa> priorities = reinterpret_cast<Words<Isa>>(trials) >> 2;
    hash_to_priority(priorities, node.key);
    store_lanes(&priorities_[lane], priorities);
    store_lanes(&nodes_[lane], Words<Isa>{} + node.index);
    const auto write = [&]<class Part>(Part /*width*/) HORNBEAM_FLATTEN {
      Words<Part> part;
      for (const Window& window : windows) {
        Ints<Isa> rank = picks;
        pick_bytes(isa, window, rank);
        adjust(rank);
        const Words<Isa> own = (reinterpret_cast<Words<Isa>>(rank) << shift) | *payload++;
        load_lanes(part, &own);
        store_lanes(std::exchange(keys, keys + pitch), part);
      }
    };
    // A whole vector would straddle two cache lines.
    n_kept <= kLanesOf<LaneKey, Baseline> ? write(Baseline{}) : write(isa);
  }

  const Sample* sample_;
  std::vector<Chunk> chunks_;
  const std::byte* end_ = nullptr;  ///< Of the last chunk's codes.

  // By feature.
  std::vector<std::uint32_t> chunk_of_;
  std::vector<std::uint32_t> picks_;  ///< The places of its code's bytes in the window.
  std::vector<std::int32_t> missing_ranks_;
  std::vector<std::uint64_t> drawn_;  ///< A bit for each.

  std::size_t n_rows_ = 0;
  unsigned payload_bits_ = 0;
  Scratch<Window> windows_;  ///< Of the chunk in hand, by row of the node.

  std::size_t size_ = 0;
  std::size_t pitch_ = 0;
  Scratch<LaneKey> keys_;
  Scratch<std::uint32_t> trials_;
  Scratch<std::uint32_t> priorities_;
  Scratch<std::uint32_t> nodes_;
};

}  // namespace hornbeam::detail
