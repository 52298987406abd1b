#include "hornbeam/splitters/totals/additive_source.hpp"
#include "hornbeam/splitters/totals/random_by_totals.hpp"

template class hornbeam::RandomByTotals<hornbeam::AdditiveSource>;
