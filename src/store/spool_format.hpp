#pragma once

// The bytes of a spool; docs/storage.md describes them.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "job/job.hpp"
#include "os/clock.hpp"
#include "samples/round.hpp"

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

using SpoolRecord = std::variant<RunHeader, Round, JobGpus, NodeShare, Note>;

std::string encode(const SpoolRecord& record);

bool looks_like_spool(std::string_view first_bytes);

/// Visits every intact record and returns the number of bytes that belong to none. Throws Failure
/// on a record of a later format version.
std::size_t decode_spool(std::string_view bytes, const std::function<void(SpoolRecord)>& visit);

}  // namespace jobwarden
