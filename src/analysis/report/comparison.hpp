#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

/// One figure of two jobs, in the JSON's unit.
struct Difference {
  std::string name;
  std::string statistic;  ///< Empty for a figure of the job as a whole.
  std::string unit;
  std::optional<double> a;
  std::optional<double> b;
  std::string obstacle;  ///< Why the two cannot be compared, if both are there.

  /// Of `a`. Nothing if either is missing, or `a` is zero and `b` is not.
  std::optional<double> change_percent() const;
};

struct Comparison {
  Job a;
  Job b;
  std::vector<Difference> figures;
  std::vector<std::string> findings_only_a;  ///< Their rules.
  std::vector<std::string> findings_only_b;
  std::vector<std::string> findings_both;
  int rules_checked_a = 0;
  int rules_checked_b = 0;
};

Comparison compare(const JobReport& a, const JobReport& b);

std::string comparison_text(const Comparison& comparison, const TimeZone& zone);
std::string comparison_csv(const Comparison& comparison);

}  // namespace jobwarden
