// The kernel of extra trees for classes with whole-number weights.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/class_slots.hpp"
#include "hornbeam/detail/kernels/threshold_sums.hpp"

namespace hornbeam::detail {

/// Each class has a vector of counts, with a lane for the left side of each cut.
class ClassCountSums {
 public:
  explicit ClassCountSums(const TreeContext& context)
      : context_(&context), slots_(context), are_two_(slots_.n_classes() == 2) {
    lefts_.take(kBanks * slots_.n_classes() * kMostLanes);
  }

  [[nodiscard]] std::size_t n_numbers() const { return 1 + n_slots_; }

  void load(std::span<const OpenNode> nodes, NodeScale* scales) {
    nodes_ = nodes;
    n_slots_ = 2;
    padded_ = padded_to_lanes(nodes[0].size);
    pitch_ = std::min<std::size_t>(slots_.n_classes(), nodes[0].size);
    n_present_.take(nodes.size());
    present_.take(nodes.size() * pitch_);
    counts_.take(are_two_ ? 2 * nodes.size() * padded_ : 0);
    vectorized([=, this](auto isa) {
      for (std::size_t i = 0; i < nodes.size(); ++i)
        scales[i] = are_two_ ? load_two(isa, i) : load_any(i);
    });
  }

  template <class Isa>
  HORNBEAM_FLATTEN void write_sides(const CutLanes<Isa>& cuts) const {
    constexpr std::size_t kRowsPerCut = 16;  // With fewer, its own sum costs more than it saves.
    if (!are_two_) {
      count_any(cuts);
    } else if (cuts.words.size() >= kRowsPerCut * cuts.size) {
      count_two_by_cuts(cuts);
    } else {
      count_two_by_rows(cuts);
    }
    const std::span<const ClassCount> present = classes_in(cuts.node);
    cuts.for_each_vector([&](const CutLanes<Isa>& some) HORNBEAM_FLATTEN {
      Doubles<Isa> on_left{};
      double weight = 0;
      for (std::size_t slot = 0; slot < n_slots_; ++slot) {
        const ClassCount own = present[std::min(slot, present.size() - 1)];
        const double is_present = slot < present.size() ? 1 : 0;
        Doubles<Isa> left;
        load_as_doubles(Isa{}, lefts_of(own.label) + (some.at - cuts.at), left);
        left *= is_present;
        some.store(1 + slot, left, (own.count * is_present) - left);
        on_left += left;
        weight += own.count * is_present;
      }
      some.store(0, on_left, weight - on_left);
    });
  }

 private:
  /// A large node's rows take turns among several sums, so that none waits for the row before.
  static constexpr std::size_t kBanks = 4;

  /// A class of a node.
  struct ClassCount {
    std::uint32_t label;
    std::int32_t count;
  };

  [[nodiscard]] std::span<const Tag> tags_of(std::size_t node) const {
    return {context_->sample->tags(context_->rows(nodes_[node])), nodes_[node].size};
  }
  [[nodiscard]] std::span<const ClassCount> classes_in(std::size_t node) const {
    return {&present_[node * pitch_], n_present_[node]};
  }
  [[nodiscard]] std::int32_t* lefts_of(std::size_t label, std::size_t bank = 0) const {
    return &lefts_[((bank * slots_.n_classes()) + label) * kMostLanes];
  }

  template <class Isa>
  HORNBEAM_FLATTEN NodeScale load_two(Isa isa, std::size_t node) {
    const std::span<const Tag> tags = tags_of(node);
    std::int32_t* counts = &counts_[2 * node * padded_];
    std::array<Words<Isa>, 2> sums{};
    for (std::size_t first = 0, padded = padded_; first < tags.size();
         first += kLanesOf<Tag, Isa>) {
      Words<Isa> some;
      load_first(isa, &tags[first], tags.size() - first, some);
      const Words<Isa> ones = some > kMostCount ? some & kMostCount : 0;
      const Words<Isa> zeros = (some & kMostCount) - ones;
      store_lanes(counts + first, zeros);
      store_lanes(counts + padded + first, ones);
      sums[0] += zeros;
      sums[1] += ones;
    }
    ClassCount* present = &present_[node * pitch_];
    n_present_[node] = 2;
    for (std::uint32_t label = 0; label < 2; ++label)
      present[label] = {label, static_cast<std::int32_t>(sum_of_lanes(sums[label]))};
    return slots_.scale_of_two(present[0].count, present[1].count);
  }

  HORNBEAM_FLATTEN NodeScale load_any(std::size_t node) {
    const std::span<const Tag> tags = tags_of(node);
    if (have_one_class(tags)) return {.state = NodeScale::kPure};
    slots_.count(tags);
    ClassCount* present = &present_[node * pitch_];
    n_present_[node] = slots_.size();
    for (std::size_t slot = 0; slot < slots_.size(); ++slot)
      present[slot] = {slots_.label(slot), static_cast<std::int32_t>(slots_.total(slot))};
    n_slots_ = std::max(n_slots_, slots_.size());
    return slots_.scale();
  }

  /// Adds a count to the lanes whose bit is set.
  template <class Isa>
  HORNBEAM_FLATTEN static void add_count(std::uint32_t bits, std::int32_t count, Ints<Isa>& sums) {
    Words<Isa> own;
    number_lanes(own);
    own = ((Words<Isa>{} + 1) << own) & bits;
    sums = own != 0 ? sums + count : sums;
  }

  template <class Isa>
  HORNBEAM_FLATTEN void count_two_by_rows(const CutLanes<Isa>& cuts) const {
    std::array<Ints<Isa>, 2> sums{};
    const std::int32_t* counts = &counts_[2 * cuts.node * padded_];
    for (std::size_t i = 0; i < cuts.words.size(); ++i) {
      for (std::size_t label = 0; label < 2; ++label)
        add_count<Isa>(cuts.words[i] >> cuts.first_bit, counts[(label * padded_) + i], sums[label]);
    }
    for (std::size_t label = 0; label < 2; ++label) store_lanes(lefts_of(label), sums[label]);
  }

  /// Many rows fill the vectors better than a few cuts would.
  template <class Isa>
  HORNBEAM_FLATTEN void count_two_by_cuts(const CutLanes<Isa>& cuts) const {
    const std::int32_t* counts = &counts_[2 * cuts.node * padded_];
    for (std::uint32_t cut = 0; cut < cuts.size; ++cut) {
      std::array<Ints<Isa>, 2> sums{};
      for (std::size_t first = 0; first < cuts.words.size(); first += kLanesOf<Tag, Isa>) {
        Words<Isa> bits;
        load_lanes(bits, cuts.words.data() + first);
        for (std::size_t label = 0; label < 2; ++label) {
          Ints<Isa> own;
          load_lanes(own, counts + (label * padded_) + first);
          sums[label] =
              (bits & (1U << (cuts.first_bit + cut))) != 0 ? sums[label] + own : sums[label];
        }
      }
      for (std::size_t label = 0; label < 2; ++label)
        lefts_of(label)[cut] = sum_of_lanes(sums[label]);
    }
  }

  template <class Isa>
  HORNBEAM_FLATTEN void count_any(const CutLanes<Isa>& cuts) const {
    const std::span<const Tag> tags = tags_of(cuts.node);
    const std::span<const ClassCount> present = classes_in(cuts.node);
    const std::size_t n_banks = tags.size() < kBanks * present.size() ? 1 : kBanks;
    for (const ClassCount& own : present) {
      for (std::size_t bank = 0; bank < n_banks; ++bank)
        store_lanes(lefts_of(own.label, bank), Ints<Isa>{});
    }
    const auto add = [&, first_bit = cuts.first_bit, words = cuts.words.data()](
                         std::size_t i, std::int32_t* bank) HORNBEAM_FLATTEN {
      const Tag tag = tags[i];
      Ints<Isa> sums;
      load_lanes(sums, bank + (class_of(tag) * kMostLanes));
      add_count<Isa>(words[i] >> first_bit, static_cast<std::int32_t>(count_of(tag)), sums);
      store_lanes(bank + (class_of(tag) * kMostLanes), sums);
    };
    const std::array banks{lefts_of(0, 0), lefts_of(0, 1), lefts_of(0, 2), lefts_of(0, 3)};
    std::size_t i = 0;
    for (; n_banks > 1 && i + kBanks <= tags.size(); i += kBanks) {
#pragma GCC unroll 4
      for (std::size_t bank = 0; bank < kBanks; ++bank) add(i + bank, banks[bank]);
    }
    for (; i < tags.size(); ++i) add(i, banks[0]);
    for (const ClassCount& own : present.first(n_banks > 1 ? present.size() : 0)) {
      std::array<Ints<Isa>, kBanks> parts;  // NOLINT(*-member-init)
      for (std::size_t bank = 0; bank < kBanks; ++bank)
        load_lanes(parts[bank], lefts_of(own.label, bank));
      store_lanes(lefts_of(own.label), parts[0] + parts[1] + parts[2] + parts[3]);
    }
  }

  const TreeContext* context_;
  ClassSlots slots_;
  bool are_two_;
  Scratch<std::int32_t> lefts_;

  std::span<const OpenNode> nodes_;
  std::size_t n_slots_ = 0;  ///< The most that a node of the batch has.
  Scratch<ClassCount> present_;
  Scratch<std::size_t> n_present_;
  std::size_t pitch_ = 0;
  Scratch<std::int32_t> counts_;  ///< With two classes: by node, by class and by row.
  std::size_t padded_ = 0;
};

}  // namespace hornbeam::detail
