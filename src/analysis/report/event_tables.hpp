#pragma once

#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"

/// What happened to a job and when, for its page.
namespace jobwarden {

/// False for readings that count from their own start.
inline bool has_clock_times(const Job& job) { return job.span.start != Time(); }

std::string clock_time(Time time, const TimeZone& zone);

/// As the plots name it: "GPU 2", "n1 GPU 2". Empty if the event is of none.
std::string gpu_of(const GuardEvent& event, const Job& job);

// These give markup, which is empty if there is nothing to list.
std::string pause_table(const JobReport& report, const TimeZone& zone);
std::string caps_and_faults(const JobReport& report, const TimeZone& zone);

}  // namespace jobwarden
