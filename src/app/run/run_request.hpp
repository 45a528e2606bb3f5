#pragma once

#include <functional>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "guard/policy/guard_options.hpp"
#include "model/spool/spool_expiry.hpp"
#include "node/process/process_info.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

/// What the user calls the job. The scheduler's words fill in the rest.
struct RunLabels {
  std::optional<std::string> id;
  std::optional<std::string> cluster;
  std::optional<std::string> project;
  bool store_command = false;
  std::optional<std::string> name;
  Tags tags;
};

struct NotifyOptions {
  std::optional<std::string> command;
  Duration long_pause{};
};

/// All that a run needs, checked before the launch: a typo must not cost the report of a night.
struct RunRequest {
  std::vector<std::string> command;
  RunLabels labels;
  GuardOptions guard;
  AggregateOptions aggregate;
  FindingOptions findings;

  Duration sample_step{};
  std::uint64_t spool_cap = 0;
  std::string sysroot;
  bool release_counters = false;
  std::optional<std::string> agent_spool;

  Result<StoreLocation> store;      ///< Without one the job still runs.
  std::optional<std::string> json;  ///< A path, or "-". By default it goes beside the store.
  SpoolRetention retention;
  NotifyOptions notify;
  std::optional<ProcessId> attached;  ///< The job is this one's tree, whose command is `command`.
};

/// How a run speaks to its user. Neither may block.
struct RunAudience {
  std::function<void(const std::string&)> say;
  std::function<void(const JobReport&)> show;
};

}  // namespace jobwarden
