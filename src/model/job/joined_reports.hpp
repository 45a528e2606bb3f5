#pragma once

#include "model/job/job_report.hpp"

/// One record from two of the same job.
namespace jobwarden {

/// `known` says which job it was. What it leaves open comes from `other`.
Job completed_by(Job known, const Job& other);

/// `first` names the job, and gives the figures unless it has none.
JobReport combine(const JobReport& first, const JobReport& second);

/// Gives `report` the metrics that only `other` has, and what follows from them. Its findings stay:
/// those of `other` were made from a part of the picture.
void add_figures(JobReport& report, const JobReport& other);

/// Takes out the metrics that `other` has, with their plots and the totals that follow from them.
void remove_figures(JobReport& report, const JobReport& other);

/// The metrics of `report` that `other` has too, but with other figures.
std::vector<std::string> metrics_in_conflict(const JobReport& report, const JobReport& other);

}  // namespace jobwarden
