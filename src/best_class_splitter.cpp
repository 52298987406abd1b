#include "hornbeam/detail/splitters/totals/best_by_totals.hpp"
#include "hornbeam/detail/splitters/totals/class_source.hpp"

template class hornbeam::detail::BestByTotals<hornbeam::detail::ClassSource>;
