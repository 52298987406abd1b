// Turns a splitter into the search that stands for it.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>

#include "hornbeam/detail/search/built_in_search.hpp"
#include "hornbeam/detail/search/splitter_search.hpp"
#include "hornbeam/splitters/built_in_splitters.hpp"

namespace hornbeam::detail {

enum class SplitterKind : std::uint8_t { kBest, kRandom, kCustom };

/// How the threads of a fit get their searches.
struct SearchPlan {
  using Maker = std::function<std::unique_ptr<Search>(const TreeContext&)>;

  SplitterKind kind;
  bool uses_splitter;  ///< Else the grower's kernels find the splits.
  std::function<Maker(const SplitSettings&)> start_fit;
};

/// It refers to the splitter.
template <std::derived_from<Splitter> S>
SearchPlan plan_with_splitter(const S& splitter, SplitterKind kind) {
  static_assert(std::copy_constructible<S>,
                "a Splitter must be copyable: each thread gets its own");
  return {kind, true, [&splitter](const SplitSettings& settings) -> SearchPlan::Maker {
            const auto started = std::make_shared<S>(splitter);
            started->start_fit(settings);
            return [started](const TreeContext& context) {
              return std::make_unique<SplitterSearch>(context, std::make_unique<S>(*started));
            };
          }};
}

/// Compiles only the kernels that a criterion of type `C` may need.
template <template <class> class BuiltIn, class C, class S>
SearchPlan plan_built_in(const S& splitter, const Criterion& criterion, SplitterKind kind) {
  SearchPlan plan = plan_with_splitter(splitter, kind);
  const auto consider = [&]<class Kind>(std::type_identity<Kind>) {
    if constexpr (std::derived_from<C, Kind> || std::same_as<C, Criterion>) {
      if (dynamic_cast<const Kind*>(&criterion) == nullptr) {
        if constexpr (std::same_as<C, Criterion>) return;
        refuse("the splitter is specialised on another kind of criterion than ", criterion.name());
      }
      plan.uses_splitter = false;
      plan.start_fit = [forced = splitter.forced](const SplitSettings&) -> SearchPlan::Maker {
        return [forced](const TreeContext& context) {
          return make_search<BuiltIn<Kind>>(context, forced);
        };
      };
    }
  };
  consider(std::type_identity<BlockCriterion>{});
  consider(std::type_identity<SlotCriterion>{});
  return plan;
}

template <std::derived_from<Splitter> S>
SearchPlan plan_search(const S& splitter, const Criterion& /*criterion*/) {
  return plan_with_splitter(
      splitter, std::same_as<S, BestByRows> ? SplitterKind::kBest : SplitterKind::kCustom);
}

template <class C>
SearchPlan plan_search(const BestSplitter<C>& splitter, const Criterion& criterion) {
  return plan_built_in<BestSearch, C>(splitter, criterion, SplitterKind::kBest);
}

template <class C>
SearchPlan plan_search(const RandomSplitter<C>& splitter, const Criterion& criterion) {
  return plan_built_in<RandomSearch, C>(splitter, criterion, SplitterKind::kRandom);
}

}  // namespace hornbeam::detail
