#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job/job_report.hpp"

namespace jobwarden {

struct JobFilter {
  std::optional<std::string> id;
  std::optional<std::string> cluster;
  std::optional<std::string> user;
  std::optional<std::string> project;
  std::optional<JobState> state;
  std::optional<Time> since;  ///< Jobs that ended at or after this.
  std::optional<Time> until;  ///< Jobs that started at or before this.
  std::optional<std::int64_t> limit;
};

enum class Saved : std::uint8_t { added, unchanged, replaced };

/// Where job reports are kept. Every method throws Failure.
class Store {
 public:
  virtual ~Store() = default;

  /// Records with the same cluster and id that overlap in time and nodes are one job. This one
  /// takes their place and inherits what it lacks; but a scheduler's record keeps its times, and
  /// only gains what it lacks. All of it is stored or nothing.
  virtual Saved save(const JobReport& report) = 0;

  /// The latest start comes first.
  virtual std::vector<JobReport> find(const JobFilter& filter) = 0;
};

}  // namespace jobwarden
