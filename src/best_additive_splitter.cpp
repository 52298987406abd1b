#include "hornbeam/splitters/totals/additive_source.hpp"
#include "hornbeam/splitters/totals/best_by_totals.hpp"

template class hornbeam::BestByTotals<hornbeam::AdditiveSource>;
