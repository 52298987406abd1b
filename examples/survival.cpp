// Learns how long pumps last, and serves their curves from a file.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <vector>

int main() {
  constexpr std::size_t kRows = 500;
  constexpr double kWatched = 60;
  hornbeam::Random random(1);
  std::vector<double> loads;
  std::vector<double> events_and_times;
  for (std::size_t row = 0; row < kRows; ++row) {
    loads.push_back(1 + random.below(9));
    const double life = 300 * random.uniform() / loads.back();
    events_and_times.push_back(life < kWatched ? 1 : 0);
    events_and_times.push_back(std::min(life, kWatched));
  }
  const hornbeam::MatrixView X(loads.data(), kRows, 1);

  const hornbeam::Targets y(events_and_times, 2);
  hornbeam::save(hornbeam::grow_survival_forest(X, y).forest(), "pumps.hbm");

  const hornbeam::SurvivalForest pumps(hornbeam::load("pumps.hbm"));
  const auto running = pumps.predict_survival(X, std::vector{12.0, 24.0});  // rows x times
  const double agreement = hornbeam::concordance(y, pumps.predict(X));

  std::cout << "The first runs for two years with a chance of " << running[1] << '\n';
  return agreement > 0.65 && running[1] <= running[0] ? EXIT_SUCCESS : EXIT_FAILURE;
}
