// A criterion of gradients that is written in Python, as the core sees it.
#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "bridged.hpp"
#include "hornbeam/detail/gradients/estimating_equation.hpp"

namespace hornbeam::python {
namespace {

class PythonGradient final : public Bridged<EstimatingEquation> {
 public:
  explicit PythonGradient(py::object source)
      : Bridged(std::move(source)),
        start_(bridge("start").cast<std::vector<double>>()),
        gradient_(program_of("gradient")) {}

  /// The guess is made once, from all rows of the fit.
  void write_start(const Rows& /*rows*/, std::span<double> value) const override {
    std::ranges::copy(start_, value.begin());
  }

  void write_gradients(const Rows& rows, RowColumns columns, std::span<const double> value,
                       double* gradients) const override {
    const std::size_t pitch = columns.pitch;
    if (gradient_ != nullptr)
      return gradient_->run({{{columns.numbers, pitch}, {value.data(), 0}}}, pitch, gradients,
                            pitch);

    const py::gil_scoped_acquire gil;
    const Array<double> answer =
        bridge("gradients")(to_python(rows), py::array_t<double>(std::ssize(value), value.data()));
    const double* own = numbers_of(answer, value.size() * rows.size());
    for (std::size_t j = 0; j < value.size(); ++j, own += rows.size(), gradients += pitch)
      std::fill(std::copy_n(own, rows.size(), gradients), gradients + pitch, 0.0);
  }

 private:
  std::vector<double> start_;
  const Program* gradient_;
};

}  // namespace

void bind_python_gradients(py::module_& module) {
  bind_bridged<PythonGradient>(module, "PythonGradient");
}

}  // namespace hornbeam::python
