// Generalized and causal forests.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bridged.hpp"
#include "hornbeam/train/grow_causal.hpp"
#include "runtime.hpp"
#include "targets.hpp"

namespace hornbeam::python {
namespace {

using Numbers = std::optional<Array<double>>;

/// Only Python's own objects hold one of these, so the last copy goes with the GIL held.
Estimand estimand_of(const py::object& criterion) {
  const auto held = std::make_shared<py::object>(criterion);
  return Estimand::of({held, &criterion.cast<const Criterion&>()});
}

/// `values(totals)` is as a bridge's.
Estimand estimand_in_python(std::string name, const py::function& values) {
  return {std::move(name), [values](const TotalsBlock& groups, std::span<double> out) {
            const py::gil_scoped_acquire gil;
            py::array_t<double> totals({1 + groups.n_statistics, groups.size});
            for (std::size_t j = 0; j <= groups.n_statistics; ++j)
              std::copy_n(groups.numbers + (j * groups.pitch), groups.size, totals.mutable_data(j));
            copy_answer(values(totals), out);
          }};
}

/// Those of the first trees, tree after tree, for a formula to be tried on.
py::array_t<double> some_totals(const Forest& forest) {
  constexpr std::size_t kMostTrees = 48;
  const std::size_t n_trees = std::min(forest.n_trees(), kMostTrees);
  const std::size_t n_means = n_means_of(forest);
  std::vector<double> means;
  for (const SharedTree& tree : forest.trees().first(n_trees))
    std::ranges::copy(pool_all_leaves({&tree, 1}), std::back_inserter(means));
  return to_numpy(std::move(means), {n_trees, 1 + n_means});
}

GeneralizedForest open_forest(const Forest& forest, const Array<std::uint8_t>& formula,
                              const Array<double>& example, const py::function& supply) {
  const StoredEstimand stored{vector_of(span_of(formula)), vector_of(span_of(example))};
  return {forest, stored.open(forest, [&](const std::string& name) {
            return supply(py::bytes(name)).cast<Estimand>();
          })};
}

py::array_t<double> by_row(std::vector<double> values, const GeneralizedForest& forest) {
  const std::size_t width = forest.shape().n_values;
  const std::size_t n_rows = values.size() / width;
  return to_numpy(std::move(values), {n_rows, width});
}

void bind_generalized(py::module_& module) {
  py::class_<Estimand>(module, "Estimand")
      .def(py::init())
      .def(py::init<std::string, const Program&>())
      .def(py::init(&estimand_in_python))
      .def_static("of", &estimand_of)
      .def("stored", [](const Estimand& estimand, const Forest& forest) {
        StoredEstimand stored = StoredEstimand::of(estimand, forest);
        return py::make_tuple(to_numpy(std::move(stored.formula)),
                              to_numpy(std::move(stored.example)));
      });
  module.def("some_totals", &some_totals);
  py::class_<GeneralizedForest>(module, "GeneralizedForest")
      .def(py::init(&open_forest))
      .def("predict",
           [](const GeneralizedForest& forest, const py::object& X, bool with_errors,
              std::size_t n_threads) {
             const HeldTable table(X);
             Estimates found = run(n_threads, [&](const Execution& execution) {
               return with_errors ? forest.predict_with_errors(table.view(), execution)
                                  : Estimates{forest.predict(table.view(), execution), {}};
             });
             return py::make_tuple(by_row(std::move(found.values), forest),
                                   by_row(std::move(found.standard_errors), forest));
           })
      .def("predict_out_of_bag", [](const GeneralizedForest& forest, const py::object& X,
                                    const Bagging& bagging, std::size_t n_threads) {
        const HeldTable table(X);
        const auto predict = [&](const Execution& execution) {
          return forest.predict_out_of_bag(table.view(), bagging, execution);
        };
        return by_row(run(n_threads, predict), forest);
      });
}

Residuals centre(const py::object& X, const HeldTargets& y, const std::array<Numbers, 3>& treatment,
                 const TreeOptions& options, std::size_t n_trees, std::uint64_t seed,
                 std::size_t n_threads, const py::object& on_progress) {
  const HeldTable table(X);
  const Treatment view{span_of(treatment[0]), span_of(treatment[1]), span_of(treatment[2])};
  return run(n_threads, on_progress, [&](const Execution& execution) {
    return Residuals(table.view(), y.view(), view, options, n_centring_trees(n_trees), seed,
                     execution);
  });
}

double loss(const py::object& X, const HeldTargets& y, const std::array<Numbers, 3>& treatment,
            const Array<double>& effects, const TreeOptions& options, std::size_t n_threads) {
  const HeldTable table(X);
  const Treatment view{span_of(treatment[0]), span_of(treatment[1]), span_of(treatment[2])};
  return run(n_threads, [&](const Execution& execution) {
    return r_loss(table.view(), y.view(), view, span_of(effects), options, execution);
  });
}

py::tuple average(const Array<double>& scores, const Array<std::uint8_t>& is_clipped,
                  const Numbers& weights, const std::optional<Array<std::uint32_t>>& groups,
                  const Array<bool>& mask) {
  const EffectScores all{vector_of(span_of(scores)), vector_of(span_of(is_clipped)),
                         vector_of(span_of(weights)), vector_of(span_of(groups))};
  const auto [effect, standard_error, clipped_share] = all.average(vector_of(span_of(mask)));
  return py::make_tuple(effect, standard_error, clipped_share);
}

void bind_causal(py::module_& module) {
  py::class_<Residuals>(module, "Residuals")
      .def(py::init(&centre))
      .def("y",
           [](const Residuals& own) { return to_numpy(vector_of(own.y()), {own.y().size(), 1}); })
      .def("side_data",
           [](const Residuals& own) { return to_numpy(own.side_data(), {own.y().size(), 2}); })
      .def("propensity", [](const Residuals& own) { return to_numpy(vector_of(own.propensity())); })
      .def("fewest_units", &Residuals::fewest_units)
      .def("is_clipped", [](const Residuals& own) { return to_numpy(vector_of(own.is_clipped())); })
      .def("scores", [](const Residuals& own, const Array<double>& effects) {
        return to_numpy(own.scores(span_of(effects)));
      });
  module.def("r_loss", &loss);
  module.def("average_effect", &average);
}

}  // namespace

void bind_estimands(py::module_& module) {
  bind_generalized(module);
  bind_causal(module);
}

}  // namespace hornbeam::python
