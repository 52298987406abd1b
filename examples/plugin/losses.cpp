// Offers the criteria of losses.hpp to Python.

#include "losses.hpp"

HORNBEAM_REGISTER_CRITERION(losses::ClaimRate, "claim_rate",
                            hornbeam::parameter("min_years", &losses::ClaimRate::min_years));
HORNBEAM_REGISTER_CRITERION(losses::Expectile, "expectile",
                            hornbeam::parameter("level", &losses::Expectile::level));
HORNBEAM_REGISTER_CRITERION(losses::DoseResponse, "dose_response",
                            hornbeam::parameter("first_guess", &losses::DoseResponse::first_guess));
HORNBEAM_REGISTER_CRITERION(losses::Cubic, "cubic");
HORNBEAM_REGISTER_CRITERION(losses::WorstCase, "worst_case");
HORNBEAM_REGISTER_CRITERION(losses::FastWorstCase, "fast_worst_case");
