// What a causal forest is told about its rows besides their features and outcomes.
#pragma once

#include "hornbeam/data/targets.hpp"

namespace hornbeam {

/// Views of the caller's memory, with a number for each row.
struct Treatment {
  /// 1 for the treated and 0 for controls, or any dose.
  Targets::Numbers received;
  /// Optional: what moves the treatment, and y only through that.
  Targets::Numbers instrument{};
  /// Optional: the known mean of the treatment given the features, or of the instrument if there is
  /// one.
  Targets::Numbers propensity{};
};

}  // namespace hornbeam
