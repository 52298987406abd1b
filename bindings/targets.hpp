// Targets made of NumPy arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/data/target_checks.hpp"

namespace hornbeam::python {

/// Keeps the arrays that its view points into.
class HeldTargets {
 public:
  HeldTargets(Array<double> y, std::vector<std::uint32_t> n_classes,
              std::optional<Array<double>> weights, std::optional<Array<double>> side_data,
              std::optional<Array<std::uint32_t>> groups)
      : y_(std::move(y)),
        weights_(std::move(weights)),
        side_data_(std::move(side_data)),
        groups_(std::move(groups)),
        view_(span_of(y_), static_cast<std::size_t>(y_.shape(1))) {
    view_.n_classes = std::move(n_classes);
    view_.weights = span_of(weights_);
    view_.side_data = span_of(side_data_);
    view_.groups = span_of(groups_);
    check_targets(view_, static_cast<std::size_t>(y_.shape(0)));
  }

  [[nodiscard]] const Targets& view() const { return view_; }

 private:
  Array<double> y_;
  std::optional<Array<double>> weights_;
  std::optional<Array<double>> side_data_;
  std::optional<Array<std::uint32_t>> groups_;
  Targets view_;
};

}  // namespace hornbeam::python
