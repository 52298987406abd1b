
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/model/forest.hpp"
#include "sklearn_splits.hpp"

namespace hornbeam::python {
namespace {

using namespace py::literals;

/// Makes a tree of scikit-learn's nodes, which come in any order after the root. `n_levels` has an
/// entry for each feature.
Forest tree_from_arrays(const py::dict& arrays, const std::vector<std::uint32_t>& n_levels,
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
  const auto kind = column("split_kind", std::int8_t{});
  const Array<std::uint32_t> words(arrays["left_cat_bitset"]);
  require(span_of(words).size() == n_nodes * SklearnSplit::kWords, "left_cat_bitset must have ",
          SklearnSplit::kWords, " words for each node");

  SklearnSplitReader splits(n_levels);
  TreeWriter writer({n_levels.size(), width, std::move(n_classes)}, {seed});
  writer.reserve(n_nodes);
  std::vector<bool> is_written(n_nodes);
  std::vector<std::pair<std::int64_t, SklearnSplitReader::Reach>> waiting(1);
  while (!waiting.empty()) {
    auto [index, left_reach] = std::move(waiting.back());
    waiting.pop_back();
    const auto node = static_cast<std::size_t>(index);
    require(node < n_nodes && !is_written[node], "the nodes do not form a tree: node ", index,
            " is missing or has two parents");
    is_written[node] = true;
    const ValueView value{span_of(values).subspan(node * width, width)};
    const NodeStats stats{impurity[node], weight[node], n_rows[node]};
    if (left[node] < 0) {
      writer.add_leaf(stats, value);
      continue;
    }
    const SklearnSplit split{
        static_cast<SklearnSplit::Kind>(kind[node]),
        {feature[node], threshold[node], missing_left[node] != 0},
        span_of(words).subspan(node * SklearnSplit::kWords, SklearnSplit::kWords)};
    SklearnSplitReader::Reach right_reach = left_reach;
    const SplitRule rule = splits.read(split, left_reach, right_reach);
    writer.add_split(writer.copy_rule(rule, splits.orders()), stats, value, gain[node]);
    waiting.emplace_back(right[node], std::move(right_reach));
    waiting.emplace_back(left[node], std::move(left_reach));
  }
  return Forest(std::move(writer).finish());
}

/// By node: the order that it asks about, or -1, and its threshold on positions or numbers.
py::tuple split_rules(const Tree& tree) {
  std::vector<std::int64_t> orders(tree.n_nodes(), SplitRule::kNumeric);
  std::vector<double> thresholds(tree.n_nodes());
  const NodeTable nodes = tree.compact().expand();
  for (NodeId node = 0; node < nodes.size(); ++node) {
    orders[node] = nodes[node].rule.order;
    thresholds[node] = nodes[node].rule.threshold;
  }
  return py::make_tuple(to_numpy(std::move(orders)), to_numpy(std::move(thresholds)));
}

/// By order: its feature, the levels that it lists, their positions, and that of all other levels.
py::list level_orders(const Tree& tree) {
  py::list orders;
  for (const LevelOrder& order : tree.compact().splits.orders()) {
    std::vector<std::int64_t> levels;
    std::vector<double> positions;
    for (const LevelOrder::Place& place : order.places()) {
      levels.push_back(place.level);
      positions.push_back(order.position(place.level));
    }
    const double pool =
        order.pool_position() == LevelOrder::kMissing ? kNaN : order.pool_position();
    orders.append(py::make_tuple(order.feature(), to_numpy(std::move(levels)),
                                 to_numpy(std::move(positions)), pool));
  }
  return orders;
}

}  // namespace

void bind_exchange(py::module_& module) {
  module.def("tree_from_arrays", &tree_from_arrays, "arrays"_a, "n_levels"_a, "n_classes"_a,
             "seed"_a);
  module.def("split_rules", &split_rules);
  module.def("level_orders", &level_orders);
  module.def("sklearn_bitsets", [](const Tree& tree,
                                   const std::vector<std::vector<std::uint32_t>>& listed) {
    return to_numpy(sklearn_bitsets(tree, listed), {tree.n_nodes(), SklearnSplit::kWords});
  });
}

}  // namespace hornbeam::python
