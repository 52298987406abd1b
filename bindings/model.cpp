
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/detail/forest/recoding.hpp"
#include "hornbeam/detail/levels/row_copies.hpp"
#include "hornbeam/explain/impurity_importance.hpp"
#include "hornbeam/model/decision_path.hpp"
#include "hornbeam/model/forest.hpp"
#include "runtime.hpp"

namespace hornbeam::python {
namespace {

using namespace py::literals;

/// With scikit-learn's names, and its marks for leaves.
py::dict node_arrays(const Tree& tree) {
  using Node = NodeTable::Node;
  using Index = py::ssize_t;
  const NodeTable table = tree.compact().expand();
  const auto by_node = [&]<class T>(T /*type*/, const auto& get) {
    std::vector<T> column;
    column.reserve(table.size());
    for (const Node& node : table.nodes) column.push_back(static_cast<T>(get(node)));
    return to_numpy(std::move(column));
  };
  const auto by_split = [&]<class T>(T at_leaves, const auto& get) {
    return by_node(T{},
                   [&](const Node& n) { return n.is_leaf() ? at_leaves : static_cast<T>(get(n)); });
  };
  const std::size_t width = tree.shape().n_values;
  std::vector<double> values(table.size() * width);
  for (NodeId node = 0; node < table.size(); ++node) {
    table.value(node).copy_to(std::span(values).subspan(node * width, width));
  }
  const auto threshold = [](const Node& n) {
    return n.rule.is_categorical() ? kNaN : n.rule.threshold;
  };
  return py::dict(
      "children_left"_a = by_split(Index{-1}, [&](const Node& n) { return &n - &table[0] + 1; }),
      "children_right"_a = by_split(Index{-1}, [](const Node& n) { return n.right; }),
      "feature"_a = by_split(Index{-2}, [](const Node& n) { return n.rule.feature; }),
      "threshold"_a = by_split(-2.0, threshold),
      "missing_go_to_left"_a =
          by_split(std::uint8_t{0}, [](const Node& n) { return n.rule.missing_left; }),
      "gain"_a = by_split(0.0, [](const Node& n) { return n.gain; }),
      "impurity"_a = by_node(0.0, [](const Node& n) { return n.stats.impurity; }),
      "n_node_samples"_a = by_node(Index{}, [](const Node& n) { return n.stats.n_rows; }),
      "weighted_n_node_samples"_a = by_node(0.0, [](const Node& n) { return n.stats.weight; }),
      "value"_a = to_numpy(std::move(values), {tree.n_nodes(), width}));
}

std::vector<std::uint32_t> left_levels(const Tree& tree, NodeId node) {
  require(node < tree.n_nodes() && !tree.is_leaf(node) && tree.rule(node).is_categorical(), "node ",
          node, " does not split on a categorical feature");
  const SplitRule rule = tree.rule(node);
  std::vector<std::uint32_t> levels;
  for (std::uint32_t level = 0; level < tree.compact().splits.order(rule).n_levels(); ++level) {
    if (tree.goes_left(rule, level)) levels.push_back(level);
  }
  return levels;
}

py::array_t<double> predict_values(const Forest& forest, const py::object& X,
                                   std::size_t n_threads) {
  const HeldTable table(X);
  py::array_t<double> values({table.view().n_rows(), forest.shape().n_values});
  const std::span<double> out(values.mutable_data(), static_cast<std::size_t>(values.size()));
  run(n_threads,
      [&](const Execution& execution) { forest.predict_values(table.view(), out, execution); });
  return values;
}

/// Holds on to the GIL: giving it up would take longer than the walk, and getting it back far
/// longer.
template <class T>
py::array predict_row_of(const Forest& forest, const py::array& X) {
  const bool is_packed = (X.flags() & py::array::c_style) != 0;
  const Array<T> row = is_packed ? py::reinterpret_borrow<Array<T>>(X) : Array<T>(X);
  py::array_t<double> values({std::size_t{1}, forest.shape().n_values});
  forest.predict_row(span_of(row), {values.mutable_data(), forest.shape().n_values});
  return values;
}

/// None unless X is a plain array of one row of floats. Python would take as long to find that out
/// as the walk does.
py::object predict_row(const Forest& forest, py::handle X) {
  using NumPy = py::detail::npy_api;
  if (Py_TYPE(X.ptr()) != NumPy::get().PyArray_Type_) return py::none();
  const auto array = py::reinterpret_borrow<py::array>(X);
  if (array.ndim() != 2 || array.shape(0) != 1 ||
      std::cmp_not_equal(array.shape(1), forest.shape().n_features) ||
      (array.flags() & NumPy::NPY_ARRAY_ALIGNED_) == 0) {
    return py::none();
  }
  if (py::isinstance<py::array_t<float>>(X)) return predict_row_of<float>(forest, array);
  if (py::isinstance<py::array_t<double>>(X)) return predict_row_of<double>(forest, array);
  return py::none();
}

py::array_t<NodeId> leaves(const Forest& forest, const py::object& X, std::size_t n_threads) {
  const HeldTable table(X);
  return to_numpy(
      run(n_threads,
          [&](const Execution& execution) { return forest.apply(table.view(), execution); }),
      {table.view().n_rows(), forest.n_trees()});
}

py::tuple paths(const Forest& forest, const py::object& X, std::size_t n_threads) {
  const HeldTable table(X);
  DecisionPaths found = run(n_threads, [&](const Execution& execution) {
    return decision_paths(forest, table.view(), execution);
  });
  return py::make_tuple(to_numpy(std::move(found.nodes)), to_numpy(std::move(found.starts)));
}

Forest joined(const std::vector<Forest>& parts) {
  require(!parts.empty(), "a forest needs at least one tree");
  Forest forest = parts.front();
  for (const Forest& part : std::span(parts).subspan(1)) forest.join(part);
  return forest;
}

}  // namespace

void bind_model(py::module_& module) {
  module.attr("NEW_LEVEL") = LevelOrder::kMissing;
  module.attr("MOST_FEW_LEVELS") = kMostFewLevels;
  py::class_<Tree>(module, "Tree")
      .def_property_readonly("n_nodes", &Tree::n_nodes)
      .def_property_readonly("n_leaves", &Tree::n_leaves)
      .def_property_readonly("depth", &Tree::depth)
      .def_property_readonly("seed", &Tree::seed)
      .def("node_arrays", &node_arrays)
      .def("left_levels", &left_levels)
      .def("gain_by_feature", [](const Tree& tree) { return to_numpy(gain_by_feature(tree)); });

  py::class_<Forest>(module, "Forest")
      .def_static("joined", &joined)
      .def_property_readonly("n_trees", &Forest::n_trees)
      .def_property_readonly("n_features", [](const Forest& f) { return f.shape().n_features; })
      .def_property_readonly("n_outputs", [](const Forest& f) { return f.shape().n_outputs(); })
      .def_property_readonly("n_classes", [](const Forest& f) { return f.shape().n_classes; })
      .def("tree", &Forest::tree, py::return_value_policy::reference_internal)
      .def("split_up",
           [](const Forest& forest) {
             std::vector<Forest> singles;
             for (const SharedTree& tree : forest.trees()) singles.emplace_back(std::vector{tree});
             return singles;
           })
      .def("ordered_levels", &ordered_levels)
      .def("recode_levels", &recode_levels)
      .def("reorder_values",
           [](Forest& forest, const Array<std::uint32_t>& sources) {
             reorder_values(forest, span_of(sources));
           })
      .def("predict_values", &predict_values)
      .def("predict_row", &predict_row)
      .def("apply", &leaves)
      .def("decision_paths", &paths)
      .def(
          "impurity_importances",
          [](const Forest& forest, std::size_t n_threads) {
            return to_numpy(run(n_threads, [&](const Execution& execution) {
              return impurity_importances(forest, execution);
            }));
          },
          "n_threads"_a = 1);
}

}  // namespace hornbeam::python
