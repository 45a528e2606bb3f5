#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "cluster/publish/deliveries.hpp"
#include "cluster/worker/prometheus_nodes.hpp"
#include "storage/shipping/host_spool.hpp"

namespace jobwarden {

struct WorkerOptions {
  DatabaseAddress store;
  HostSpool spool;
  AggregateOptions aggregate;
  FindingOptions findings;
  Publishing publishing;
  Duration settle{};
  Duration refresh_interval{};  ///< Of running jobs. 0 for never.
  Duration longest_job{};
  Duration keep_samples{};
  std::optional<Duration> keep_jobs;
  std::shared_ptr<PrometheusSource> prometheus;  ///< May be null.
  Log log;
};

/// Tries each task that is due once. Returns how many failed. Throws Failure if the store does.
std::size_t drain_queue(const WorkerOptions& options);

/// Works until the process is ended, which is safe at any moment, and outlasts the store's
/// failures.
[[noreturn]] void run_worker(const WorkerOptions& options);

}  // namespace jobwarden
