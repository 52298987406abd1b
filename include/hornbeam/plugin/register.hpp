// Offers a criterion to the program that loads this library.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/plugin/guest.hpp"

/// Makes a criterion known to `hb.compile_criteria` and `hb.load_criteria`:
///
///     HORNBEAM_REGISTER_CRITERION(Tweedie, "tweedie", hornbeam::parameter("p", &Tweedie::p));
///
/// Use it outside functions, as often and in as many source files as you like.
#define HORNBEAM_REGISTER_CRITERION(Type, ...)                                  \
  static const auto HORNBEAM_DETAIL_JOIN(hornbeam_registration_, __COUNTER__) = \
      ::hornbeam::detail::plugin::guest::registration<Type>(__VA_ARGS__)

#define HORNBEAM_DETAIL_JOIN(a, b) HORNBEAM_DETAIL_PASTE(a, b)
#define HORNBEAM_DETAIL_PASTE(a, b) a##b

/// A plugin's only export. Being inline, it exists only where a criterion is registered.
extern "C" [[gnu::visibility("default")]] inline const hornbeam::detail::plugin::Library*
hornbeam_plugin() {
  return &hornbeam::detail::plugin::guest::library();
}

namespace hornbeam {

namespace detail {

template <class Owner, class Number>
struct Parameter {
  static_assert(std::is_arithmetic_v<Number>,
                "a parameter must be a number, a bool or a std::vector<double>");

  using Type = plugin::PlainParameter::Type;
  static constexpr Type kType = std::same_as<Number, bool> ? Type::kFlag
                                : std::integral<Number>    ? Type::kInteger
                                                           : Type::kReal;
  const char* name;
  Number Owner::* member;

  [[nodiscard]] std::vector<double> get(const Owner& criterion) const {
    return {static_cast<double>(criterion.*member)};
  }

  void set(Owner& criterion, std::span<const double> numbers) const {
    require(numbers.size() == 1, name, " must be one number");
    const double value = numbers[0];
    require(!std::isnan(value), name, " must not be NaN");
    if constexpr (std::integral<Number>) {
      constexpr Number kLowest = std::numeric_limits<Number>::min();
      constexpr Number kHighest = std::numeric_limits<Number>::max();
      require(value == std::floor(value) && value >= static_cast<double>(kLowest) &&
                  value <= static_cast<double>(kHighest),
              name, " must be a whole number from ", +kLowest, " to ", +kHighest, ", but is ",
              value);
      // The largest 64-bit integers round up as doubles, and would not convert back.
      criterion.*member =
          value == static_cast<double>(kHighest) ? kHighest : static_cast<Number>(value);
    } else {
      criterion.*member = static_cast<Number>(value);
    }
  }
};

template <class Owner>
struct Parameter<Owner, std::vector<double>> {
  static constexpr auto kType = plugin::PlainParameter::Type::kArray;
  const char* name;
  std::vector<double> Owner::* member;

  [[nodiscard]] std::vector<double> get(const Owner& criterion) const { return criterion.*member; }

  void set(Owner& criterion, std::span<const double> numbers) const {
    for (const double value : numbers) require(!std::isnan(value), name, " must not hold NaN");
    (criterion.*member).assign(numbers.begin(), numbers.end());
  }
};

}  // namespace detail

/// Makes a public member a keyword of the Python class. Its default is the member's own.
template <class Owner, class Number>
constexpr detail::Parameter<Owner, Number> parameter(const char* name, Number Owner::* member) {
  return {name, member};
}

}  // namespace hornbeam

#pragma GCC visibility push(hidden)

namespace hornbeam::detail::plugin::guest {

/// Adds itself to the library's list. No criterion is made until one is asked for.
template <class C, class... Parameters>
class Registration final : public Factory {
 public:
  explicit Registration(const char* name, Parameters... parameters)
      : parameters_(parameters...), entry_{name, sizeof...(Parameters), nullptr, library().first} {
    entry_.factory = static_cast<const Factory*>(this);
    library().first = &entry_;
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  void describe(std::span<PlainParameter> described) const override {
    thread_local std::array<std::vector<double>, sizeof...(Parameters)> defaults;
    const auto criterion = std::make_unique<C>();
    auto next = described.begin();
    for_each([&](const auto& parameter) {
      const auto index = static_cast<std::size_t>(next - described.begin());
      const std::vector<double>& numbers = defaults[index] = parameter.get(*criterion);
      *next++ = {parameter.name, parameter.kType, slice(std::span(numbers))};
    });
  }

  [[nodiscard]] std::unique_ptr<Criterion> create(
      const Slice<const double>* values) const override {
    auto criterion = std::make_unique<C>();
    for_each([&](const auto& parameter) { parameter.set(*criterion, values++->span()); });
    return criterion;
  }

 private:
  template <class Use>
  void for_each(const Use& use) const {
    std::apply([&](const auto&... parameter) { (use(parameter), ...); }, parameters_);
  }

  std::tuple<Parameters...> parameters_;
  Entry entry_;
  decltype(&hornbeam_plugin) export_ = &hornbeam_plugin;  ///< Has the compiler emit it.
};

template <class C, class... Parameters>
auto registration([[maybe_unused]] const char* name, [[maybe_unused]] Parameters... parameters) {
  constexpr bool kIsCriterion = std::derived_from<C, Criterion>;
  static_assert(kIsCriterion,
                "a criterion must derive publicly from AdditiveCriterion, GradientCriterion, "
                "ClassCriterion, IncrementalCriterion or Criterion");
  static_assert(!std::is_abstract_v<C>,
                "a Criterion needs `double node_impurity(const Rows&) const` and "
                "`void node_value(const Rows&, std::span<double>) const`");
  static_assert(std::is_abstract_v<C> || std::is_default_constructible_v<C>,
                "a registered criterion needs a constructor without arguments");
  if constexpr (kIsCriterion && std::is_default_constructible_v<C>) {
    return Registration<C, Parameters...>(name, parameters...);
  } else {
    return nullptr;  // Keeps the static_assert above the only error.
  }
}

}  // namespace hornbeam::detail::plugin::guest

#pragma GCC visibility pop
