// A formula as data: what tracing records of a Python function.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/formula/exp.hpp"

namespace hornbeam::detail {

/// Each means what NumPy's function of its name does. Truth is 1 or 0.
enum class Operation : std::uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMinimum,
  kMaximum,
  kCopysign,
  kHypot,
  kArctan2,
  kLess,
  kLessEqual,
  kEqual,
  kWhere,
  kSqrt,
  kLog,
  kExp,
  kFloor,
  kSin,
  kCos,
  kErf,
};

/// The inputs are numbered first, then the constants, and then the result of each step.
struct Expression {
  struct Step {
    Operation operation;
    std::array<std::uint32_t, 3> operands;  ///< Those that it does not need repeat the last.
  };

  std::uint32_t n_inputs = 0;
  std::vector<double> constants;
  std::vector<Step> steps;
  std::vector<std::uint32_t> outputs;

  [[nodiscard]] std::size_t n_leaves() const { return n_inputs + constants.size(); }
  [[nodiscard]] std::size_t size() const { return n_leaves() + steps.size(); }

  void check() const {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      require(steps[i].operation <= Operation::kErf &&
                  std::ranges::max(steps[i].operands) < n_leaves() + i,
              "step ", i, " of a formula is unknown, or needs a later one");
    }
    require(!outputs.empty() && std::ranges::max(outputs) < size(),
            "a formula needs outputs, from among its own values");
  }
};

/// Also where the result is subnormal, or close to overflow.
HORNBEAM_FLATTEN inline double exp_of_any(double x) {
  const bool is_far = std::abs(x) > 708;
  const double part = exp(x * select(is_far, 0.5, 1));
  return part * select(is_far, part, 1);
}

/// Unlike std::hypot it vectorises. A power of two keeps the squares in range.
HORNBEAM_FLATTEN inline double hypot(double a, double b) {
  const double size = std::abs(a) + std::abs(b);
  const double down = select(size > 0x1p500, 0x1p-600, select(size < 0x1p-500, 0x1p600, 1));
  const double up = select(size > 0x1p500, 0x1p600, select(size < 0x1p-500, 0x1p-600, 1));
  const double root = std::sqrt(((a * down) * (a * down)) + ((b * down) * (b * down))) * up;
  return select(std::abs(a) == kInfinity, kInfinity,
                select(std::abs(b) == kInfinity, kInfinity, root));
}

/// Calls `use` with the operation's function of three numbers.
template <class Use>
HORNBEAM_FLATTEN inline void with_function(Operation operation, const Use& use) {
  using X = double;
  switch (operation) {
    case Operation::kAdd:
      return use([](X a, X b, X) { return a + b; });
    case Operation::kSubtract:
      return use([](X a, X b, X) { return a - b; });
    case Operation::kMultiply:
      return use([](X a, X b, X) { return a * b; });
    case Operation::kDivide:
      return use([](X a, X b, X) { return a / b; });
    case Operation::kMinimum:
      return use([](X a, X b, X) { return select(std::isnan(a), a, a < b ? a : b); });
    case Operation::kMaximum:
      return use([](X a, X b, X) { return select(std::isnan(a), a, a > b ? a : b); });
    case Operation::kCopysign:
      return use([](X a, X b, X) { return std::copysign(a, b); });
    case Operation::kHypot:
      return use([](X a, X b, X) HORNBEAM_FLATTEN { return hypot(a, b); });
    case Operation::kArctan2:
      return use([](X a, X b, X) { return std::atan2(a, b); });
    case Operation::kLess:
      return use([](X a, X b, X) { return select(a < b, 1, 0); });
    case Operation::kLessEqual:
      return use([](X a, X b, X) { return select(a <= b, 1, 0); });
    case Operation::kEqual:
      return use([](X a, X b, X) { return select(a == b, 1, 0); });
    case Operation::kWhere:
      return use([](X a, X b, X c) { return select(a != 0, b, c); });
    case Operation::kSqrt:
      return use([](X a, X, X) { return std::sqrt(a); });
    case Operation::kLog:
      return use([](X a, X, X) HORNBEAM_FLATTEN { return hornbeam::log(a); });
    case Operation::kExp:
      return use([](X a, X, X) HORNBEAM_FLATTEN { return exp_of_any(a); });
    case Operation::kFloor:
      return use([](X a, X, X) { return std::floor(a); });
    case Operation::kSin:
      return use([](X a, X, X) { return std::sin(a); });
    case Operation::kCos:
      return use([](X a, X, X) { return std::cos(a); });
    case Operation::kErf:
      return use([](X a, X, X) { return std::erf(a); });
  }
}

inline double apply_operation(Operation operation, double a, double b, double c) {
  double result = 0;
  with_function(operation, [&](const auto& function) { result = function(a, b, c); });
  return result;
}

}  // namespace hornbeam::detail
