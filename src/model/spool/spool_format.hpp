#pragma once

// The bytes of a spool; docs/storage.md describes them.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/os/clock.hpp"
#include "model/job/job.hpp"
#include "model/job/job_notice.hpp"
#include "model/job/job_report.hpp"
#include "model/job/run_status.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// Opens a run's spool.
struct RunHeader {
  Job job;  ///< With one node. Its start is the anchor's wall time; its end is not known yet.
  std::string boot_id;
  Duration monotonic_start{};

  ClockAnchor anchor() const { return {job.span.start, monotonic_start}; }
  bool operator==(const RunHeader&) const = default;
};

/// The GPUs on which the job has been seen. If a spool has this, other GPUs are not the job's.
struct JobGpus {
  std::vector<std::string> ids;

  bool operator==(const JobGpus&) const = default;
};

/// The job may use only some of the node's CPUs.
struct NodeShare {
  std::uint64_t job_cpus = 0;
  std::uint64_t node_cpus = 0;

  bool operator==(const NodeShare&) const = default;
};

/// A warning for the report.
struct Note {
  std::string text;

  bool operator==(const Note&) const = default;
};

/// What tells one task's readings from those of another on its node.
struct TaskResources {
  std::vector<std::string> cpus;
  std::vector<std::pair<std::string, std::string>> gpus;  ///< Id and UUID.

  bool operator==(const TaskResources&) const = default;
};

/// An agent's round. Its wall time runs with the monotonic clock, until the wall clock is stepped.
struct NodeRound {
  std::string node;
  std::optional<std::string> cluster;
  std::uint64_t opening = 0;  ///< Changes when the agent's own counters start anew.
  std::uint64_t node_cpus = 0;
  std::optional<std::string> scheduler_id;  ///< Set if these are the readings of one job's cgroup.
  std::optional<std::string> job_cpus;
  Round round;
  std::vector<std::string> gpu_places;  ///< The GPU at each position of Slurm's list.

  bool operator==(const NodeRound&) const = default;
};

/// Samples that an agent's spool had no room for.
struct SampleLoss {
  std::string node;
  Span span;
  std::uint64_t samples = 0;

  bool operator==(const SampleLoss&) const = default;
};

/// A run's finished report. Of the job it keeps only the times and the outcome.
struct RunFigures {
  JobReport report;
  std::string plots;  ///< The report's, as the store encodes them.

  bool operator==(const RunFigures&) const = default;
};

using SpoolRecord = std::variant<RunHeader, Round, JobGpus, NodeShare, Note, JobNotice,
                                 TaskResources, NodeRound, SampleLoss, RunFigures, RunStatus>;

std::string encode(const SpoolRecord& record);

bool looks_like_spool(std::string_view first_bytes);

/// Visits every intact record and returns the number of bytes that belong to none. Throws Failure
/// on a record of a later format version, and on damage beyond any accident's.
std::size_t decode_spool(std::string_view bytes, const std::function<void(SpoolRecord)>& visit);

/// The intact records of one kind.
template <class Kind>
std::vector<Kind> decode_all(std::string_view bytes) {
  std::vector<Kind> found;
  decode_spool(bytes, [&](SpoolRecord record) {
    if (auto* wanted = std::get_if<Kind>(&record)) found.push_back(std::move(*wanted));
  });
  return found;
}

}  // namespace jobwarden
