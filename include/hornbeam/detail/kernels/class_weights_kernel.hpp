// The kernel for classes with real weights, or with several outputs.
//
// A row adds its weight to one slot for each output. Its terms are written out where the slots are
// few or the node is small. Otherwise it goes straight into the bins.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/kernels/class_slots.hpp"
#include "hornbeam/detail/kernels/dense_kernel.hpp"

namespace hornbeam::detail {

class ClassWeightsKernel final : public DenseKernel {
 public:
  explicit ClassWeightsKernel(const TreeContext& context)
      : DenseKernel(context), slots_(context), weight_of_class_(slots_.n_classes()) {}

  [[nodiscard]] std::size_t most_rows() const override {
    return slots_.n_classes() == 2 ? 128 : 64;
  }
  [[nodiscard]] std::size_t most_exact_bins() const override {
    return 4 * rows().size() / n_numbers();
  }
  [[nodiscard]] bool bins_single_rows() const override {
    return slots_.size() <= ClassSlots::kMostWritten / 2;
  }
  [[nodiscard]] bool has_bounds() const override { return slots_.traits().is_convex; }

  NodeScale load(const OpenNode& node) override {
    read_classes(node);
    set_n_numbers(1 + slots_.size());
    has_terms_ = slots_.size() == 2;
    double* terms = reserve_terms(width_for(n_numbers()), has_terms_ ? node.size : 0);
    if (has_terms_) write_terms(terms, node.size);
    return slots_.scale();
  }

  Payloads load(std::span<const OpenNode> nodes, NodeScale* scales) override {
    const std::size_t n_rows = nodes[0].size;
    const std::size_t most_slots =
        std::min({slots_.n_classes(), n_rows * slots_.n_outputs(), ClassSlots::kMostWritten,
                  std::max<std::size_t>(most_in_cache(n_rows), 2)});
    double* terms = reserve_terms(width_for(1 + most_slots), nodes.size() * n_rows);
    set_n_numbers(0);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      read_classes(nodes[i]);
      scales[i] = slots_.scale(most_slots);
      if (scales[i].state != NodeScale::kOpen) continue;
      set_n_numbers(std::max(n_numbers(), 1 + slots_.size()));
      write_terms(terms + (i * n_rows * width()), n_rows);
    }
    return positions();
  }

  void add_rows(const BinSources& sources) override {
    if (has_terms_) return DenseKernel::add_rows(sources);
    const auto read = [bins = bin(sources.first_bin)](std::size_t position, std::size_t& term) {
      term = position;
      return bins;
    };
    if (slots_.n_outputs() == 1) return add_to_one_slot(sources);
    add_by_sources<std::size_t>(
        rows().indices(), sources, width(), read,
        [this](double* sums, std::size_t position) { add_row(sums, position); });
  }

  void add_listed_rows(std::span<const SortKey> keys) override {
    for (const SortKey key : keys) add_row(bin(rank_of(key)), position_of(key));
  }

  void raise_bounds(Histogram bins, const SideBlock& edges, std::size_t at,
                    double* bounds) override {
    slots_.raise_bounds(scorer(), edges, at, bins.size, bounds);
  }

 private:
  /// Pads them to `size` rows.
  void write_terms(double* __restrict terms, std::size_t size) const {
    const std::size_t n_rows = rows().size();
    if (slots_.n_classes() != 2 || slots_.n_outputs() > 1) {
      std::fill_n(terms, size * width(), 0.0);
      for (std::size_t i = 0; i < n_rows; ++i) add_row(terms + (i * width()), i);
      return;
    }
    for (std::size_t i = 0; i < n_rows; ++i, terms += kQuad) {
      const double second = weights_[i] * static_cast<std::int32_t>(classes_[i]);
      store_lanes(terms, Pair{weights_[i], weights_[i] - second});
      store_lanes(terms + 2, Pair{second, 1});
    }
    std::fill_n(terms, (size - n_rows) * kQuad, 0.0);
  }

  void add_to_one_slot(const BinSources& sources) const {
    struct Term {
      double weight;
      std::size_t slot;
    };
    const auto read = [bins = bin(sources.first_bin), weights = weights_.data(),
                       classes = classes_.data(),
                       slots = slots_.slot_of_class()](std::size_t position, Term& term) {
      term = {weights[position], 1 + std::size_t{slots[classes[position]]}};
      return bins;
    };
    add_by_sources<Term>(rows().indices(), sources, width(), read,
                         [last = width() - 1](double* sums, const Term& term) {
                           sums[0] += term.weight;
                           sums[term.slot] += term.weight;
                           sums[last] += 1;
                         });
  }

  void add_node(double* sums) const override {
    for (std::size_t i = 0; i < rows().size(); ++i) add_row(sums, i);
  }

  /// Classes are numbered through all outputs.
  void read_classes(const OpenNode& node) {
    set_rows(context().rows(node));
    const Targets& targets = rows().targets();
    const std::span<const RowIndex> indices = rows().indices();
    const std::size_t n_outputs = slots_.n_outputs();
    std::uint32_t* classes = classes_.take(indices.size() * n_outputs);
    double* weights = weights_.take(indices.size());
    const RowWeights weight_of_row = rows().source().weights;
    const Tag* tags = context().sample->tags(rows());
    if (slots_.n_classes() == 2 && n_outputs == 1) {
      Pair sums{};
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const auto second =
            static_cast<double>(static_cast<std::int32_t>(classes[i] = class_of(tags[i])));
        sums += (weights[i] = weight_of_row[indices[i]]) * Pair{1 - second, second};
      }
      return slots_.number(std::array{sums[0], sums[1]}.data());
    }
    for (std::size_t i = 0; i < indices.size(); ++i) weights[i] = weight_of_row[indices[i]];
    for (std::size_t output = 0, first = 0; output < n_outputs;
         first += targets.n_classes[output++]) {
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const auto label =
            n_outputs == 1
                ? static_cast<std::int32_t>(class_of(tags[i]))
                : static_cast<std::int32_t>(targets.y[(indices[i] * n_outputs) + output]);
        classes[(i * n_outputs) + output] =
            static_cast<std::uint32_t>(first + static_cast<std::uint32_t>(label));
      }
    }
    if (const std::size_t n_labels = indices.size() * n_outputs; slots_.are_few(n_labels)) {
      return slots_.add_few(
          n_labels, [=](std::size_t i) { return std::pair(classes[i], weights[i / n_outputs]); });
    }
    std::ranges::fill(weight_of_class_, 0.0);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      for (std::size_t output = 0; output < n_outputs; ++output)
        weight_of_class_[*classes++] += weights[i];
    }
    slots_.number(weight_of_class_.data());
  }

  void add_row(double* sums, std::size_t position) const {
    const double weight = weights_[position];
    const std::size_t n_outputs = slots_.n_outputs();
    sums[0] += weight;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      sums[1 + slots_.slot_of_class()[classes_[(position * n_outputs) + output]]] += weight;
    }
    sums[width() - 1] += 1;
  }

  ClassSlots slots_;
  std::vector<double> weight_of_class_;
  Scratch<std::uint32_t> classes_;
  Scratch<double> weights_;
  bool has_terms_ = false;
};

}  // namespace hornbeam::detail
