// The scores by which permutation importance judges a tree.
#pragma once

#include <cstdint>

namespace hornbeam {

/// Each is scikit-learn's, averaged over the outputs; `kRocAuc` also over the classes of an output,
/// each against the rest.
enum class Scoring : std::uint8_t {
  kDefault,  ///< Accuracy, R², or for a survival forest its concordance.
  kAccuracy,
  kRocAuc,
  kNegBrierScore,
  kR2,
  kNegMeanSquaredError,
  kNegMeanAbsoluteError,
  kConcordance,
};

}  // namespace hornbeam
