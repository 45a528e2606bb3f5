#pragma once

#include <functional>
#include <vector>

#include "base/core/log.hpp"
#include "cluster/scheduler/scheduled_job.hpp"

namespace jobwarden {

/// Keeps the reports of running jobs recent. It needs no queue, in which refreshes would pile up
/// while the workers are busy: a stored report's end says how old it is.
class Refresher {
 public:
  /// Stores the job's report as of that time, in the caller's transaction.
  using Refresh = std::function<void(const ScheduledJob&, Time as_of)>;

  Refresher(PostgresConnection& store, Duration interval, Refresh refresh, const Log& log)
      : store_(store), interval_(interval), refresh_(std::move(refresh)), log_(log) {}

  /// Lists the jobs that are due, unless it did so a moment ago or some are left.
  void look();

  /// Does one of them. False if there was none.
  bool step();

 private:
  void refresh(std::int64_t key);
  Time samples_reach(const ScheduledJob& job);

  PostgresConnection& store_;
  Duration interval_;
  Refresh refresh_;
  const Log& log_;
  std::vector<std::int64_t> due_;
  Duration next_look_{};
  bool has_failed_ = false;
};

}  // namespace jobwarden
