// The smallest plugin: gamma deviance, for positive targets such as the sizes of claims.

#include <cmath>
#include <hornbeam/plugin.hpp>

struct Gamma : hornbeam::AdditiveCriterion<Gamma, 2> {
  Sums statistics(const hornbeam::Row& row) const { return {row.y, std::log(row.y)}; }
  double impurity(const Totals& totals) const { return std::log(totals.mean(0)) - totals.mean(1); }
};
HORNBEAM_REGISTER_CRITERION(Gamma, "my_gamma");
