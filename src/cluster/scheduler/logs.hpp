#pragma once

#include <vector>

#include "analysis/input/input.hpp"
#include "base/calendar/time_zone.hpp"
#include "model/job/job_notice.hpp"

/// The schedulers' own records. Jobs that never started and job steps are left out. A line that
/// cannot be read throws Failure.
namespace jobwarden {

struct SchedulerLog {
  std::vector<JobNotice> notices;
  std::vector<std::string> warnings;

  /// A record that is well-formed but impossible must not hold up the others.
  void add(JobNotice notice, const std::string& where) {
    if (const auto sound = check_notice(notice); !sound) {
      warnings.push_back(fmt::format("{}: skipped: {}", where, sound.error().message));
    } else {
      notices.push_back(std::move(notice));
    }
  }
};

/// Output of `sacct --parsable2` or `--json`. `format` names its columns if it has no header.
SchedulerLog read_sacct(Input& input, const std::optional<std::string>& format,
                        const TimeZone& zone);

SchedulerLog read_sacct_json(Input& input);

bool looks_like_pbs_log(std::string_view start);
SchedulerLog read_pbs_log(Input& input);

}  // namespace jobwarden
