#pragma once

#include <functional>
#include <initializer_list>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_totals.hpp"
#include "model/samples/catalogue.hpp"
#include "storage/store/job_filter.hpp"

/// The words with which jobs are chosen, on a command line and in an address alike.
namespace jobwarden {

struct Choice {
  std::string text;
  std::string origin;  ///< For the message that refuses it.
};

/// Gives what was chosen for "user", "state", "where" and so on.
using Choices = std::function<std::optional<Choice>(std::string_view name)>;

/// Each throws Failure, as refused. The scope is only the cluster, the start and the end.
JobFilter job_scope_in(const Choices& choices, const TimeZone& zone);
JobFilter job_filter_in(const Choices& choices, const Catalogue& catalogue, const TimeZone& zone);
UsageKeys usage_keys_in(const Choices& choices);

/// What the jobs are chosen or sorted by, unless it is among those that every list has.
std::vector<JobFigure> figures_to_show(const JobFilter& filter,
                                       std::initializer_list<JobField> listed);

/// As it is typed: "kwh", "ipc", "flops.mean".
std::string figure_name(const JobFigure& figure);

/// Empty if it has none, or the catalogue does not know it.
std::string figure_unit(const JobFigure& figure, const Catalogue& catalogue);

}  // namespace jobwarden
