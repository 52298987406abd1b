// The base for a loss that is given by its derivative.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>

#include "hornbeam/detail/gradients/estimating_equation.hpp"

namespace hornbeam {

/// You write a loss's derivative, or any estimating equation, in K parameters. A node's value makes
/// its rows' weighted gradients sum to zero. Its split is the best for the squared error of those
/// gradients, times the inverse Jacobian if there are several. `Derived` writes one of
///
///     double gradient(const Row& row, double value) const;           // for one parameter
///     Values gradient(const Row& row, const Values& value) const;    // for K
///     void gradient(const Row& row, std::span<const double> value, std::span<double> out) const;
///
/// The last is for `kDynamic`, where `n_values(targets)` gives the count. Beside it, the first
/// serves where that is 1. A root's first guess is the mean of y, or else comes from one of
///
///     double start(const Rows& rows) const;
///     Values start(const Rows& rows) const;
///     void start(const Rows& rows, std::span<double> value) const;
template <class Derived, std::size_t K = 1>
class GradientCriterion : public detail::EstimatingEquation {
 public:
  using Values = std::array<double, K == kDynamic ? 1 : K>;

  [[nodiscard]] std::size_t n_values(const Targets& targets) const override {
    return K == kDynamic ? targets.n_slots() : K;
  }

  void write_start(const Rows& rows, std::span<double> value) const final {
    if constexpr (requires { self().start(rows, value); }) {
      fill(value, "start", [&](std::span<double> own) { self().start(rows, own); });
    } else if constexpr (requires { self().start(rows); }) {
      const Values guess{self().start(rows)};
      check_count(value.size(), "start");
      std::ranges::copy(guess, value.begin());
    } else {
      static_assert(
          !requires { &Derived::start; },
          "start must be `Values start(const Rows&) const`, or give a double for one parameter");
      if (value.size() != rows.targets().n_slots()) {
        detail::refuse(name(), " needs start(rows): its ", value.size(),
                       " parameters cannot start from the mean of y");
      }
      detail::mean_value(rows, value);
    }
  }

  void write_gradients(const Rows& rows, detail::RowColumns columns, std::span<const double> value,
                       double* gradients) const final {
    constexpr bool kOne = requires(const Row& row) { double{self().gradient(row, 0.0)}; };
    constexpr bool kSeveral = K != kDynamic && requires(const Row& row, const Values& values) {
      { self().gradient(row, values) } -> std::same_as<Values>;
    };
    constexpr bool kAny =
        requires(const Row& row, std::span<double> out) { self().gradient(row, value, out); };
    static_assert((kOne && K == 1) || kSeveral || kAny,
                  "a GradientCriterion needs `double gradient(const Row&, double) const`, or with "
                  "several parameters `Values gradient(const Row&, const Values&) const`");
    if constexpr (kOne) {
      if (value.size() == 1) {
        return for_each_row(rows, columns, [=, this, at = value[0]](auto i, const Row& row) {
          gradients[i] = self().gradient(row, at);
        });
      }
    }
    if constexpr (kAny) {
      thread_local detail::Scratch<double> memory;
      const std::span<double> own(memory.take(value.size()), value.size());
      for (std::size_t i = 0; i < columns.pitch; ++i) {
        if (i < rows.size())
          fill(own, "gradient",
               [&](std::span<double> out) { self().gradient(rows[i], value, out); });
        for (std::size_t j = 0; j < own.size(); ++j) gradients[(j * columns.pitch) + i] = own[j];
      }
    } else {
      check_count(value.size(), "gradient");
      if constexpr (kSeveral) {
        Values at{};
        std::ranges::copy(value, at.begin());
        for_each_row(rows, columns, [=, this](auto i, const Row& row) HORNBEAM_FLATTEN {
          const Values own = self().gradient(row, at);
          for (std::size_t j = 0; j < K; ++j) gradients[(j * columns.pitch) + i] = own[j];
        });
      }
    }
  }

 private:
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  /// What a formula does not read of a row is never fetched, so one of y alone vectorises.
  template <class Use>
  static void for_each_row(const Rows& rows, detail::RowColumns columns, const Use& use) {
    detail::vectorized([=, source = rows.source(), indices = rows.indices()] {
      const auto at = [&](std::size_t i) HORNBEAM_FLATTEN {
        Row row = source[indices[std::min(i, indices.size() - 1)]];
        row.y = columns.numbers[columns.pitch + i];
        use(i, row);
      };
      HORNBEAM_INDEPENDENT_LOOP
      for (std::size_t i = 0; i < (columns.pitch & ~std::size_t{7}); ++i) at(i);
    });
  }

  void check_count(std::size_t n_values, const char* method) const {
    if (n_values != Values{}.size()) {
      detail::refuse(name(), ".", method, " gives ", Values{}.size(), " numbers, but n_values is ",
                     n_values);
    }
  }

  template <class Write>
  void fill(std::span<double> out, const char* method, const Write& write) const {
    using detail::GuardedBuffer;
    thread_local GuardedBuffer buffer;
    if (buffer.fill(out, out.size(), GuardedBuffer::kBlank, [&](auto, auto own) { write(own); }) !=
        GuardedBuffer::Written::kAll)
      detail::refuse(name(), ".", method, " must write n_values numbers, which is ", out.size());
  }
};

}  // namespace hornbeam
