// A libFuzzer target for the model file's reader. docs/model-file.md has the command.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <hornbeam/model/causal_forest.hpp>
#include <hornbeam/model/survival_forest.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

std::optional<hornbeam::Forest> try_reading(std::string_view bytes) {
  try {
    return hornbeam::from_bytes(bytes);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

/// An estimand is checked only when a forest is made of it.
void pool(const hornbeam::Forest& forest) try {
  const std::vector<double> row(forest.shape().n_features, 1.0);
  const hornbeam::MatrixView X(row.data(), 1, row.size());
  const hornbeam::CausalForest model(forest);
  static_cast<void>(model.predict(X));
  static_cast<void>(model.predict_with_errors(X));
  static_cast<void>(model.average_effect());
} catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): a refusal is fine.
}

/// So is a timeline.
void follow_curves(const hornbeam::Forest& forest) try {
  const std::vector<double> row(forest.shape().n_features, 1.0);
  const hornbeam::MatrixView X(row.data(), 1, row.size());
  const hornbeam::SurvivalForest model(forest);
  static_cast<void>(model.predict_survival(X, std::vector{3.0, 0.0, 1e300}));
  static_cast<void>(model.predict_cumulative_incidence(X, model.times()));
} catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
}

void predict(const hornbeam::Forest& forest) {
  follow_curves(forest);
  if (forest.tree(0).compact().n_means() > 0) return pool(forest);
  std::vector<double> values(forest.shape().n_values);
  for (const double cell : {0.0, 1.0, 2.5, -1e300, hornbeam::kInfinity, hornbeam::kNaN}) {
    const std::vector<double> row(forest.shape().n_features, cell);
    forest.predict_row(row, values);
    static_cast<void>(forest.predict(hornbeam::MatrixView(row.data(), 1, row.size())));
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hornbeam::detail;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try_reading(bytes.substr(0, kHeaderSize + kChecksumSize));
  if (size < kHeaderSize + kChecksumSize) return 0;

  // A fresh frame gives every mutation of a real file the right size and checksum.
  const auto forest =
      try_reading(frame(bytes.substr(kHeaderSize, size - kHeaderSize - kChecksumSize)));
  if (!forest) return 0;
  predict(*forest);
  const std::string written = hornbeam::to_bytes(*forest);
  if (hornbeam::to_bytes(hornbeam::from_bytes(written)) != written) std::abort();
  return 0;
}
