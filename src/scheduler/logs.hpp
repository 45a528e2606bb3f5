#pragma once

#include <vector>

#include "formats/input.hpp"
#include "job/job_notice.hpp"

/// The schedulers' own records. Jobs that never started and job steps are left out. A line that
/// cannot be read throws Failure.
namespace jobwarden {

struct SchedulerLog {
  std::vector<JobNotice> notices;
  std::vector<std::string> warnings;
};

/// Output of `sacct --parsable2`. `format` names its columns if it has no header.
SchedulerLog read_sacct(Input& input, const std::optional<std::string>& format);

bool looks_like_pbs_log(std::string_view start);
SchedulerLog read_pbs_log(Input& input);

}  // namespace jobwarden
