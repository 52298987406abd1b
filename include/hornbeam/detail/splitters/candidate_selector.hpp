// Picks a node's split from scored candidates.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/splitters/split_record.hpp"

namespace hornbeam::detail {

/// Names a candidate, and ranks it among those that tie: by the order in which its feature was
/// drawn, then by threshold, then with missing values on the right first.
using CandidateId = std::int64_t;

inline CandidateId first_id_of_trial(std::size_t trial) {
  return static_cast<CandidateId>(trial << 32);
}
inline CandidateId id_of_rank(Rank rank) { return CandidateId{rank} << 1; }
inline constexpr CandidateId kMissingLeft = 1;

/// In a trial by threshold, in place of a rank: all values go left.
inline constexpr CandidateId kMissingAlone = 2;

/// A scan may fill a place with something that is no split, under a negative id.
inline bool is_filler(CandidateId id) { return id < 0; }

inline std::size_t trial_of(CandidateId id) { return static_cast<std::size_t>(id >> 32); }
inline Rank last_left_rank_of(CandidateId id) { return static_cast<Rank>(id) >> 1; }
inline bool has_missing_left(CandidateId id) { return (id & kMissingLeft) != 0; }

/// Scores closer than this share of their scale differ only by rounding.
inline constexpr double kTieTolerance = 1e-11;

/// The distance within which two scores of a node tie. `magnitude` is that of any terms in them
/// that cancel. It is NaN for a criterion without impurity.
inline double tie_band(const NodeSummary& node, double magnitude = 0) {
  return kTieTolerance * ((node.weight * std::abs(node.impurity)) + (1e-3 * std::abs(magnitude)));
}

/// The lowest score that ties with the best. A NaN band is taken relative to that score.
inline double tie_floor(double best, double band) {
  return best - (std::isnan(band) ? kTieTolerance * std::abs(best) : band);
}

/// A gain of zero, give or take rounding, still splits, as XOR needs. A negative one does not.
inline double accept_improvement(double improvement, double band, const NodeSummary& node) {
  const double slack = std::isnan(band) ? 1e-14 : band / node.weight;
  return improvement >= -slack ? std::max(improvement, 0.0) : -kInfinity;
}

/// The winner is the lowest id among all that tie with the best score, so it does not depend on the
/// order in which candidates enter, nor on how they are grouped.
class CandidateSelector {
 public:
  /// The arrays that enter must be readable this far past their end.
  static constexpr std::size_t kPadding = kLanesOf<CandidateId, Avx512>;

  struct Result {
    double score;  ///< The best; -inf if no candidate was admitted.
    CandidateId id;
  };

  void start(const Criterion& criterion, double band) {
    criterion_ = &criterion;
    band_ = band;
    best_ = -kInfinity;
    tied_.clear();
  }

  /// No candidate that scores below this can win.
  [[nodiscard]] double floor() const { return tie_floor(best_, band_); }

  void enter(std::span<const double> scores, const CandidateId* ids) {
    const Result top = raise_best(scores, ids);
    if (top.id == kNone) return;
    const double least = floor();
    std::erase_if(tied_, [least](const Result& candidate) { return candidate.score < least; });
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (scores[i] < least || is_filler(ids[i])) [[likely]]
        continue;
      const bool is_beaten =
          !tied_.empty() && tied_.back().score >= scores[i] && tied_.back().id < ids[i];
      if (!is_beaten) tied_.push_back({scores[i], ids[i]});
    }
  }

  /// Enters the last candidates, if any, and decides.
  Result finish(std::span<const double> scores = {}, const CandidateId* ids = nullptr) {
    CandidateId winner = raise_best(scores, ids).id;
    for (const Result& candidate : tied_) {
      if (candidate.score >= floor()) winner = std::min(winner, candidate.id);
    }
    return {best_, winner};
  }

 private:
  static constexpr CandidateId kNone = std::numeric_limits<CandidateId>::max();

  /// Takes the scores into `best_`, and returns it with the lowest of the ids that tie with it.
  Result raise_best(std::span<const double> scores, const CandidateId* ids) {
    const Result top = vectorized([scores, ids, best = best_, band = band_]<class Isa>(Isa) {
      const double highest = highest_of<Isa>(scores, ids);
      const double raised = std::max(best, highest);
      const double least = tie_floor(raised, band);
      if (highest < least || highest == -kInfinity) return Result{raised, kNone};
      return Result{raised, lowest_id_from<Isa>(scores, ids, least)};
    });
    if (top.score == kInfinity) refuse_answer(*criterion_, Answer::kScore);
    best_ = top.score;
    return top;
  }

  /// Calls `use(scores, ids)` a vector at a time, with -inf for fillers and past the end.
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
      use(some, their_ids);
    });
  }

  /// NaN counts as +inf.
  template <class Isa>
  static double highest_of(std::span<const double> scores, const CandidateId* ids) {
    using Scores = Lanes<double, Isa>;
    Scores highest = Scores{} - kInfinity;
    for_each_vector<Isa>(scores, ids, [&](const Scores& some, const auto& /*ids*/) {
      const Scores checked = some < kInfinity ? some : kInfinity;
      highest = checked > highest ? checked : highest;
    });
    return largest_lane(highest);
  }

  template <class Isa>
  static CandidateId lowest_id_from(std::span<const double> scores, const CandidateId* ids,
                                    double least) {
    using Ids = Lanes<CandidateId, Isa>;
    Ids lowest = Ids{} + kNone;
    for_each_vector<Isa>(scores, ids, [&](const auto& some, const Ids& their_ids) {
      const Ids tied = some >= least ? their_ids : kNone;
      lowest = tied < lowest ? tied : lowest;
    });
    return smallest_lane(lowest);
  }

  const Criterion* criterion_ = nullptr;
  double band_ = 0;
  double best_ = -kInfinity;
  std::vector<Result> tied_;
};

}  // namespace hornbeam::detail
