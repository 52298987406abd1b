// The training rows of each leaf, which prediction never reads.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/model/node.hpp"

namespace hornbeam::detail {

/// One byte for the usual leaf, which is pure and weighs a little more than its few rows. Other
/// weights and impurities follow that byte in full.
class LeafStatistics {
 public:
  explicit LeafStatistics(std::span<const NodeStats> leaves) : n_leaves_(leaves.size()) {
    ByteWriter out;
    for (const NodeStats& leaf : leaves) {
      const std::uint64_t repeats = repeats_of(leaf);
      const auto impurity = std::bit_cast<std::uint64_t>(leaf.impurity);
      out.varint((std::uint64_t{leaf.n_rows} << 4) | (impurity != 0 ? kImpure : 0) | repeats);
      if (repeats == kOtherWeight) write_real(out, leaf.weight);
      if (impurity != 0) write_real(out, leaf.impurity);
    }
    bytes_ = std::move(out).finish();
    bytes_.shrink_to_fit();
  }

  /// By LeafIndex.
  [[nodiscard]] std::vector<NodeStats> unpack() const {
    std::vector<NodeStats> leaves(n_leaves_);
    ByteReader in(bytes_);
    for (NodeStats& leaf : leaves) {
      const std::uint64_t head = in.varint();
      const std::uint64_t repeats = head & kOtherWeight;
      leaf.n_rows = static_cast<std::uint32_t>(head >> 4);
      leaf.weight =
          repeats == kOtherWeight ? read_real(in) : static_cast<double>(leaf.n_rows + repeats);
      leaf.impurity = (head & kImpure) != 0 ? read_real(in) : 0.0;
    }
    return leaves;
  }

 private:
  static constexpr std::uint64_t kOtherWeight = 7;
  static constexpr std::uint64_t kImpure = 8;

  static std::uint64_t repeats_of(const NodeStats& leaf) {
    const double surplus = leaf.weight - leaf.n_rows;
    if (!(leaf.weight >= 1 && surplus >= 0 && surplus < kOtherWeight)) return kOtherWeight;
    const auto repeats = static_cast<std::uint32_t>(surplus);
    return repeats == surplus ? repeats : kOtherWeight;
  }

  std::size_t n_leaves_;
  std::string bytes_;
};

}  // namespace hornbeam::detail
