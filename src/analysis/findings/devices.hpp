#pragma once

#include "analysis/findings/activity.hpp"

namespace jobwarden {

/// How each of the job's nodes and GPUs did.
std::vector<Device> devices_of(const Activity& job, const std::set<std::string>& nodes_with_agents);

}  // namespace jobwarden
