// What goes into a model and what comes out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam {

struct Shape {
  std::size_t n_features = 0;

  /// The numbers that a node predicts: one for each output, or for each class of each output.
  std::size_t n_values = 1;

  /// The classes of each output; empty for regression.
  std::vector<std::uint32_t> n_classes{};

  [[nodiscard]] bool is_classifier() const { return !n_classes.empty(); }
  [[nodiscard]] std::size_t n_outputs() const {
    return is_classifier() ? n_classes.size() : n_values;
  }

  bool operator==(const Shape&) const = default;
};

}  // namespace hornbeam
