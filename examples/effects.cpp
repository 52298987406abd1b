// Estimates who is moved by an e-mail, and a quantity of the program's own.
#include <cstddef>
#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <vector>

/// What is spent at each visit.
struct Basket : hornbeam::AdditiveCriterion<Basket, 2> {
  Sums statistics(const hornbeam::Row& row) const { return {row.y, row.side_data[0]}; }
  double value(const Totals& totals) const { return totals.mean(0) / totals.mean(1); }
};

int main() {
  constexpr std::size_t kRows = 1000;
  hornbeam::Random random(1);
  std::vector<double> ages;
  std::vector<double> was_sent;
  std::vector<double> visits;
  std::vector<double> spent;
  for (std::size_t row = 0; row < kRows; ++row) {
    ages.push_back(20 + random.below(50));
    was_sent.push_back(random.below(2));
    visits.push_back(random.below(3) + (ages.back() < 45 ? 2 * was_sent.back() : 0));
    spent.push_back(visits.back() * (ages.back() + random.below(10)));
  }
  const hornbeam::MatrixView X(ages.data(), kRows, 1);

  const hornbeam::CausalForest effects =
      hornbeam::grow_causal_forest(X, visits, {.received = was_sent}, {.n_trees = 40});
  const hornbeam::Estimates each = effects.predict_with_errors(X);
  const hornbeam::AverageEffect all = effects.average_effect();
  std::cout << "The first: " << each.values[0] << " +- " << each.standard_errors[0] << '\n'
            << "All: " << all.effect << " +- " << all.standard_error << '\n';

  hornbeam::Targets y(spent);
  y.side_data = visits;
  const auto baskets = hornbeam::grow_generalized_forest(X, y, Basket{}, {.n_trees = 40});
  hornbeam::save(baskets.forest(), "baskets.hbm");
  const hornbeam::GeneralizedForest served(hornbeam::load("baskets.hbm"), Basket{});
  const bool is_right =
      all.effect > 0.7 && all.effect < 1.3 && served.predict(X) == baskets.predict(X);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
