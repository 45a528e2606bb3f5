#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/report/layout.hpp"
#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

/// One figure of each job, in the JSON's unit.
struct Difference {
  std::string name;
  std::string statistic;  ///< Empty for a figure of the job as a whole.
  std::string unit;
  std::vector<std::optional<double>> values;
  std::vector<std::string> obstacles;  ///< Why each cannot be compared with the first, if so.

  /// Of the first job's. Nothing if either is missing, or only the first is zero.
  std::optional<double> change_percent(std::size_t job) const;
  /// The first that there is.
  std::string obstacle() const;
};

struct Comparison {
  std::vector<Job> jobs;
  std::vector<Difference> figures;
  /// Each rule, and which of the jobs have its finding.
  std::vector<std::pair<std::string, std::vector<bool>>> findings;
  std::vector<int> rules_checked;
};

/// Needs at least two.
Comparison compare(std::span<const JobReport> reports);

/// As a spreadsheet names its columns: a, b, … z, aa.
std::string letter_of(std::size_t job);
std::string capital_of(std::size_t job);
/// "change_percent" for the second job, and "change_percent_c" for the third.
std::string change_key(std::size_t job);

/// For people: the name, the unit and those jobs' values. Two jobs have room for the change too.
TableRow difference_row(const Difference& figure, std::size_t first, std::size_t end);

std::string comparison_text(const Comparison& comparison, const TimeZone& zone);
std::string comparison_csv(const Comparison& comparison);

}  // namespace jobwarden
