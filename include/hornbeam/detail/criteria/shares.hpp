// Holds a classifier's criterion to predicting probabilities.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/data/require.hpp"

namespace hornbeam::detail {

/// Refuses the values of some nodes unless each output's shares are probabilities. A share that
/// only rounding put outside [0, 1] is moved inside.
inline void require_probabilities(const Criterion& criterion,
                                  std::span<const std::uint32_t> n_classes,
                                  std::span<double> values) {
  constexpr double kTolerance = 2e-6;  // Admits a formula in single precision.
  const auto refuse_shares = [&](const auto&... fault) {
    refuse(criterion.name(), ".", criterion.method_behind(Answer::kValue), " gave ", fault...,
           " for a node, but a classifier predicts probabilities: each output's shares must not "
           "be negative, and must sum to 1");
  };
  while (!values.empty()) {
    for (const std::size_t n_shares : n_classes) {
      double sum = 0;
      for (double& share : values.first(n_shares)) {
        if (share < -kTolerance) refuse_shares("the share ", share);
        sum += share;
        share = std::clamp(share, 0.0, 1.0);
      }
      if (std::abs(sum - 1) > kTolerance) {
        refuse_shares("shares whose sum is ", std::abs(sum - 1), sum > 1 ? " above" : " below",
                      " 1");
      }
      values = values.subspan(n_shares);
    }
  }
}

}  // namespace hornbeam::detail
