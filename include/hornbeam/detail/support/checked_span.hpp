// Views of targets and side data that refuse a read past their end.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>

namespace hornbeam::detail {

/// A read past the end of what a criterion was shown. The message is a sentence without its
/// subject, which whoever called the criterion adds.
class ReadPastEnd : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Used as `std::span<const double>` is, and converts to and from one. An index past the end
/// throws ReadPastEnd with `Subject::describe(index, size)`.
template <class Subject>
class CheckedSpan {
 public:
  using value_type = double;  // NOLINT(*-identifier-naming)

  CheckedSpan() = default;
  CheckedSpan(const double* data, std::size_t size) : numbers_(data, size) {}

  /// A temporary vector is refused, because the view would outlive it.
  template <std::ranges::borrowed_range Range>
    requires std::convertible_to<Range, std::span<const double>>
  CheckedSpan(Range&& numbers) : numbers_(numbers) {}  // NOLINT(*-explicit-*, *-forwarding-*)

  [[nodiscard]] std::size_t size() const { return numbers_.size(); }
  [[nodiscard]] bool empty() const { return numbers_.empty(); }

  /// Nothing checks a pointer, so an empty view gives one to NaNs: a read then fails, not crashes.
  [[nodiscard]] const double* data() const {
    if (was_read_ != nullptr) *was_read_ = true;
    return empty() ? kNothing.data() : numbers_.data();
  }
  [[nodiscard]] const double* begin() const { return data(); }
  [[nodiscard]] const double* end() const { return data() + size(); }

  const double& operator[](std::size_t index) const {
    if (index >= size()) [[unlikely]] {
      refuse_index(index, size());
    }
    return data()[index];
  }
  [[nodiscard]] const double& front() const { return (*this)[0]; }
  [[nodiscard]] const double& back() const { return last(1).front(); }

  [[nodiscard]] CheckedSpan first(std::size_t count) const { return subspan(0, count); }
  [[nodiscard]] CheckedSpan last(std::size_t count) const {
    return subspan(count < size() ? size() - count : 0, count);
  }
  [[nodiscard]] CheckedSpan subspan(std::size_t offset,
                                    std::size_t count = std::dynamic_extent) const {
    if (offset > size()) refuse_index(offset, size());
    if (count == std::dynamic_extent) count = size() - offset;
    if (count > size() - offset) refuse_index(offset + count - 1, size());
    return unchecked_subspan(offset, count);
  }
  [[nodiscard]] CheckedSpan unchecked_subspan(std::size_t offset, std::size_t count) const {
    CheckedSpan part = *this;
    part.numbers_ = {numbers_.data() + offset, count};
    return part;
  }

  /// From now on, this view and all that are made from it set `was_read` when they give out a
  /// number or an address.
  void report_reads_to(bool& was_read) { was_read_ = &was_read; }

 private:
  static constexpr std::array<double, 64> kNothing = [] {
    std::array<double, 64> numbers{};
    numbers.fill(std::numeric_limits<double>::quiet_NaN());
    return numbers;
  }();

  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_index(std::size_t index,
                                                                  std::size_t size) {
    throw ReadPastEnd(Subject::describe(std::to_string(index), size));
  }

  std::span<const double> numbers_;
  bool* was_read_ = nullptr;
};

struct OutputsSubject {
  static std::string describe(const std::string& index, std::size_t size) {
    return "reads targets[" + index + "], but y has only " + std::to_string(size) +
           (size == 1 ? " output" : " outputs");
  }
};

struct SideDataSubject {
  static std::string describe(const std::string& index, std::size_t size) {
    return "reads side_data[" + index + "], but " +
           (size == 0 ? "the fit was given no side_data"
                      : "it ends at side_data[" + std::to_string(size - 1) +
                            "]; side_data may lack a column");
  }
};

}  // namespace hornbeam::detail

// NOLINTBEGIN(*-identifier-naming)
template <class Subject>
inline constexpr bool std::ranges::enable_borrowed_range<hornbeam::detail::CheckedSpan<Subject>> =
    true;

template <class Subject>
inline constexpr bool std::ranges::enable_view<hornbeam::detail::CheckedSpan<Subject>> = true;
// NOLINTEND(*-identifier-naming)
