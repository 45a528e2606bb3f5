#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job/job.hpp"
#include "model/job/statistic.hpp"

namespace jobwarden {

/// A column of a job by which it can be chosen or sorted.
enum class JobField : std::uint8_t {
  id,
  name,
  user,
  project,
  cluster,
  state,
  start,
  end,  // Not numbers.
  duration_s,
  nodes,
  gpus,
  node_hours,
  kwh,
  cpu_percent,
  gpu_percent,
  pauses,
  findings,
  gpu_hours,
  gpu_kwh,
  rules_checked,
  steps,
  steps_per_s,
  joules_per_step,
  tokens,
  tokens_per_s,
  joules_per_token,
  last_loss,
  core_hours,
  wasted_gpu_hours
};
inline constexpr auto job_field_name = name_values<JobField>(
    "id", "name", "user", "project", "cluster", "state", "start", "end", "duration_s", "nodes",
    "gpus", "node_hours", "kwh", "cpu_percent", "gpu_percent", "pauses", "findings", "gpu_hours",
    "gpu_kwh", "rules_checked", "steps", "steps_per_s", "joules_per_step", "tokens", "tokens_per_s",
    "joules_per_token", "last_loss", "core_hours", "wasted_gpu_hours");

/// A field of the job, or else a statistic of one of its metrics.
struct JobFigure {
  std::optional<JobField> field;
  std::string metric;
  Statistic statistic = Statistic::median_avg;
  double divisor = 1;  ///< From the stored unit to the user's.

  bool is_number() const { return !field || *field >= JobField::duration_s; }
  bool operator==(const JobFigure&) const = default;
};

enum class Relation : std::uint8_t { at_most, at_least, unequal, less, greater, equal };
inline constexpr auto relation_name = name_values<Relation>("<=", ">=", "!=", "<", ">", "=");

/// A job that lacks the figure never meets it.
struct JobCondition {
  JobFigure figure;
  Relation relation = Relation::equal;
  double value = 0;
};

/// Somebody who sees their own jobs, and those of the projects that they lead.
struct Viewer {
  std::string user;
  std::vector<std::string> projects;
};

struct JobFilter {
  std::optional<std::string> id;
  std::optional<std::string> run;
  std::optional<std::string> part_of;
  std::optional<std::string> name;
  std::optional<std::string> cluster;
  std::optional<std::string> user;
  std::optional<std::string> project;
  std::optional<std::string> text;  ///< A part of the id or of any label, in either case.
  std::optional<std::string> partition;
  std::vector<std::string> nodes;  ///< Jobs that had any of these.
  std::optional<JobState> state;
  std::optional<Time> since;           ///< Jobs that ended at or after this.
  std::optional<Time> until;           ///< Jobs that started at or before this.
  std::optional<std::string> finding;  ///< A rule.
  std::vector<std::string> tags;       ///< "KEY=VALUE", or "KEY" for any value.
  std::vector<JobCondition> conditions;
  /// Jobs that lack it come last.
  JobFigure order{JobField::start};
  bool ascending = false;
  std::optional<std::int64_t> limit;
  std::optional<Viewer> viewer;
  bool others_are_hidden = false;  ///< The server shows only `user`'s jobs.

  bool names_a_job() const { return id || run || part_of; }
};

}  // namespace jobwarden
