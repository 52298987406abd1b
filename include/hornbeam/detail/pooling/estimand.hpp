// The function that a generalized forest applies to its pooled means.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/criteria/treatment_effect.hpp"
#include "hornbeam/criteria/uplift.hpp"
#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/formula/program.hpp"

namespace hornbeam::detail {

inline void write_expression(ByteWriter& out, const Expression& expression) {
  out.varint(expression.n_inputs);
  out.varint(expression.constants.size());
  for (const double constant : expression.constants)
    out.fixed(std::bit_cast<std::uint64_t>(constant), sizeof constant);
  out.varint(expression.steps.size());
  for (const auto& [operation, operands] : expression.steps) {
    out.varint(static_cast<std::uint64_t>(operation));
    for (const std::uint32_t operand : operands) out.varint(operand);
  }
  out.varint(expression.outputs.size());
  for (const std::uint32_t output : expression.outputs) out.varint(output);
}

inline Expression read_expression(ByteReader& in) {
  Expression expression;
  expression.n_inputs = in.varint32();
  expression.constants.resize(in.count(sizeof(double)));
  for (double& constant : expression.constants) constant = std::bit_cast<double>(in.fixed<8>());
  expression.steps.resize(in.count(4));
  for (auto& [operation, operands] : expression.steps) {
    operation = in.choice(Operation::kErf);
    for (std::uint32_t& operand : operands) operand = in.varint32();
  }
  expression.outputs.resize(in.count());
  for (std::uint32_t& output : expression.outputs) output = in.varint32();
  return expression;
}

/// Immutable. A file holds its name and, if it was traced, its operations, but never code.
class Estimand {
 public:
  /// As `BlockCriterion::write_values`.
  using Formula = std::function<void(const TotalsBlock&, std::span<double>)>;

  /// The means themselves.
  Estimand()
      : formula_([](const TotalsBlock& groups, std::span<double> values) {
          for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = groups[i / groups.n_statistics].sum(i % groups.n_statistics);
        }) {}

  Estimand(std::string name, Formula formula)
      : kind_(Kind::kNamed), name_(std::move(name)), formula_(std::move(formula)) {}

  Estimand(std::string name, const Program& program)
      : kind_(Kind::kTraced),
        name_(std::move(name)),
        program_(std::make_shared<const Program>(program)),
        formula_([own = program_](const TotalsBlock& groups, std::span<double> values) {
          own->run_by_item({groups.numbers, groups.pitch}, values);
        }) {}

  static Estimand of(const std::shared_ptr<const Criterion>& criterion) {
    const auto additive = std::dynamic_pointer_cast<const BlockCriterion>(criterion);
    require(additive != nullptr, criterion->name(), " is no AdditiveCriterion");
    if (!additive->traits().has_value) return {};
    return {additive->name(), [additive](const TotalsBlock& groups, std::span<double> values) {
              additive->write_values(groups, values);
            }};
  }

  /// Undoes `to_bytes`, for leaves of `n_means`. `supplied` serves where the bytes do not.
  static Estimand from_bytes(std::string_view bytes, std::size_t n_means, std::size_t n_values,
                             const std::function<Estimand(const std::string&)>& supplied) {
    ByteReader in(bytes);
    const Kind kind = in.choice(Kind::kTraced);
    const std::string name(in.string());
    const Expression expression = kind == Kind::kTraced ? read_expression(in) : Expression{};
    in.finish();
    const auto check_sizes = [&](std::size_t n_inputs, std::size_t n_outputs) {
      require(n_inputs == 1 + n_means && n_outputs == n_values,
              "the estimand does not suit what the leaves hold");
    };
    if (kind == Kind::kMeans) {
      check_sizes(1 + n_values, n_values);
      return {};
    }
    if (kind == Kind::kTraced) {
      check_sizes(expression.n_inputs, expression.outputs.size());
      return {name, Program(expression, expression.n_inputs)};
    }
    const auto built_in = [&]<class C>(const C& criterion) {
      check_sizes(1 + typename C::Sums{}.size(), 1);
      return of(std::make_shared<const C>(criterion));
    };
    if (name == TreatmentEffect().name()) return built_in(TreatmentEffect());
    return name == Uplift().name() ? built_in(Uplift()) : supplied(name);
  }

  [[nodiscard]] std::string to_bytes() const {
    ByteWriter out;
    out.varint(static_cast<std::uint64_t>(kind_));
    out.string(name_);
    if (program_) write_expression(out, program_->expression());
    return std::move(out).finish();
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Whether it is known to take so many means, or may take any number.
  [[nodiscard]] bool suits(std::size_t n_means, std::size_t n_values) const {
    if (kind_ == Kind::kMeans) return n_means == n_values;
    return !program_ || (program_->n_inputs(0) == 1 + n_means && program_->n_outputs() == n_values);
  }

  /// The groups have a weight of 1.
  void write_values(const TotalsBlock& groups, std::span<double> values) const {
    formula_(groups, values);
  }

  /// The values of the means of row-major totals. Those of NaN are NaN, without a question to the
  /// formula.
  [[nodiscard]] std::vector<double> values_of(std::span<const double> all, std::size_t n_means,
                                              std::size_t n_values) const {
    constexpr std::size_t kRowsAtOnce = 4096;
    const std::size_t n_rows = all.size() / (1 + n_means);
    std::vector<double> values(n_rows * n_values, kNaN);
    for (std::size_t next = 0; next < n_rows;) {
      std::vector<std::size_t> rows;
      for (; next < n_rows && rows.size() < kRowsAtOnce; ++next) {
        if (!std::isnan(all[next * (1 + n_means)])) rows.push_back(next);
      }
      if (rows.empty()) break;
      std::vector<double> totals(rows.size(), 1.0);
      for (std::size_t j = 1; j <= n_means; ++j) {
        for (const std::size_t row : rows)
          totals.push_back(all[(row * (1 + n_means)) + j] / all[row * (1 + n_means)]);
      }
      std::vector<double> own(rows.size() * n_values);
      write_values({totals.data(), rows.size(), rows.size(), n_means}, own);
      for (std::size_t i = 0; i < rows.size(); ++i)
        std::copy_n(&own[i * n_values], n_values, &values[rows[i] * n_values]);
    }
    return values;
  }

 private:
  enum class Kind : std::uint8_t { kMeans, kNamed, kTraced };

  Kind kind_ = Kind::kMeans;
  std::string name_;
  std::shared_ptr<const Program> program_;
  Formula formula_;
};

}  // namespace hornbeam::detail
