// The training rows of each leaf, which prediction never reads.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/model/node.hpp"

namespace hornbeam::detail {

/// One byte for the usual leaf, which is pure and weighs a little more than its few rows. Other
/// weights and impurities follow that byte in full.
class LeafStatistics {
 public:
  void push_back(const NodeStats& leaf) {
    const auto weight = std::bit_cast<std::uint64_t>(leaf.weight);
    const auto impurity = std::bit_cast<std::uint64_t>(leaf.impurity);
    if (n_leaves_++ == 0 && impurity == kQuietNaN) usual_impurity_ = impurity;
    // Adding 2^52 leaves a whole number in the lowest bits.
    const auto surplus = (std::bit_cast<std::uint64_t>(leaf.weight + 0x1p52) - leaf.n_rows) % 8;
    const bool is_whole = std::bit_cast<std::uint64_t>(weight_of(leaf.n_rows, surplus)) == weight;
    const std::uint64_t repeats = is_whole ? surplus : kOtherWeight;
    const bool is_usual = impurity == usual_impurity_;
    bytes_.varint((std::uint64_t{leaf.n_rows} << 4) | (is_usual ? 0 : kOtherImpurity) | repeats);
    bytes_.fixed(weight, 8 * std::size_t{repeats == kOtherWeight});  // A branch would be missed.
    if (!is_usual) bytes_.fixed(impurity, 8);
  }

  void reverse() { is_reversed_ = !is_reversed_; }
  void shrink_to_fit() { bytes_.shrink_to_fit(); }

  /// By LeafIndex.
  [[nodiscard]] std::vector<NodeStats> unpack() const {
    std::vector<NodeStats> leaves(n_leaves_);
    ByteReader in(bytes_.view());
    for (NodeStats& leaf : leaves) {
      const std::uint64_t head = in.varint();
      const std::uint64_t repeats = head & kOtherWeight;
      leaf.n_rows = static_cast<std::uint32_t>(head >> 4);
      leaf.weight = repeats == kOtherWeight ? std::bit_cast<double>(in.fixed<8>())
                                            : weight_of(leaf.n_rows, repeats);
      leaf.impurity =
          std::bit_cast<double>((head & kOtherImpurity) != 0 ? in.fixed<8>() : usual_impurity_);
    }
    if (is_reversed_) std::ranges::reverse(leaves);
    return leaves;
  }

 private:
  static constexpr std::uint64_t kOtherWeight = 7;
  static constexpr std::uint64_t kOtherImpurity = 8;

  static double weight_of(std::uint32_t n_rows, std::uint64_t repeats) {
    return static_cast<double>(static_cast<std::int64_t>(n_rows + repeats));
  }

  std::uint64_t usual_impurity_ = 0;  ///< NaN for a criterion that has none.
  std::size_t n_leaves_ = 0;
  bool is_reversed_ = false;
  ByteWriter bytes_;
};

}  // namespace hornbeam::detail
