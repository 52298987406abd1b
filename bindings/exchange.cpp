#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/model/tree_writer.hpp"

namespace hornbeam::python {
namespace {

using namespace py::literals;

/// The reverse of `Tree.node_arrays` for numeric splits. After the root, nodes come in any order.
Forest tree_from_arrays(const py::dict& arrays, std::size_t n_features,
                        std::vector<std::uint32_t> n_classes, std::uint32_t seed) {
  const Array<double> values(arrays["value"]);
  require(values.ndim() == 2, "value must have a row for each node");
  const auto n_nodes = static_cast<std::size_t>(values.shape(0));
  const auto width = static_cast<std::size_t>(values.shape(1));
  const auto column = [&]<class T>(const char* name, T /*type*/) {
    const Array<T> array(arrays[name]);
    require(span_of(array).size() == n_nodes, name, " must have an entry for each node");
    return std::vector<T>(array.data(), array.data() + n_nodes);
  };
  const auto left = column("children_left", std::int64_t{});
  const auto right = column("children_right", std::int64_t{});
  const auto feature = column("feature", std::uint32_t{});
  const auto threshold = column("threshold", double{});
  const auto missing_left = column("missing_go_to_left", std::uint8_t{});
  const auto gain = column("gain", double{});
  const auto impurity = column("impurity", double{});
  const auto weight = column("weighted_n_node_samples", double{});
  const auto n_rows = column("n_node_samples", std::uint32_t{});

  TreeWriter writer({n_features, width, std::move(n_classes)}, {seed});
  writer.reserve(n_nodes);
  std::vector<bool> is_written(n_nodes);
  std::vector<std::int64_t> waiting{0};
  while (!waiting.empty()) {
    const auto node = static_cast<std::size_t>(waiting.back());
    require(node < n_nodes && !is_written[node], "the nodes do not form a tree: node ",
            waiting.back(), " is missing or has two parents");
    waiting.pop_back();
    is_written[node] = true;
    writer.add_value(span_of(values).subspan(node * width, width));
    const NodeStats stats{impurity[node], weight[node], n_rows[node]};
    if (left[node] < 0) {
      writer.add_leaf(stats);
      continue;
    }
    writer.add_split(stats, {feature[node], threshold[node], missing_left[node] != 0}, gain[node]);
    waiting.push_back(right[node]);
    waiting.push_back(left[node]);
  }
  return Forest(std::move(writer).finish());
}

/// By node: the order that it asks about, or -1, and its threshold on positions or numbers.
py::tuple split_rules(const Tree& tree) {
  std::vector<std::int64_t> orders(tree.n_nodes(), SplitRule::kNumeric);
  std::vector<double> thresholds(tree.n_nodes());
  for (NodeId node = 0; node < tree.n_nodes(); ++node) {
    if (tree.is_leaf(node)) continue;
    orders[node] = tree.rule(node).order;
    thresholds[node] = tree.rule(node).threshold;
  }
  return py::make_tuple(to_numpy(std::move(orders)), to_numpy(std::move(thresholds)));
}

/// By order: its feature, the levels that it lists, their positions, and that of all other levels.
py::list level_orders(const Tree& tree) {
  py::list orders;
  for (const LevelOrder& order : tree.orders()) {
    std::vector<std::int64_t> levels;
    std::vector<double> positions;
    for (const LevelOrder::Place& place : order.places()) {
      levels.push_back(place.level);
      positions.push_back(order.position(place.level));
    }
    const double pool = order.pool_position() == LevelOrder::kGap ? kNaN : order.pool_position();
    orders.append(py::make_tuple(order.feature(), to_numpy(std::move(levels)),
                                 to_numpy(std::move(positions)), pool));
  }
  return orders;
}

}  // namespace

void bind_exchange(py::module_& module) {
  module.def("tree_from_arrays", &tree_from_arrays, "arrays"_a, "n_features"_a, "n_classes"_a,
             "seed"_a);
  module.def("split_rules", &split_rules);
  module.def("level_orders", &level_orders);
}

}  // namespace hornbeam::python
