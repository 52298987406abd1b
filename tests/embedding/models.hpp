#pragma once

#include <hornbeam/hornbeam.hpp>
#include <map>
#include <string>

/// Models of several kinds, by the names of their files.
std::map<std::string, hornbeam::Forest> grow_models();
