#pragma once

#include <vector>

#include "model/job/job_notice.hpp"

namespace jobwarden {

/// The most by which a hook and the scheduler differ on a job's start or end: a node may have to
/// boot.
constexpr Duration kHookDelay = std::chrono::minutes(10);

/// Gives `known` what it lacks, except times.
void fill_in(JobNotice& known, const JobNotice& other);

/// What each hook, on each node, and each log saw of each attempt: a hook's start and end become
/// one notice. The most trusted come first. Runs are left out.
std::vector<JobNotice> find_sightings(const std::vector<JobNotice>& notices);

}  // namespace jobwarden
