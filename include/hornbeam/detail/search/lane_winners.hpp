// Picks among the lanes of a small node, by tie_rule.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hornbeam/data/special_values.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// A node's lanes. Both arrays are read in whole vectors.
struct NodeLanes {
  /// A priority and a lane are to share the digits of one double.
  static constexpr std::int64_t kSizeLimit = 1 << 21;

  const double* best_scores;  ///< Each lane's best score.
  const std::uint32_t* priorities;
  std::uint32_t size;

  template <class Isa>
  [[nodiscard]] HORNBEAM_FLATTEN double best() const {
    Doubles<Isa> best = Doubles<Isa>{} - kInfinity;
    for_each_vector<Isa>([&](const Doubles<Isa>& some, const auto&, std::size_t) {
      best = some > best ? some : best;
    });
    return largest_lane(best);
  }

  /// Of the lanes that reach the floor, the first of those with the first priority.
  template <class Isa>
  [[nodiscard]] HORNBEAM_FLATTEN std::uint32_t winner(Isa isa, double floor) const {
    Doubles<Isa> lowest = Doubles<Isa>{} + kInfinity;
    for_each_vector<Isa>([&](const Doubles<Isa>& some, const Doubles<Isa>& lane,
                             std::size_t first) HORNBEAM_FLATTEN {
      Doubles<Isa> order;
      load_as_doubles(isa, reinterpret_cast<const std::int32_t*>(priorities) + first, order);
      order = some >= floor ? (order * double{kSizeLimit}) + lane : kInfinity;
      lowest = order < lowest ? order : lowest;
    });
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(smallest_lane(lowest)) &
                                      (kSizeLimit - 1));
  }

 private:
  /// Calls `use(scores, their lanes, the first lane)`, with -inf past the last.
  template <class Isa, class Use>
  HORNBEAM_FLATTEN void for_each_vector(const Use& use) const {
    for_each_lanes<double, Isa>(
        size, [&](std::size_t first, const Doubles<Isa>& lane) HORNBEAM_FLATTEN {
          Doubles<Isa> some;
          load_lanes(some, best_scores + first);
          use(lane < static_cast<double>(static_cast<std::int32_t>(size)) ? some : -kInfinity, lane,
              first);
        });
  }
};

}  // namespace hornbeam::detail
