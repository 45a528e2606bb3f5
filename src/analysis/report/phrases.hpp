#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/calendar/time_zone.hpp"
#include "base/core/units.hpp"
#include "model/job/job_report.hpp"

/// The wording that the terminal and the page share. It holds users' text as it is.
namespace jobwarden {

/// "failed after 4.2 s (exit 1)".
std::string outcome_in_words(const Job& job);

/// When it started, whose it is and where it ran.
std::string origin_in_words(const Job& job, const TimeZone& zone);

/// "2 findings", or what their absence is worth.
std::string verdict_in_words(const JobReport& report);

/// Whether the job went well, by enough checks that one may say so.
bool has_clean_bill(const JobReport& report);

bool is_a_leading_metric(std::string_view name);
/// Whether the job reports it itself.
bool is_a_progress_metric(std::string_view name);

/// What people look for first, and then the others in the report's order.
std::vector<const MetricSummary*> metrics_for_people(const JobReport& report);

/// "32 nodes", "1 GPU".
std::string series_in_words(const MetricSummary& metric);

std::string kilowatt_hours(double joules);

/// The measured and the assumed apart. Empty if nothing was measured.
std::string energy_parts_in_words(const Energy& energy);

/// The name and the tags: "resnet, lr=0.1". Empty if there are none.
std::string labels_in_words(const Job& job);
/// Empty if the job has reported none.
std::string progress_in_words(const JobReport& report);

std::string pauses_in_words(const GuardHistory& guard);
std::string event_in_words(const GuardEvent& event, const Job& job);

ScaledUnit unit_for_people(const MetricSummary& metric);
std::string coverage_in_words(double coverage);

std::map<std::string, std::vector<std::string>> unavailable_by_reason(const JobReport& report);

/// "GPU 0 was capped for 2 h 10 min, at 431 W on average and 402 W at the lowest, instead of 600
/// W".
std::string capping_in_words(const PowerCapping& capping, const Job& job);

/// A label and a sentence each for the cause, the last checkpoint and the tries, as far as they are
/// news.
std::vector<std::pair<std::string_view, std::string>> fate_in_words(const JobReport& report);

}  // namespace jobwarden
