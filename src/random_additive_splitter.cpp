#include "hornbeam/detail/splitters/totals/additive_source.hpp"
#include "hornbeam/detail/splitters/totals/random_by_totals.hpp"

template class hornbeam::detail::RandomByTotals<hornbeam::detail::AdditiveSource>;
