// Runs an Expression on many items at once.
//
// Each instruction is one vector loop over a run of items, which hides the cost of choosing it. The
// instructions are ordered depth first and share a few registers, so those stay in the L1 cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/formula/expression.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// Some inputs of a formula: a run of numbers for each, `pitch` places apart.
struct Inputs {
  const double* numbers = nullptr;
  std::size_t pitch = 0;  ///< 0 if all items share each input's one number.
};

/// Immutable, so any number of threads may run it.
class Program {
 public:
  /// The inputs come in two groups, of which the first has `n_first`.
  Program(const Expression& expression, std::size_t n_first)
      : expression_(expression), n_inputs_{n_first, expression.n_inputs - n_first} {
    expression.check();
    require(n_first <= expression.n_inputs, "a formula has fewer inputs than its first group");
    for (const double constant : expression.constants)
      constants_.insert(constants_.end(), kWidth, constant);
    allocate(expression, schedule(expression));
  }

  [[nodiscard]] const Expression& expression() const { return expression_; }
  [[nodiscard]] std::size_t n_inputs(std::size_t group) const { return n_inputs_.at(group); }
  [[nodiscard]] std::size_t n_outputs() const { return outputs_.size(); }

  /// Whether it only adds, subtracts, multiplies and divides.
  [[nodiscard]] bool is_rational() const {
    return std::ranges::all_of(instructions_, [](const Instruction& instruction) {
      return instruction.operation <= Operation::kDivide;
    });
  }

  /// Writes each output's `size` numbers, `pitch` places after those of the last.
  void run(const std::array<Inputs, 2>& inputs, std::size_t size, double* out,
           std::size_t pitch) const {
    thread_local Scratch<double> memory;
    double* registers =
        memory.take((n_registers_ * kRun) + ((n_inputs_[0] + n_inputs_[1]) * kWidth));
    const std::array copies{registers + (n_registers_ * kRun),
                            registers + (n_registers_ * kRun) + (n_inputs_[0] * kWidth)};
    Banks banks{{{}, {}, {constants_.data(), kWidth, 0}, {registers, kRun, 1}}};
    for (std::size_t first = 0, count = 0; first < size; first += count) {
      count =
          size - first < kWidth ? size - first : std::min((size - first) / kWidth * kWidth, kRun);
      for (std::size_t group = 0; group < 2; ++group)
        banks[group] = open(inputs[group], n_inputs_[group], first, count, copies[group]);
      execute(banks, registers, count, out + first, pitch);
    }
  }

  /// The same for one group of inputs, with each item's outputs side by side.
  void run_by_item(Inputs inputs, std::span<double> out) const {
    const std::size_t width = n_outputs();
    const std::size_t size = out.size() / width;
    if (width == 1) return run({inputs}, size, out.data(), 0);
    thread_local Scratch<double> memory;
    double* by_output = memory.take(out.size());
    run({inputs}, size, by_output, size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < width; ++j) out[(i * width) + j] = by_output[(j * size) + i];
    }
  }

 private:
  static constexpr std::size_t kWidth = 8;  ///< The items of a loop's turn.
  static constexpr std::size_t kRun = 256;
  static constexpr std::uint32_t kRegisters = 3;

  struct Place {
    std::uint32_t bank;  ///< A group of inputs, the constants or the registers.
    std::uint32_t index;
  };

  struct Instruction {
    Operation operation;
    std::uint32_t result;  ///< A register that no operand is in.
    std::array<Place, 3> operands;
  };

  struct Bank {
    const double* numbers;
    std::size_t pitch;
    std::size_t stride;  ///< 0 where one vector stands for all items.
  };
  using Banks = std::array<Bank, 4>;

  /// What is shared, or is less than a vector, gets a whole vector in `copy`.
  static Bank open(Inputs inputs, std::size_t n_inputs, std::size_t first, std::size_t count,
                   double* copy) {
    if (inputs.pitch > 0 && count >= kWidth) return {inputs.numbers + first, inputs.pitch, 1};
    for (std::size_t j = 0; j < n_inputs; ++j) {
      const double* own = inputs.numbers + (inputs.pitch > 0 ? (j * inputs.pitch) + first : j);
      std::fill_n(copy + (j * kWidth), kWidth, *own);
      if (inputs.pitch > 0) std::copy_n(own, count, copy + (j * kWidth));
    }
    return {copy, kWidth, 0};
  }

  void execute(const Banks& banks, double* registers, std::size_t count, double* out,
               std::size_t pitch) const {
    vectorized([=, this, &banks] {
      const auto find = [&banks](Place place) {
        const Bank& bank = banks[place.bank];
        return Bank{bank.numbers + (place.index * bank.pitch), 0, bank.stride * kWidth};
      };
      for (const Instruction& instruction : instructions_) {
        with_function(instruction.operation, [&](const auto& function) HORNBEAM_FLATTEN {
          const auto [a, b, c] = instruction.operands;
          loop(function, find(a), find(b), find(c), count, registers + (instruction.result * kRun));
        });
      }
      for (std::size_t j = 0; j < outputs_.size(); ++j) {
        const Bank own = find(outputs_[j]);
        if (count < kWidth) {
          std::copy_n(own.numbers, count, out + (j * pitch));
        } else {
          loop([](double a, double, double) { return a; }, own, own, own, count, out + (j * pitch));
        }
      }
    });
  }

  template <class Function>
  HORNBEAM_FLATTEN static void loop(const Function& function, Bank a, Bank b, Bank c,
                                    std::size_t count, double* __restrict out) {
    for (std::size_t first = 0; first < count; first += kWidth) {
      HORNBEAM_INDEPENDENT_LOOP
      _Pragma("GCC unroll 1") for (std::size_t i = 0; i < kWidth; ++i) out[first + i] =
          function(a.numbers[i], b.numbers[i], c.numbers[i]);
      a.numbers += a.stride;
      b.numbers += b.stride;
      c.numbers += c.stride;
    }
  }

  /// Lists the steps that the outputs need, each right after its operands.
  static std::vector<std::uint32_t> schedule(const Expression& expression) {
    std::vector<bool> is_ready(expression.size());
    std::fill_n(is_ready.begin(), expression.n_leaves(), true);
    std::vector<std::uint32_t> order;
    std::vector<std::uint32_t> waiting(expression.outputs.rbegin(), expression.outputs.rend());
    while (!waiting.empty()) {
      const std::uint32_t value = waiting.back();
      if (is_ready[value]) {
        waiting.pop_back();
        continue;
      }
      const auto& operands = expression.steps[value - expression.n_leaves()].operands;
      const auto* next = std::ranges::find_if(operands, [&](auto x) { return !is_ready[x]; });
      is_ready[value] = next == operands.end();
      is_ready[value] ? order.push_back(value) : waiting.push_back(*next);
    }
    return order;
  }

  /// A register is free again after the last use of its value.
  void allocate(const Expression& expression, std::span<const std::uint32_t> order) {
    const auto step_of = [&](auto value) {
      return expression.steps[value - expression.n_leaves()];
    };
    std::vector<std::uint32_t> n_uses(expression.size());
    for (const std::uint32_t output : expression.outputs) ++n_uses[output];
    for (const std::uint32_t value : order) {
      for (const std::uint32_t operand : step_of(value).operands) ++n_uses[operand];
    }
    std::vector<Place> places;
    for (std::uint32_t bank = 0;
         const std::size_t size : {n_inputs_[0], n_inputs_[1], expression.constants.size()}) {
      for (std::uint32_t i = 0; i < size; ++i) places.push_back({bank, i});
      ++bank;
    }
    places.resize(expression.size());
    std::vector<std::uint32_t> free;
    for (const std::uint32_t value : order) {
      const auto [operation, operands] = step_of(value);
      if (free.empty()) free.push_back(n_registers_++);
      places[value] = {kRegisters, free.back()};
      free.pop_back();
      instructions_.push_back({operation,
                               places[value].index,
                               {places[operands[0]], places[operands[1]], places[operands[2]]}});
      for (const std::uint32_t operand : operands) {
        if (--n_uses[operand] == 0 && places[operand].bank == kRegisters)
          free.push_back(places[operand].index);
      }
    }
    for (const std::uint32_t output : expression.outputs) outputs_.push_back(places[output]);
  }

  Expression expression_;
  std::array<std::size_t, 2> n_inputs_;
  std::vector<double> constants_;  ///< A vector of each.
  std::vector<Instruction> instructions_;
  std::vector<Place> outputs_;
  std::uint32_t n_registers_ = 0;
};

}  // namespace hornbeam::detail
