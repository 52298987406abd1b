#pragma once

#include <hornbeam/hornbeam.hpp>
#include <map>
#include <string>

/// Models of several kinds, by the names of their files.
std::map<std::string, hornbeam::Forest> grow_models();

/// Grows a forest from what another source file made.
hornbeam::Forest grow_from(const hornbeam::TableView& X, const hornbeam::Targets& y,
                           const hornbeam::Criterion& criterion,
                           const hornbeam::BestSplitter<hornbeam::SquaredError>& splitter,
                           const hornbeam::Execution& execution);

/// The size of the parallel region in which `job` runs its tasks, or 1.
int region_size(hornbeam::detail::Job& job);
