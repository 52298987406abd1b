// Assertions about models and errors.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string_view>

#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::test {

using namespace detail;

/// As a tolerance: sums taken in another order.
inline constexpr double kRounding = 1e-9;

/// Whether two trees ask the same questions, and their numbers agree to within `tolerance`.
inline testing::AssertionResult are_same(const Tree& a, const Tree& b, double tolerance = 0) {
  const auto agree = [tolerance](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) ||
           std::abs(x - y) <= tolerance * (1 + std::abs(x));
  };
  for (NodeId node = 0; node < a.n_nodes(); ++node) {
    const auto failure = [&] {
      return testing::AssertionFailure()
             << "node " << node << " of " << a.stats(node).n_rows << " rows: ";
    };
    if (a.is_leaf(node) != b.is_leaf(node)) return failure() << "only one is a leaf";
    if (a.stats(node).n_rows != b.stats(node).n_rows ||
        !agree(a.stats(node).weight, b.stats(node).weight) ||
        !agree(a.stats(node).impurity, b.stats(node).impurity) ||
        !std::ranges::equal(a.value(node), b.value(node), agree)) {
      return failure() << "the rows, weights, impurities or values differ";
    }
    if (a.is_leaf(node)) continue;
    const SplitRule x = a.rule(node);
    const SplitRule y = b.rule(node);
    if (x != y || !agree(a.gain(node), b.gain(node))) {
      return failure() << "x" << x.feature << " <= " << x.threshold
                       << (x.missing_left ? " or missing" : "") << " gains " << a.gain(node)
                       << ", against x" << y.feature << " <= " << y.threshold
                       << (y.missing_left ? " or missing" : "") << " with " << b.gain(node);
    }
    if (x.is_categorical() && a.compact().splits.order(x) != b.compact().splits.order(y)) {
      return failure() << "the levels differ";
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult are_same(const Forest& a, const Forest& b, double tolerance = 0) {
  if (a.n_trees() != b.n_trees()) return testing::AssertionFailure() << "the tree counts differ";
  for (std::size_t i = 0; i < a.n_trees(); ++i) {
    testing::AssertionResult result = are_same(a.tree(i), b.tree(i), tolerance);
    if (!result) return result << ", in tree " << i;
  }
  return testing::AssertionSuccess();
}

/// Whether `call` throws std::invalid_argument with `phrase` in its message.
inline testing::AssertionResult refuses(std::string_view phrase,
                                        const std::function<void()>& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    if (std::string_view(error.what()).find(phrase) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was refused";
}

/// Calls `check` under each instruction set that this processor has. If it lacks one that the build
/// has code for, the test goes on, but ends as skipped where it would have passed.
inline void on_each_instruction_set(const std::function<void()>& check) {
  const InstructionSet before = instruction_set();
  for (const InstructionSet set :
       {InstructionSet::kBaseline, InstructionSet::kAvx2, InstructionSet::kAvx512}) {
    if (set > widest_instruction_set()) break;
    SCOPED_TRACE(testing::Message() << "instruction set " << static_cast<int>(set));
    limit_instruction_set(set);
    check();
  }
  limit_instruction_set(before);
#ifdef HORNBEAM_X86_DISPATCH
  if (widest_instruction_set() < InstructionSet::kAvx512 && !testing::Test::IsSkipped()) {
    GTEST_SKIP() << "not run with "
                 << (widest_instruction_set() < InstructionSet::kAvx2 ? "AVX2 or " : "")
                 << "AVX-512";
  }
#endif
}

}  // namespace hornbeam::test
