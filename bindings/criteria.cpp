
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "bindings.hpp"
#include "hornbeam/criteria/absolute_error.hpp"
#include "hornbeam/criteria/entropy.hpp"
#include "hornbeam/criteria/gini.hpp"
#include "hornbeam/criteria/hellinger.hpp"
#include "hornbeam/criteria/huber.hpp"
#include "hornbeam/criteria/poisson.hpp"
#include "hornbeam/criteria/quantile.hpp"
#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/criteria/treatment_effect.hpp"
#include "hornbeam/criteria/tweedie.hpp"
#include "hornbeam/criteria/uplift.hpp"
#include "targets.hpp"

namespace hornbeam::python {
namespace {

/// All that a criterion says of a node of every row, in their order, and of some cuts through it.
py::tuple answers(const Criterion& criterion, const HeldTargets& y,
                  const Array<std::uint32_t>& positions) try {
  criterion.check(y.view());
  const AllRows all(y.view());
  const Rows rows = all.rows();
  std::vector<double> value(criterion.n_values(y.view()));
  NodeSummary node;
  GuardedBuffer buffer;
  collect_values(criterion, buffer, value, value.size(),
                 [&](auto, std::span<double> own) { node = criterion.summarize(rows, own); });

  const Cuts cuts = span_of(positions);
  std::vector<double> improvements;
  for (const std::uint32_t cut : cuts) {
    require(cut > 0 && cut < rows.size(), "a cut must leave rows on both sides");
    improvements.push_back(criterion.impurity_improvement(rows.before(cut), rows.from(cut), node));
  }
  std::vector<double> scores(cuts.size());
  const std::unique_ptr<CutScorer> scorer = criterion.make_scorer();
  scorer->prepare(rows);
  scorer->score(rows, cuts, scores);
  return py::make_tuple(node.impurity, to_numpy(std::move(value)),
                        to_numpy(std::move(improvements)), to_numpy(std::move(scores)));
} catch (const ReadPastEnd& error) {
  refuse_read(criterion, error);
}

/// Binds a method that takes the targets.
template <auto Method>
auto ask(const Criterion& criterion, const HeldTargets& y) try {
  return (criterion.*Method)(y.view());
} catch (const ReadPastEnd& error) {
  refuse_read(criterion, error);
}

}  // namespace

void bind_criteria(py::module_& module) {
  py::class_<Criterion>(module, "Criterion")
      .def_property_readonly(
          "needs_classes",
          [](const Criterion& criterion) { return criterion.task() == Task::kClassification; })
      .def_property_readonly("estimates_y", &Criterion::estimates_y)
      .def_property_readonly("output_names", &Criterion::output_names)
      .def("n_values", &ask<&Criterion::n_values>)
      .def("reads_side_data", &ask<&Criterion::reads_side_data>)
      .def("answers", &answers);
  py::class_<Gini, Criterion>(module, "Gini").def(py::init());
  py::class_<Entropy, Criterion>(module, "Entropy").def(py::init());
  py::class_<SquaredError, Criterion>(module, "SquaredError").def(py::init());
  py::class_<AbsoluteError, Criterion>(module, "AbsoluteError").def(py::init());
  py::class_<Poisson, Criterion>(module, "Poisson").def(py::init());
  py::class_<Quantile, Criterion>(module, "Quantile").def(py::init()).def(py::init<double>());
  py::class_<Tweedie, Criterion>(module, "Tweedie").def(py::init()).def(py::init<double>());
  py::class_<Hellinger, Criterion>(module, "Hellinger").def(py::init());
  py::class_<Uplift, Criterion>(module, "Uplift").def(py::init()).def(py::init<double>());
  py::class_<TreatmentEffect, Criterion>(module, "TreatmentEffect").def(py::init());
  py::class_<Huber, Criterion>(module, "Huber").def(py::init()).def(py::init<double>());
}

}  // namespace hornbeam::python
