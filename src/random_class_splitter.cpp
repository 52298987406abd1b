#include "hornbeam/splitters/totals/class_source.hpp"
#include "hornbeam/splitters/totals/random_by_totals.hpp"

template class hornbeam::RandomByTotals<hornbeam::ClassSource>;
