// Picks a node's split from scored candidates.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/splitters/tie_rule.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/splitters/split_record.hpp"

namespace hornbeam::detail {

/// Names a candidate: its trial of a feature, its threshold, and the side of its missing values.
using CandidateId = std::int64_t;

inline CandidateId first_id_of_trial(std::size_t trial) {
  return static_cast<CandidateId>(trial << 32);
}
inline CandidateId id_of_rank(Rank rank) { return CandidateId{rank} << 1; }
inline constexpr CandidateId kMissingLeft = 1;

/// A scan may fill a place with something that is no split, under a negative id.
inline bool is_filler(CandidateId id) { return id < 0; }

inline std::size_t trial_of(CandidateId id) { return static_cast<std::size_t>(id >> 32); }
inline Rank last_left_rank_of(CandidateId id) { return static_cast<Rank>(id) >> 1; }
inline bool has_missing_left(CandidateId id) { return (id & kMissingLeft) != 0; }

/// It follows tie_rule.hpp, so the order in which candidates enter does not matter.
class CandidateSelector {
 public:
  /// The arrays that enter must be readable this far past their end.
  static constexpr std::size_t kPadding = kLanesOf<CandidateId, Avx512>;

  struct Result {
    double score;  ///< The best; -inf if no candidate was admitted.
    CandidateId id;
  };

  struct Places {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  void start(const Criterion& criterion, double band) {
    criterion_ = &criterion;
    band_ = band;
    best_ = -kInfinity;
    tied_.clear();
  }

  /// No candidate that scores below this can win.
  [[nodiscard]] double floor() const { return tie_floor(best_, band_); }

  /// Returns where the scores lie that may yet win.
  Places enter(std::span<const double> scores, const CandidateId* ids) {
    const Places near = vectorized([scores, ids, this]<class Isa>(Isa) {
      const double highest = highest_of<Isa>(scores, ids);
      best_ = std::max(best_, highest);
      if (highest < floor() || highest == -kInfinity) return Places{};
      return places_from<Isa>(scores, ids, floor());
    });
    if (best_ == kInfinity) refuse_answer(*criterion_, Answer::kScore);
    const double least = floor();
    for (std::size_t i = near.first; i < near.end; ++i) {
      if (scores[i] < least || is_filler(ids[i])) continue;
      const bool is_beaten = !tied_.empty() && tied_.back().score >= scores[i] &&
                             tied_.back().id < ids[i] &&
                             trial_of(tied_.back().id) == trial_of(ids[i]);
      if (!is_beaten) tied_.push_back({scores[i], ids[i]});
    }
    return near;
  }

  /// `features` are by trial.
  [[nodiscard]] Result finish(std::span<const std::uint32_t> features,
                              std::uint64_t node_key) const {
    std::pair winner(std::numeric_limits<std::int32_t>::max(),
                     std::numeric_limits<CandidateId>::max());
    for (const auto [score, id] : tied_) {
      if (score >= floor())
        winner = std::min(winner, {priority_of(features[trial_of(id)], node_key), id});
    }
    return {best_, winner.second};
  }

 private:
  /// Calls `use(scores, their places)` a vector at a time, with -inf for fillers and past the end.
  template <class Isa, class Use>
  static void for_each_vector(std::span<const double> scores, const CandidateId* ids,
                              const Use& use) {
    const auto size = static_cast<CandidateId>(scores.size());
    for_each_lanes<CandidateId, Isa>(scores.size(), [&](std::size_t first, const auto& index) {
      Lanes<double, Isa> some;
      Lanes<CandidateId, Isa> their_ids;
      load_lanes(some, scores.data() + first);
      load_lanes(their_ids, ids + first);
      some = (their_ids | (size - 1 - index)) < 0 ? -kInfinity : some;
      use(some, index);
    });
  }

  /// NaN counts as +inf.
  template <class Isa>
  static double highest_of(std::span<const double> scores, const CandidateId* ids) {
    using Scores = Lanes<double, Isa>;
    Scores highest = Scores{} - kInfinity;
    for_each_vector<Isa>(scores, ids, [&](const Scores& some, const auto& /*places*/) {
      const Scores checked = some < kInfinity ? some : kInfinity;
      highest = checked > highest ? checked : highest;
    });
    return largest_lane(highest);
  }

  /// From the first score that reaches `least` to the last.
  template <class Isa>
  static Places places_from(std::span<const double> scores, const CandidateId* ids, double least) {
    using Indices = Lanes<CandidateId, Isa>;
    Indices first = Indices{} + static_cast<CandidateId>(scores.size());
    Indices last{};
    for_each_vector<Isa>(scores, ids, [&](const auto& some, const Indices& index) {
      last = some >= least ? index : last;
      const Indices reached = some >= least ? index : first;
      first = reached < first ? reached : first;
    });
    return {static_cast<std::size_t>(smallest_lane(first)),
            static_cast<std::size_t>(largest_lane(last)) + 1};
  }

  const Criterion* criterion_ = nullptr;
  double band_ = 0;
  double best_ = -kInfinity;
  std::vector<Result> tied_;
};

}  // namespace hornbeam::detail
