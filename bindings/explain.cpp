#include <pybind11/native_enum.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/explain/forest_weights.hpp"
#include "hornbeam/explain/partial_dependence.hpp"
#include "hornbeam/explain/permutation_importance.hpp"
#include "hornbeam/explain/shap.hpp"
#include "hornbeam/model/quantile_forest.hpp"
#include "runtime.hpp"
#include "targets.hpp"

namespace hornbeam::python {
namespace {

py::array_t<double> shap(const Forest& forest, const py::object& X, std::size_t n_threads,
                         const py::object& on_progress) {
  const HeldTable table(X);
  py::array_t<double> values(
      {table.view().n_rows(), table.view().n_features(), forest.shape().n_values});
  const std::span<double> out(values.mutable_data(), static_cast<std::size_t>(values.size()));
  run(n_threads, on_progress,
      [&](const Execution& execution) { shap_values(forest, table.view(), out, execution); });
  return values;
}

template <class Model>
py::tuple dependence(const Model& model, const py::object& X, std::vector<std::size_t> features,
                     const Array<double>& points, std::size_t n_threads,
                     const py::object& on_progress) {
  const HeldTable table(X);
  const Grid grid{std::move(features), vector_of(span_of(points))};
  PartialDependence found = run(n_threads, on_progress, [&](const Execution& execution) {
    return partial_dependence(model, table.view(), grid, execution);
  });
  return py::make_tuple(to_numpy(std::move(found.individual)), to_numpy(std::move(found.average)));
}

py::array_t<double> permutation(const Forest& forest, const py::object& X, const HeldTargets& y,
                                const Bagging& bagging, Scoring scoring, std::uint64_t seed,
                                std::size_t n_threads, const py::object& on_progress) {
  const HeldTable table(X);
  std::vector<double> drops = run(n_threads, on_progress, [&](const Execution& execution) {
    return oob_permutation_importances(forest, table.view(), y.view(), bagging, seed, execution,
                                       scoring);
  });
  return to_numpy(std::move(drops), {forest.n_trees(), forest.shape().n_features});
}

py::tuple weights(const Forest& forest, const py::object& X, const py::object& X_train,
                  const Bagging& bagging, std::size_t n_threads) {
  const HeldTable table(X);
  const HeldTable training(X_train);
  ForestWeights found = run(n_threads, [&](const Execution& execution) {
    return forest_weights(forest, table.view(), training.view(), bagging, execution);
  });
  return py::make_tuple(to_numpy(std::move(found.weights)),
                        to_numpy(std::move(found.training_rows)),
                        to_numpy(std::move(found.starts)));
}

QuantileForest make_quantile_forest(const Forest& forest, const Array<NodeId>& leaves,
                                    const HeldTargets& y, const std::optional<Bagging>& bagging,
                                    std::size_t n_threads) {
  return run(n_threads, [&](const Execution& execution) {
    return QuantileForest(forest, span_of(leaves), y.view(), bagging, execution);
  });
}

py::array_t<double> quantiles(const QuantileForest& forest, const py::object& X,
                              const Array<double>& levels, std::size_t n_threads,
                              const py::object& on_progress) {
  const HeldTable table(X);
  std::vector<double> found = run(n_threads, on_progress, [&](const Execution& execution) {
    return forest.predict(table.view(), span_of(levels), execution);
  });
  return to_numpy(std::move(found),
                  {table.view().n_rows(), forest.n_outputs(), span_of(levels).size()});
}

py::array_t<double> oob_quantiles(const QuantileForest& forest, const Bagging& bagging,
                                  const Array<double>& levels, std::size_t n_threads,
                                  const py::object& on_progress) {
  std::vector<double> found = run(n_threads, on_progress, [&](const Execution& execution) {
    return forest.predict_out_of_bag(bagging, span_of(levels), execution);
  });
  return to_numpy(std::move(found), {forest.n_rows(), forest.n_outputs(), span_of(levels).size()});
}

Calibration calibrate(const QuantileForest& forest, const Bagging& bagging, std::size_t n_threads,
                      const py::object& on_progress) {
  return run(n_threads, on_progress,
             [&](const Execution& execution) { return forest.calibrate(bagging, execution); });
}

py::array_t<double> interval(const QuantileForest& forest, const py::object& X,
                             const Calibration& calibration, double coverage, std::size_t n_threads,
                             const py::object& on_progress) {
  const HeldTable table(X);
  std::vector<double> found = run(n_threads, on_progress, [&](const Execution& execution) {
    return forest.predict_interval(table.view(), calibration, coverage, execution);
  });
  return to_numpy(std::move(found), {table.view().n_rows(), forest.n_outputs(), 2});
}

}  // namespace

void bind_explain(py::module_& module) {
  py::native_enum<Scoring>(module, "Scoring", "enum.Enum")
      .value("accuracy", Scoring::kAccuracy)
      .value("roc_auc", Scoring::kRocAuc)
      .value("neg_brier_score", Scoring::kNegBrierScore)
      .value("r2", Scoring::kR2)
      .value("neg_mean_squared_error", Scoring::kNegMeanSquaredError)
      .value("neg_mean_absolute_error", Scoring::kNegMeanAbsoluteError)
      .value("concordance", Scoring::kConcordance)
      .finalize();
  module.def("expected_values",
             [](const Forest& forest) { return to_numpy(expected_values(forest)); });
  module.def("shap_values", &shap);
  module.def("partial_dependence", &dependence<Forest>);
  module.def("partial_dependence", &dependence<GeneralizedForest>);
  module.def("forest_weights", &weights);
  module.def("oob_permutation_importances", &permutation);
  py::class_<Calibration>(module, "Calibration").def("lower_level", &Calibration::lower_level);
  py::class_<QuantileForest>(module, "QuantileForest")
      .def(py::init(&make_quantile_forest))
      .def("predict", &quantiles)
      .def("calibrate", &calibrate)
      .def("predict_interval", &interval)
      .def("predict_out_of_bag", &oob_quantiles);
}

}  // namespace hornbeam::python
