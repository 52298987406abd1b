// The splitters of ordinary and of extra trees, specialised on their criterion.
#pragma once

#include <concepts>
#include <type_traits>

#include "hornbeam/detail/splitters/best_by_rows.hpp"
#include "hornbeam/detail/splitters/random_by_rows.hpp"
#include "hornbeam/detail/splitters/totals/additive_source.hpp"
#include "hornbeam/detail/splitters/totals/best_by_totals.hpp"
#include "hornbeam/detail/splitters/totals/class_source.hpp"
#include "hornbeam/detail/splitters/totals/random_by_totals.hpp"

namespace hornbeam {

namespace detail {

template <class C, template <class> class ByTotals, class ByRows>
using SplitterFor = std::conditional_t<
    std::derived_from<C, BlockCriterion>, ByTotals<AdditiveSource>,
    std::conditional_t<std::derived_from<C, SlotCriterion>, ByTotals<ClassSource>, ByRows>>;

}  // namespace detail

/// Tries every threshold, by the fastest search that `C` allows. On `Criterion` it serves any.
/// A formula is inlined into its criterion's own block loop, so all criteria of a kind share scans.
template <std::derived_from<Criterion> C>
using BestSplitter = detail::SplitterFor<C, detail::BestByTotals, detail::BestByRows>;

/// Tries one random threshold for each feature.
template <std::derived_from<Criterion> C>
using RandomSplitter = detail::SplitterFor<C, detail::RandomByTotals, detail::RandomByRows>;

namespace detail {

/// Calls `use(std::type_identity<C>)` with the most specific interface that a criterion chosen at
/// run time has, so that it gets the same splitter as if its type were known.
template <class Use>
auto with_criterion_kind(const Criterion& criterion, const Use& use) {
  if (dynamic_cast<const BlockCriterion*>(&criterion) != nullptr) {
    return use(std::type_identity<BlockCriterion>{});
  }
  if (dynamic_cast<const SlotCriterion*>(&criterion) != nullptr) {
    return use(std::type_identity<SlotCriterion>{});
  }
  return use(std::type_identity<Criterion>{});
}

#ifdef HORNBEAM_PRECOMPILED
extern template class BestByTotals<AdditiveSource>;
extern template class BestByTotals<ClassSource>;
extern template class RandomByTotals<AdditiveSource>;
extern template class RandomByTotals<ClassSource>;
#endif

}  // namespace detail

}  // namespace hornbeam
