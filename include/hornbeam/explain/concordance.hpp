// How well risks order times to an event.
#pragma once

#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/explain/pair_counter.hpp"

namespace hornbeam {

/// Harrell's C: of the pairs in which one row has an event while the other is at risk, the share in
/// which it had the higher risk. A pair counts by the product of its weights, and a risk of NaN
/// leaves its row out. NaN if there is no pair.
inline double concordance(const Targets& y, std::span<const double> risks) {
  Timeline::check(y);
  require(risks.size() == y.n_rows(), "there are ", risks.size(), " risks for ", y.n_rows(),
          " rows");
  std::vector<Outcome> outcomes;
  std::vector<double> known;
  const detail::AllRows all(y);
  for (const Row& row : all.rows()) {
    if (std::isnan(risks[row.index])) continue;
    require(std::isfinite(risks[row.index]), "a risk must not be infinite");
    outcomes.emplace_back(row);
    known.push_back(risks[row.index]);
  }
  const std::vector<detail::RiskRank> ranks = detail::rank_risks(known);
  return detail::PairCounter(std::move(outcomes)).concordance(ranks.size(), [&](std::size_t i) {
    return ranks[i];
  });
}

}  // namespace hornbeam
