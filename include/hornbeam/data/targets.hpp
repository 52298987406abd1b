// All that a fit is told about its rows besides their features.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/detail/support/checked_span.hpp"
#include "hornbeam/detail/support/no_contraction.hpp"
#include "hornbeam/detail/support/safe_view.hpp"

namespace hornbeam {

/// A row's targets, and side data. Both are used as `std::span<const double>` is, but an index past
/// the end throws.
using Outputs = detail::CheckedSpan<detail::OutputsSubject>;
using SideData = detail::CheckedSpan<detail::SideDataSubject>;

namespace detail {

/// Ends a message about a criterion that took y for classes when it held numbers.
inline constexpr const char* kTaskAdvice =
    ". If it is a criterion of classes, override task() to return Task::kClassification";

/// A vector whose index is checked, for the criterion that forgets to ask for classes.
struct ClassCounts : std::vector<std::uint32_t> {
  using vector::vector;
  using vector::operator=;

  std::uint32_t& operator[](std::size_t output) { return data()[checked(output)]; }
  std::uint32_t operator[](std::size_t output) const { return data()[checked(output)]; }
  [[nodiscard]] std::uint32_t at(std::size_t output) const { return (*this)[output]; }
  [[nodiscard]] std::uint32_t front() const { return (*this)[0]; }
  [[nodiscard]] std::uint32_t back() const { return (*this)[size() - 1]; }

 private:
  [[nodiscard]] std::size_t checked(std::size_t output) const {
    if (output >= size()) [[unlikely]] {
      refuse_output();
    }
    return output;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse_output() const {
    throw ReadPastEnd(empty()
                          ? std::string("reads n_classes, but y is taken for numbers") + kTaskAdvice
                          : "reads n_classes past the last output");
  }
};

}  // namespace detail

/// Views of the caller's memory, row-major. A vector converts to it, and the rest is optional.
/// What is assigned from a temporary is kept, not viewed.
struct Targets {
  using Numbers = detail::SafeView<std::span<const double>>;

  // NOLINTBEGIN(*-explicit-*, *-forwarding-*)
  Targets(std::span<const double> values, std::size_t outputs = 1)
      : y(values), n_outputs(outputs) {}

  template <std::convertible_to<std::span<const double>> Range>
  Targets(Range&& values, std::size_t outputs = 1)
      : y(std::forward<Range>(values)), n_outputs(outputs) {}

  /// Numbers of any other type are copied.
  template <std::convertible_to<double> Number>
    requires(!std::same_as<Number, double>)
  Targets(const std::vector<Number>& values, std::size_t outputs = 1)
      : Targets(std::vector<double>(values.begin(), values.end()), outputs) {}
  // NOLINTEND(*-explicit-*, *-forwarding-*)

  /// Numbers, or class indices from 0.
  Numbers y;
  std::size_t n_outputs;

  /// The classes of each output; empty for regression. Counted from y if the criterion classifies.
  detail::ClassCounts n_classes;

  /// One for each row; empty for equal weights.
  Numbers weights;

  /// Any number of columns for the criterion to read: treatment, exposure, censoring.
  detail::SafeView<SideData> side_data;

  /// A label for each row. A bootstrap then draws whole groups.
  detail::SafeView<std::span<const std::uint32_t>> groups;

  [[nodiscard]] std::size_t n_rows() const { return y.size() / n_outputs; }
  [[nodiscard]] std::size_t n_side_columns() const { return side_data.size() / n_rows(); }
  [[nodiscard]] bool has_classes() const { return !n_classes.empty(); }

  /// One for each output, or for each class of each output.
  [[nodiscard]] std::size_t n_slots() const {
    if (!has_classes()) return n_outputs;
    return std::accumulate(n_classes.begin(), n_classes.end(), std::size_t{0});
  }

  /// The weights, or ones where there are none.
  [[nodiscard]] std::vector<double> weights_or_ones() const {
    if (weights.empty()) return std::vector<double>(n_rows(), 1.0);
    return {weights.begin(), weights.end()};
  }
};

}  // namespace hornbeam
