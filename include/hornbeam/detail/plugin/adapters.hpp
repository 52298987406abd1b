// The loading program's side of the boundary: criteria that call a plugin's C functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/detail/plugin/interface.hpp"

namespace hornbeam::detail::plugin::host {

/// Throws again what the plugin caught.
inline void expect(Status status) {
  if (status.code == Status::Code::kDone) [[likely]] {
    return;
  }
  if (status.code == Status::Code::kOutOfMemory) throw std::bad_alloc();
  if (status.code == Status::Code::kBadInput) throw std::invalid_argument(status.text);
  if (status.code == Status::Code::kReadPastEnd) throw ReadPastEnd(status.text);
  throw std::runtime_error(status.text);
}

inline PlainTargets pack(const Targets& targets) {
  return {slice(targets.y),
          targets.n_outputs,
          slice(std::span(targets.n_classes)),
          slice(targets.weights),
          slice<const double>(targets.side_data),
          slice(targets.groups)};
}

inline PlainRows pack(const Rows& rows) {
  return {pack(rows.targets()), rows.source().weights, slice(rows.indices())};
}

/// The address of a temporary, which lasts to the end of the call that it is an argument of.
template <class T>
const T* address(const T& temporary) {
  return &temporary;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

using InstancePointer = std::unique_ptr<const Instance, void (*)(const Instance*)>;

/// What all kinds forward.
template <class Interface>
class Adapter : public Interface {
 public:
  Adapter(const Functions& functions, InstancePointer instance)
      : functions_(&functions), instance_(std::move(instance)) {}

  [[nodiscard]] std::string name() const final { return instance_->name; }
  [[nodiscard]] bool estimates_y() const final { return instance_->estimates_y; }

  [[nodiscard]] std::vector<std::string> output_names() const final {
    const std::span<const char* const> names = instance_->output_names.span();
    return {names.begin(), names.end()};
  }

  void check(const Targets& targets) const final { call(table().check, address(pack(targets))); }

  [[nodiscard]] std::size_t n_values(const Targets& targets) const final {
    return ask<std::size_t>(table().n_values, address(pack(targets)));
  }

 protected:
  [[nodiscard]] const Functions& table() const { return *functions_; }
  [[nodiscard]] const Instance& instance() const { return *instance_; }

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    expect(function(instance_.get(), arguments...));
  }

  template <class Result, class Function, class... Arguments>
  [[nodiscard]] Result ask(Function function, Arguments... arguments) const {
    Result result{};
    call(function, arguments..., &result);
    return result;
  }

 private:
  const Functions* functions_;
  InstancePointer instance_;
};

/// Also forwards the questions about a node, which the other two kinds answer by themselves.
template <class Interface>
class NodeAdapter : public Adapter<Interface> {
 public:
  using Adapter<Interface>::Adapter;

  [[nodiscard]] Task task() const final { return this->instance().task; }

  [[nodiscard]] std::string method_behind(Answer answer) const final {
    return this->instance().method_behind[static_cast<std::size_t>(answer)];
  }

  [[nodiscard]] bool reads_side_data(const Targets& targets) const final {
    return this->template ask<bool>(this->table().reads_side_data, address(pack(targets)));
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const final {
    return this->template ask<double>(this->table().node_impurity, address(pack(rows)));
  }

  void node_value(const Rows& rows, std::span<double> value) const final {
    this->call(this->table().node_value, address(pack(rows)), slice(value));
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const final {
    return this->template ask<NodeSummary>(this->table().summarize, address(pack(rows)),
                                           slice(value));
  }
};

class ScorerAdapter final : public CutScorer {
 public:
  ScorerAdapter(const Functions& functions, void* scorer)
      : functions_(&functions), scorer_(scorer, functions.destroy_scorer) {}

  void prepare(const Rows& node) override {
    expect(functions_->prepare(scorer_.get(), address(pack(node))));
  }

  void score(const Rows& sorted, Cuts cuts, std::span<double> scores) override {
    expect(functions_->score(scorer_.get(), address(pack(sorted)), slice(cuts), slice(scores)));
  }

  void children_values(const Rows& sorted, Cuts cuts, std::span<double> left,
                       std::span<double> right) override {
    expect(functions_->children_values(scorer_.get(), address(pack(sorted)), slice(cuts),
                                       slice(left), slice(right)));
  }

 private:
  const Functions* functions_;
  std::unique_ptr<void, void (*)(void*)> scorer_;
};

class RowsAdapter final : public NodeAdapter<Criterion> {
 public:
  using NodeAdapter::NodeAdapter;

  [[nodiscard]] bool has_impurity() const override { return instance().has_impurity; }

  void proxy_impurity_improvement(const Rows& rows, Cuts cuts,
                                  std::span<double> scores) const override {
    call(table().proxy_impurity_improvement, address(pack(rows)), slice(cuts), slice(scores));
  }

  [[nodiscard]] double impurity_improvement(const Rows& left, const Rows& right,
                                            const NodeSummary& node) const override {
    return ask<double>(table().impurity_improvement, address(pack(left)), slice(right.indices()),
                       &node);
  }

  [[nodiscard]] std::unique_ptr<CutScorer> make_scorer() const override {
    return std::make_unique<ScorerAdapter>(table(), ask<void*>(table().make_scorer));
  }
};

class BlockAdapter final : public NodeAdapter<BlockCriterion> {
 public:
  using NodeAdapter::NodeAdapter;

  [[nodiscard]] AdditiveTraits traits() const override { return instance().additive_traits; }

  [[nodiscard]] std::size_t n_statistics(const Targets& targets) const override {
    return ask<std::size_t>(table().n_statistics, address(pack(targets)));
  }

  void write_statistics(const Rows& rows, std::span<double> statistics) const override {
    call(table().write_statistics, address(pack(rows)), slice(statistics));
  }

  void score_splits(const TotalsBlock& left, const TotalsBlock& right,
                    std::span<double> scores) const override {
    call(table().score_splits, &left, &right, slice(scores));
  }

  void score_groups(const TotalsBlock& groups, std::span<double> answers) const override {
    call(table().score_groups, &groups, slice(answers));
  }

  void write_values(const TotalsBlock& groups, std::span<double> values) const override {
    call(table().write_values, &groups, slice(values));
  }
};

class GradientAdapter final : public Adapter<EstimatingEquation> {
 public:
  using Adapter::Adapter;

  [[nodiscard]] Task task() const override { return instance().task; }

  [[nodiscard]] bool reads_side_data(const Targets& targets) const override {
    return ask<bool>(table().reads_side_data, address(pack(targets)));
  }

  void write_start(const Rows& rows, std::span<double> value) const override {
    call(table().write_start, address(pack(rows)), slice(value));
  }

  void write_gradients(const Rows& rows, RowColumns columns, std::span<const double> value,
                       double* gradients) const override {
    call(table().write_gradients, address(pack(rows)), columns, slice(value), gradients);
  }
};

class SlotAdapter final : public Adapter<SlotCriterion> {
 public:
  using Adapter::Adapter;

  [[nodiscard]] ClassTraits traits() const override { return instance().class_traits; }

  void add_terms(const double* class_weights, std::span<double> sums) const override {
    call(table().add_terms, class_weights, slice(sums));
  }

  void score_terms(const TotalsBlock& left, const TotalsBlock& right, std::size_t n_outputs,
                   std::span<double> scores) const override {
    call(table().score_terms, &left, &right, n_outputs, slice(scores));
  }

  void score_cuts(const ClassRows& rows, std::span<const std::uint32_t> order, Cuts cuts,
                  std::span<double> room, std::span<double> scores) const override {
    call(table().score_cuts, &rows, slice(order), slice(cuts), slice(room), slice(scores));
  }

  [[nodiscard]] double impurity_of(std::span<const double> shares,
                                   std::size_t n_outputs) const override {
    return ask<double>(table().impurity_of, slice(shares), n_outputs);
  }
};

}  // namespace hornbeam::detail::plugin::host
