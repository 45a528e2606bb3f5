#pragma once

#include <functional>
#include <initializer_list>

#include "analysis/findings/rules.hpp"
#include "base/calendar/time_zone.hpp"
#include "model/job/job_totals.hpp"
#include "model/samples/catalogue.hpp"
#include "storage/store/store.hpp"

/// The words with which jobs are chosen, on a command line and in an address alike.
namespace jobwarden {

struct Choice {
  std::string text;
  std::string origin;  ///< For the message that refuses it.
};

/// Gives what was chosen for "user", "state", "where" and so on.
using Choices = std::function<std::optional<Choice>(std::string_view name)>;

/// The names that job_scope_in() and job_filter_in() ask for.
inline constexpr std::string_view kScopeChoices = "cluster start end";
inline constexpr std::string_view kFilterChoices =
    "cluster start end user project partition nodes tag state finding where sort reverse";

/// Each throws Failure, as refused. The scope is only the cluster, the start and the end.
JobFilter job_scope_in(const Choices& choices, const TimeZone& zone);
JobFilter job_filter_in(const Choices& choices, const Catalogue& catalogue, const TimeZone& zone);
UsageKeys usage_keys_in(const Choices& choices);

/// What the jobs are chosen or sorted by, unless it is among those that every list has.
std::vector<JobFigure> figures_to_show(const JobFilter& filter,
                                       std::initializer_list<JobField> listed);

/// What the filter names that is no field, metric or rule, and that none of the viewer's jobs has.
/// A mistyped name would otherwise pass for something that the chosen jobs lack.
std::vector<std::string> mistyped_names(const JobFilter& filter, const Catalogue& catalogue,
                                        const Rules& rules, Store& store);

/// As it is typed: "kwh", "ipc", "flops.mean".
std::string figure_name(const JobFigure& figure);

/// Empty if it has none, or the catalogue does not know it.
std::string figure_unit(const JobFigure& figure, const Catalogue& catalogue);

}  // namespace jobwarden
