// All that a plugin needs. It leaves out growth, and so compiles much faster than hornbeam.hpp.
#pragma once

// IWYU pragma: begin_exports
#include "hornbeam/criteria/additive_criterion.hpp"
#include "hornbeam/criteria/class_criterion.hpp"
#include "hornbeam/criteria/gradient_criterion.hpp"
#include "hornbeam/criteria/incremental_criterion.hpp"
#include "hornbeam/plugin/register.hpp"
// IWYU pragma: end_exports
