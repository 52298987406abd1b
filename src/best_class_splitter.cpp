#include "hornbeam/splitters/totals/best_by_totals.hpp"
#include "hornbeam/splitters/totals/class_source.hpp"

template class hornbeam::BestByTotals<hornbeam::ClassSource>;
