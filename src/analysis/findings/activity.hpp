#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings/rules.hpp"
#include "model/job/aggregation.hpp"

namespace jobwarden {

/// A row of the profile that is fit to be judged.
struct Line : ProfileRow {
  double mean = 0;

  void scale(double factor);
};
using Lines = std::vector<Line>;

/// What a job did, as far as it can be blamed for it: rules see the profile only through this. It
/// leaves out pauses, rows with too little data, and rows that describe other people's jobs too.
class Activity {
 public:
  enum class Pauses : std::uint8_t { left_out, counted };

  Activity(const Aggregation& job, const Sufficiency& limits, Pauses pauses);

  const JobReport& report() const { return report_; }
  const Profile& profile() const { return profile_; }
  double cell_seconds() const;

  Lines lines(std::string_view metric) const { return select(metric, false); }
  Lines lines_with_neighbours(std::string_view metric) const { return select(metric, true); }

  /// For what is counted in the hardware: without the nodes on which other processes did most of
  /// the work, as they can where no scheduler divides a node.
  Lines lines_of_own_work(std::string_view metric) const;

  /// Whether they are on enough of the nodes to speak for the job.
  bool speak_for_job(const Lines& lines) const;

  /// The job's CPUs on a node; 0 if unknown.
  int cpus_of(const std::string& node) const;

  /// For each node, the percentage of the job's CPUs that was busy: by the job's own processes,
  /// else by the whole node. A launcher's on a busy node is unknown. With `generous`, the higher of
  /// the two, since work can be done for the job by processes that are not its own.
  Lines cpu_percent(bool generous = true) const;

  /// False if the job is known to have no GPU at work.
  bool may_use_gpus() const;

 private:
  Lines select(std::string_view metric, bool with_neighbours) const;

  const JobReport& report_;
  const Profile& profile_;
  Sufficiency limits_;
  std::span<const Span> left_out_;
};

/// Null if there is none. Needs lines in the order that Activity gives them.
const Line* line_of(const Lines& lines, const std::string& node);

/// NaN without a line, or without a cell that has a value.
double mean_of(const Lines& lines);
double quantile_of(std::span<const float> cells, double fraction);

}  // namespace jobwarden
