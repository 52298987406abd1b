// A plugin's side of the boundary: C functions that call its criteria.
#pragma once

#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/detail/plugin/interface.hpp"

// Whatever the compiler's flags, or the loader would merge the statics of all plugins.
#pragma GCC visibility push(hidden)

namespace hornbeam::detail::plugin::guest {

/// Makes the criteria of one entry.
class Factory {
 public:
  virtual ~Factory() = default;
  virtual void describe(std::span<PlainParameter> parameters) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Criterion> create(
      const Slice<const double>* parameters) const = 0;
};

/// Owns all that an Instance points to.
class OwningInstance : public Instance {
 public:
  explicit OwningInstance(std::unique_ptr<Criterion> made)
      : Instance{},
        owned_(std::move(made)),
        name_(owned_->name()),
        output_names_(owned_->output_names()) {
    criterion = owned_.get();
    task = owned_->task();
    estimates_y = owned_->estimates_y();
    has_impurity = owned_->has_impurity();
    name = name_.c_str();
    for (std::size_t answer = 0; answer < methods_.size(); ++answer) {
      methods_[answer] = owned_->method_behind(static_cast<Answer>(answer));
      method_behind[answer] = methods_[answer].c_str();
    }
    for (const std::string& output : output_names_) output_pointers_.push_back(output.c_str());
    output_names = {output_pointers_.data(), output_pointers_.size()};
    if (dynamic_cast<const EstimatingEquation*>(owned_.get()) != nullptr) {
      kind = Kind::kGradients;
    } else if (const auto* blocks = dynamic_cast<const BlockCriterion*>(owned_.get())) {
      kind = Kind::kBlocks;
      additive_traits = blocks->traits();
    } else if (const auto* slots = dynamic_cast<const SlotCriterion*>(owned_.get())) {
      kind = Kind::kSlots;
      class_traits = slots->traits();
    }
  }

 private:
  std::unique_ptr<Criterion> owned_;
  std::string name_;
  std::vector<std::string> output_names_;
  std::vector<const char*> output_pointers_;
  std::array<std::string, 3> methods_;
};

/// Turns the exception that is being handled into a Status.
[[gnu::cold]] inline Status current_failure() noexcept {
  thread_local std::string text;
  const auto with_text = [](Status::Code code, const std::exception& error) {
    text = error.what();
    return Status{code, text.c_str()};
  };
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return {Status::Code::kOutOfMemory};
  } catch (const ReadPastEnd& error) {
    return with_text(Status::Code::kReadPastEnd, error);
  } catch (const std::invalid_argument& error) {
    return with_text(Status::Code::kBadInput, error);
  } catch (const std::domain_error& error) {
    return with_text(Status::Code::kBadInput, error);
  } catch (const std::exception& error) {
    return with_text(Status::Code::kFailed, error);
  } catch (...) {
    return {Status::Code::kFailed, "a criterion threw something that is no std::exception"};
  }
}

/// The lambda type `Body` as a C function, which lets no exception out.
template <class Body, class... Arguments>
Status guarded_call(Arguments... arguments) noexcept {
  try {
    Body{}(arguments...);
    return {};
  } catch (...) {
    return current_failure();
  }
}

/// Puts a lambda without captures into a place of the table, whose types its arguments take.
template <class Body, class... Arguments>
constexpr void define(Status (*&function)(Arguments...), Body /*body*/) {
  function = guarded_call<Body, Arguments...>;
}

/// The thread's own Targets, reused so that a call for a small node allocates nothing.
inline const Targets& unpack(const PlainTargets* plain) {
  thread_local Targets targets(std::span<const double>{});
  targets.y = plain->y.span();
  targets.n_outputs = plain->n_outputs;
  targets.n_classes.assign(plain->n_classes.data, plain->n_classes.data + plain->n_classes.size);
  targets.weights = plain->weights.span();
  targets.side_data = plain->side_data.span();
  targets.groups = plain->groups.span();
  return targets;
}

inline Rows unpack(const PlainRows* plain) {
  thread_local std::optional<RowSource> source;
  return {source.emplace(unpack(&plain->targets), plain->weights), plain->indices.span()};
}

template <class Interface = Criterion>
const Interface& as(const Instance* self) {
  return static_cast<const Interface&>(*static_cast<const Criterion*>(self->criterion));
}

constexpr void define_lifetime(Functions& table) {
  define(table.describe, [](auto entry, auto parameters) {
    static_cast<const Factory*>(entry->factory)->describe(parameters.span());
  });
  define(table.create, [](auto entry, auto parameters, auto made) {
    *made = new OwningInstance(static_cast<const Factory*>(entry->factory)->create(parameters));
  });
  table.destroy = [](const Instance* self) { delete static_cast<const OwningInstance*>(self); };
  define(table.make_scorer, [](auto self, auto made) { *made = as(self).make_scorer().release(); });
  table.destroy_scorer = [](void* scorer) { delete static_cast<CutScorer*>(scorer); };
}

constexpr void define_rows(Functions& table) {
  define(table.check, [](auto self, auto targets) { as(self).check(unpack(targets)); });
  define(table.n_values,
         [](auto self, auto targets, auto n) { *n = as(self).n_values(unpack(targets)); });
  define(table.reads_side_data, [](auto self, auto targets, auto reads) {
    *reads = as(self).reads_side_data(unpack(targets));
  });
  define(table.node_impurity, [](auto self, auto rows, auto impurity) {
    *impurity = as(self).node_impurity(unpack(rows));
  });
  define(table.node_value,
         [](auto self, auto rows, auto value) { as(self).node_value(unpack(rows), value.span()); });
  define(table.summarize, [](auto self, auto rows, auto value, auto summary) {
    *summary = as(self).summarize(unpack(rows), value.span());
  });
  define(table.proxy_impurity_improvement, [](auto self, auto rows, auto cuts, auto scores) {
    as(self).proxy_impurity_improvement(unpack(rows), cuts.span(), scores.span());
  });
  define(table.impurity_improvement, [](auto self, auto left, auto right, auto node, auto gain) {
    const Rows rows = unpack(left);
    *gain = as(self).impurity_improvement(rows, rows.with(right.span()), *node);
  });
  define(table.prepare,
         [](auto scorer, auto rows) { static_cast<CutScorer*>(scorer)->prepare(unpack(rows)); });
  define(table.score, [](auto scorer, auto rows, auto cuts, auto scores) {
    static_cast<CutScorer*>(scorer)->score(unpack(rows), cuts.span(), scores.span());
  });
  define(table.children_values, [](auto scorer, auto rows, auto cuts, auto left, auto right) {
    static_cast<CutScorer*>(scorer)->children_values(unpack(rows), cuts.span(), left.span(),
                                                     right.span());
  });
}

constexpr void define_blocks(Functions& table) {
  define(table.n_statistics, [](auto self, auto targets, auto n) {
    *n = as<BlockCriterion>(self).n_statistics(unpack(targets));
  });
  define(table.write_statistics, [](auto self, auto rows, auto statistics) {
    as<BlockCriterion>(self).write_statistics(unpack(rows), statistics.span());
  });
  define(table.score_splits, [](auto self, auto left, auto right, auto scores) {
    as<BlockCriterion>(self).score_splits(*left, *right, scores.span());
  });
  define(table.score_groups, [](auto self, auto groups, auto answers) {
    as<BlockCriterion>(self).score_groups(*groups, answers.span());
  });
  define(table.write_values, [](auto self, auto groups, auto values) {
    as<BlockCriterion>(self).write_values(*groups, values.span());
  });
}

constexpr void define_gradients(Functions& table) {
  define(table.write_start, [](auto self, auto rows, auto value) {
    as<EstimatingEquation>(self).write_start(unpack(rows), value.span());
  });
  define(table.write_gradients, [](auto self, auto rows, auto columns, auto value, auto out) {
    as<EstimatingEquation>(self).write_gradients(unpack(rows), columns, value.span(), out);
  });
}

constexpr void define_slots(Functions& table) {
  define(table.add_terms, [](auto self, auto class_weights, auto sums) {
    as<SlotCriterion>(self).add_terms(class_weights, sums.span());
  });
  define(table.score_terms, [](auto self, auto left, auto right, auto n_outputs, auto scores) {
    as<SlotCriterion>(self).score_terms(*left, *right, n_outputs, scores.span());
  });
  define(table.score_cuts, [](auto self, auto rows, auto order, auto cuts, auto room, auto out) {
    as<SlotCriterion>(self).score_cuts(*rows, order.span(), cuts.span(), room.span(), out.span());
  });
  define(table.impurity_of, [](auto self, auto shares, auto n_outputs, auto impurity) {
    *impurity = as<SlotCriterion>(self).impurity_of(shares.span(), n_outputs);
  });
}

/// The one list of this library or program, to which all its source files add.
inline Library& library() {
  static constexpr Functions kFunctions = [] {
    Functions table{};
    define_lifetime(table);
    define_rows(table);
    define_blocks(table);
    define_gradients(table);
    define_slots(table);
    return table;
  }();
  static constinit Library library{kStamp, nullptr, &kFunctions};
  return library;
}

}  // namespace hornbeam::detail::plugin::guest

#pragma GCC visibility pop
