// The boundary between a plugin and the program that loads it. Only plain data and C functions
// cross it, so the two may differ in compiler and in standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/criteria/slot_criterion.hpp"
#include "hornbeam/detail/gradients/estimating_equation.hpp"

namespace hornbeam::detail::plugin {

/// The library's version, and a digest of this header and of the interfaces that it mirrors.
/// Both sides must have the same. tests/python/plugins/test_headers.py keeps it current.
inline constexpr const char* kStamp = "0.1.0+18efb607c3c1";

/// As std::span, whose layout is not fixed.
template <class T>
struct Slice {
  T* data;
  std::size_t size;

  [[nodiscard]] std::span<T> span() const { return {data, size}; }
};

template <class T>
Slice<T> slice(std::span<T> items) {
  return {items.data(), items.size()};
}

struct PlainTargets {
  Slice<const double> y;
  std::size_t n_outputs;
  Slice<const std::uint32_t> n_classes;
  Slice<const double> weights;
  Slice<const double> side_data;
  Slice<const std::uint32_t> groups;
};

struct PlainRows {
  PlainTargets targets;
  RowWeights weights;
  Slice<const RowIndex> indices;
};

/// Stands for an exception. The text lasts until the thread's next call.
struct Status {
  enum class Code : std::uint8_t { kDone, kBadInput, kReadPastEnd, kOutOfMemory, kFailed };

  Code code = Code::kDone;
  const char* text = nullptr;
};

struct PlainParameter {
  enum class Type : std::uint8_t { kReal, kInteger, kFlag, kArray };

  const char* name;
  Type type;
  Slice<const double> default_value;  ///< It lasts until the thread's next call.
};

/// Which interface a criterion has, and so which splitters it gets.
enum class Kind : std::uint8_t { kRows, kBlocks, kSlots, kGradients };

/// One use of HORNBEAM_REGISTER_CRITERION.
struct Entry {
  const char* name;
  std::size_t n_parameters;
  const void* factory;
  const Entry* next;
};

/// A criterion that a plugin made, with the answers that never change. All lasts until `destroy`.
struct Instance {
  const void* criterion;
  Kind kind;
  Task task;
  bool estimates_y;
  bool has_impurity;
  AdditiveTraits additive_traits;  ///< For `kBlocks`.
  ClassTraits class_traits;        ///< For `kSlots`.
  const char* name;
  Slice<const char* const> output_names;
  const char* method_behind[3];  ///< By Answer.
};

/// Each stands for the method of its name. What a method returns goes to the last argument.
struct Functions {
  using Self = const Instance*;
  using Out = Slice<double>;
  using Positions = Slice<const std::uint32_t>;

  Status (*describe)(const Entry*, Slice<PlainParameter>);
  Status (*create)(const Entry*, const Slice<const double>* parameters, Self*);
  void (*destroy)(Self);

  // Criterion
  Status (*check)(Self, const PlainTargets*);
  Status (*n_values)(Self, const PlainTargets*, std::size_t*);
  Status (*reads_side_data)(Self, const PlainTargets*, bool*);
  Status (*node_impurity)(Self, const PlainRows*, double*);
  Status (*node_value)(Self, const PlainRows*, Out);
  Status (*summarize)(Self, const PlainRows*, Out, NodeSummary*);
  Status (*proxy_impurity_improvement)(Self, const PlainRows*, Positions cuts, Out);
  Status (*impurity_improvement)(Self, const PlainRows* left, Slice<const RowIndex> right,
                                 const NodeSummary*, double*);
  Status (*make_scorer)(Self, void** scorer);

  // CutScorer
  Status (*prepare)(void* scorer, const PlainRows*);
  Status (*score)(void* scorer, const PlainRows*, Positions cuts, Out);
  Status (*children_values)(void* scorer, const PlainRows*, Positions cuts, Out left, Out right);
  void (*destroy_scorer)(void* scorer);

  // BlockCriterion
  Status (*n_statistics)(Self, const PlainTargets*, std::size_t*);
  Status (*write_statistics)(Self, const PlainRows*, Out);
  Status (*score_splits)(Self, const TotalsBlock* left, const TotalsBlock* right, Out);
  Status (*score_groups)(Self, const TotalsBlock*, Out);
  Status (*write_values)(Self, const TotalsBlock*, Out);

  // GradientSource
  Status (*write_start)(Self, const PlainRows*, Out);
  Status (*write_gradients)(Self, const PlainRows*, RowColumns, Slice<const double> value, double*);

  // SlotCriterion
  Status (*add_terms)(Self, const double* class_weights, Out);
  Status (*score_terms)(Self, const TotalsBlock* left, const TotalsBlock* right,
                        std::size_t n_outputs, Out);
  Status (*score_cuts)(Self, const ClassRows*, Positions order, Positions cuts, Out room, Out);
  Status (*impurity_of)(Self, Slice<const double> shares, std::size_t n_outputs, double*);
};

/// What a plugin's one exported function, `hornbeam_plugin()`, points to.
struct Library {
  const char* stamp;  ///< First in every version, so that any can be told from any other.
  const Entry* first;
  const Functions* functions;
};

}  // namespace hornbeam::detail::plugin
