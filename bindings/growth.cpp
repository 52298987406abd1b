#include <pybind11/native_enum.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/train/grow.hpp"
#include "hornbeam/train/out_of_bag.hpp"
#include "runtime.hpp"
#include "targets.hpp"

namespace hornbeam::python {
namespace {

using namespace py::literals;

/// Calls `grow(training)` with the fastest search that the criterion allows. The trees come
/// without a description, as Python keeps its own.
template <class Grow>
Forest train(const ModelPlan& model, const py::object& X, const HeldTargets& y,
             const Criterion& criterion, bool is_random, const TreeOptions& options,
             std::size_t n_threads, const py::object& on_progress, const Grow& grow) {
  const HeldTable table(X);
  return run(n_threads, on_progress, [&](const Execution& execution) {
    Job job(execution);
    const BestSplitter<Criterion> best;
    const RandomSplitter<Criterion> random;
    const SearchPlan plan =
        is_random ? plan_search(random, criterion) : plan_search(best, criterion);
    return grow(Training(model, table.view(), y.view(), criterion, plan, options, job));
  });
}

Forest fit_tree(const py::object& X, const HeldTargets& y, const Criterion& criterion,
                bool is_random, const TreeOptions& options, std::uint32_t seed,
                std::size_t n_threads, const py::object& on_progress) {
  return train({}, X, y, criterion, is_random, options, n_threads, on_progress,
               [seed](const Training& training) { return detail::grow_tree(training, seed); });
}

Forest fit_forest(const py::object& X, const HeldTargets& y, const Criterion& criterion,
                  bool is_random, const ForestOptions& options, LeafContents leaves,
                  std::size_t n_threads, const py::object& on_progress) {
  return train(plan_of(options, leaves), X, y, criterion, is_random, options.tree, n_threads,
               on_progress,
               [&](const Training& training) { return detail::grow_forest(training, options); });
}

py::array_t<double> out_of_bag(const Forest& forest, const py::object& X, const Bagging& bagging,
                               std::size_t n_threads) {
  const HeldTable table(X);
  std::vector<double> values = run(n_threads, [&](const Execution& execution) {
    return out_of_bag_values(forest, table.view(), bagging, execution);
  });
  return to_numpy(std::move(values), {table.view().n_rows(), forest.shape().n_values});
}

void bind_options(py::module_& module) {
  module.attr("NO_LIMIT") = kNoLimit;
  module.attr("MOST_ROWS_OR_FEATURES") = kMostItems;
  py::native_enum<LeafContents>(module, "LeafContents", "enum.Enum")
      .value("NOTHING", LeafContents::kNothing)
      .value("MEANS", LeafContents::kMeans)
      .finalize();
  py::class_<TreeOptions>(module, "TreeOptions")
      .def(py::init<std::size_t, std::size_t, std::size_t, double, double, std::size_t, std::size_t,
                    double, double, std::vector<int>, std::vector<std::uint32_t>,
                    std::vector<std::uint32_t>>(),
           "max_depth"_a, "min_samples_split"_a, "min_samples_leaf"_a, "min_weight_fraction_leaf"_a,
           "min_child_fraction"_a, "max_features"_a, "max_leaf_nodes"_a, "min_impurity_decrease"_a,
           "ccp_alpha"_a, "monotonic_cst"_a, "n_levels"_a, "ordered_features"_a);
  py::class_<ForestOptions>(module, "ForestOptions")
      .def(py::init<std::size_t, std::uint64_t, TreeOptions, bool, std::size_t, bool, bool, bool,
                    std::size_t>(),
           "n_trees"_a, "seed"_a, "tree"_a, "bootstrap"_a, "max_samples"_a = 0, "replace"_a = true,
           "honest"_a = false, "balance_each_tree"_a = false, "first_tree"_a = 0);
}

void bind_weights(py::module_& module) {
  module.def("balanced_class_weights", [](const HeldTargets& y) {
    return to_numpy(balanced_class_weights(y.view(), y.view().weights_or_ones()));
  });
  module.def("apply_class_weights", [](const HeldTargets& y, const Array<double>& class_weights) {
    std::vector<double> weights = y.view().weights_or_ones();
    apply_class_weights(y.view(), span_of(class_weights), weights);
    return to_numpy(std::move(weights));
  });
  py::class_<Bagging>(module, "Bagging")
      .def(py::init([](std::size_t n_rows, const std::optional<Array<double>>& weights,
                       const std::optional<Array<std::uint32_t>>& groups,
                       std::optional<std::size_t> n_draws) {
        return n_draws ? Bagging(n_rows, span_of(weights), span_of(groups), *n_draws)
                       : Bagging::of_all_rows(n_rows, span_of(weights), span_of(groups));
      }))
      .def("counts", [](const Bagging& bagging, const Tree& tree) {
        return to_numpy(bagging.counts(tree.compact().bag));
      });
}

}  // namespace

void bind_growth(py::module_& module) {
  py::class_<HeldTargets>(module, "Targets")
      .def(py::init<Array<double>, std::vector<std::uint32_t>, std::optional<Array<double>>,
                    std::optional<Array<double>>, std::optional<Array<std::uint32_t>>>(),
           "y"_a, "n_classes"_a, "weights"_a = py::none(), "side_data"_a = py::none(),
           "groups"_a = py::none())
      .def("checksum", [](const HeldTargets& y) { return checksum_of_y(y.view()); });
  bind_options(module);
  bind_weights(module);
  module.def("grow_tree", &fit_tree);
  module.def("grow_forest", &fit_forest);
  module.def("out_of_bag_values", &out_of_bag);
  module.def("pruning_path", [](const Tree& tree) {
    PruningPath path = pruning_path(tree);
    return py::make_tuple(to_numpy(std::move(path.alphas)), to_numpy(std::move(path.impurities)));
  });
}

}  // namespace hornbeam::python
