// Both sources include the whole library, so a definition that is not inline would fail to link.

#include <iostream>
#include <vector>

#include "models.hpp"

int main() {
  using namespace hornbeam;
  for (const auto& [name, model] : grow_models()) save(model, name + ".hbm");

  std::vector<double> y(6000);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = static_cast<double>(i * i % 101);
  const MatrixView X(y.data(), y.size(), 1);
  const Execution execution{.n_threads = 3, .on_progress = [](double) { return true; }};
  const Forest here = grow_forest(X, y, SquaredError{}, {.n_trees = 4, .execution = execution});
  const Forest there = grow_from(X, y, SquaredError{}, BestSplitter<SquaredError>(), execution);
  detail::Job job(execution);
  std::cout << (to_bytes(here) == to_bytes(there) ? "same " : "different ") << region_size(job);
}
