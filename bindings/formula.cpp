#include <pybind11/native_enum.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/detail/formula/program.hpp"

namespace hornbeam::python {
namespace {

using Steps = std::vector<std::pair<Operation, std::array<std::uint32_t, 3>>>;

Program make_program(std::array<std::uint32_t, 2> n_inputs, std::vector<double> constants,
                     const Steps& steps, std::vector<std::uint32_t> outputs) {
  Expression expression{n_inputs[0] + n_inputs[1], std::move(constants), {}, std::move(outputs)};
  for (const auto& [operation, operands] : steps) expression.steps.push_back({operation, operands});
  return {expression, n_inputs[0]};
}

/// Each array has a row for each input of its group, and a column for each item.
py::array_t<double> run_program(const Program& program, const Array<double>& first,
                                const Array<double>& second) {
  const auto size = static_cast<std::size_t>(first.shape(1));
  require(std::cmp_equal(first.size(), program.n_inputs(0) * size) &&
              std::cmp_equal(second.size(), program.n_inputs(1) * size),
          "a formula was given other inputs than it has");
  std::vector<double> outputs(program.n_outputs() * size);
  program.run({{{first.data(), size}, {second.data(), size}}}, size, outputs.data(), size);
  return to_numpy(std::move(outputs), {program.n_outputs(), size});
}

}  // namespace

void bind_formula(py::module_& module) {
  py::native_enum<Operation>(module, "Operation", "enum.Enum")
      .value("ADD", Operation::kAdd)
      .value("SUBTRACT", Operation::kSubtract)
      .value("MULTIPLY", Operation::kMultiply)
      .value("DIVIDE", Operation::kDivide)
      .value("MINIMUM", Operation::kMinimum)
      .value("MAXIMUM", Operation::kMaximum)
      .value("COPYSIGN", Operation::kCopysign)
      .value("HYPOT", Operation::kHypot)
      .value("ARCTAN2", Operation::kArctan2)
      .value("LESS", Operation::kLess)
      .value("LESS_EQUAL", Operation::kLessEqual)
      .value("EQUAL", Operation::kEqual)
      .value("WHERE", Operation::kWhere)
      .value("SQRT", Operation::kSqrt)
      .value("LOG", Operation::kLog)
      .value("EXP", Operation::kExp)
      .value("FLOOR", Operation::kFloor)
      .value("SIN", Operation::kSin)
      .value("COS", Operation::kCos)
      .value("ERF", Operation::kErf)
      .finalize();
  module.def("apply_operation", &apply_operation);
  py::class_<Program>(module, "Program").def(py::init(&make_program)).def("run", &run_program);
}

}  // namespace hornbeam::python
