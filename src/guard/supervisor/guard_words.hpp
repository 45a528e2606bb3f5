#pragma once

#include "guard/policy/heat.hpp"

namespace jobwarden {

/// Those of the card that pauses first.
Limits lowest_limits(const std::vector<Gpu>& gpus, const GuardOptions& options);

/// "0,1".
std::string listed_indices(const std::vector<Gpu>& gpus);

/// The line that tells the user what is guarded, and at which temperatures.
std::string describe_guard(const std::vector<Gpu>& gpus, const GuardOptions& options);

}  // namespace jobwarden
