#include <pybind11/native_enum.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/explain/concordance.hpp"
#include "hornbeam/train/grow_survival.hpp"
#include "runtime.hpp"
#include "targets.hpp"

namespace hornbeam::python {
namespace {

Forest fit(const py::object& X, const HeldTargets& y, const Array<double>& times,
           const Array<std::uint8_t>& is_event_time, std::size_t n_causes, bool is_random,
           ForestOptions options, std::size_t n_threads, const py::object& on_progress) {
  const HeldTable table(X);
  const Timeline timeline{vector_of(span_of(times)), vector_of(span_of(is_event_time)), n_causes};
  return run(n_threads, on_progress, [&](const Execution& execution) {
    options.execution = execution;
    const auto grow =
        is_random ? grow_survival_trees<RandomSplitter> : grow_survival_trees<BestSplitter>;
    // Python keeps its own description.
    return with_description(grow(table.view(), y.view(), timeline, options), {});
  });
}

py::array_t<double> curves(const Forest& forest, const Array<double>& timeline, const py::object& X,
                           Curve curve, const Array<double>& times, std::size_t n_threads) {
  const HeldTable table(X);
  std::vector<double> found = run(n_threads, [&](const Execution& execution) {
    return predict_curves(forest.trees(), span_of(timeline), table.view(), curve, span_of(times),
                          execution);
  });
  return to_numpy(std::move(found),
                  {table.view().n_rows(), CurvesOfEvents::n_curves(forest.tree(0), curve),
                   span_of(times).size()});
}

/// For each node, its events and the index of its median.
py::array_t<std::uint32_t> node_survival(const Tree& tree) {
  require(!tree.compact().events.empty(), "this is no survival tree");
  std::vector<std::uint32_t> numbers;
  for (const auto [n_events, median] : tree.compact().events.nodes())
    numbers.insert(numbers.end(), {n_events, median});
  return to_numpy(std::move(numbers), {tree.n_nodes(), 2});
}

}  // namespace

void bind_survival(py::module_& module) {
  py::native_enum<Curve>(module, "Curve", "enum.Enum")
      .value("SURVIVAL", Curve::kSurvival)
      .value("CUMULATIVE_HAZARD", Curve::kCumulativeHazard)
      .value("CUMULATIVE_INCIDENCE", Curve::kCumulativeIncidence)
      .finalize();
  module.attr("MOST_CAUSES") = kMostCauses;
  module.def("timeline_of", [](const HeldTargets& y) {
    Timeline own = run(1, [&](const Execution&) { return Timeline::of(y.view()); });
    return py::make_tuple(to_numpy(std::move(own.times)), to_numpy(std::move(own.is_event_time)),
                          own.n_causes);
  });
  module.def("usual_survival_leaf", &usual_survival_leaf);
  module.def("grow_survival_trees", &fit);
  module.def("count_causes", [](const Forest& forest, const Array<double>& timeline) {
    check_timeline(forest.tree(0), span_of(timeline));
    return forest.tree(0).compact().events.n_causes();
  });
  module.def("survival_curves", &curves);
  module.def("node_survival", &node_survival);
  module.def("concordance", [](const HeldTargets& y, const Array<double>& risks) {
    return run(1, [&](const Execution&) { return concordance(y.view(), span_of(risks)); });
  });
}

}  // namespace hornbeam::python
