#include "hornbeam/detail/splitters/totals/additive_source.hpp"
#include "hornbeam/detail/splitters/totals/best_by_totals.hpp"

template class hornbeam::detail::BestByTotals<hornbeam::detail::AdditiveSource>;
