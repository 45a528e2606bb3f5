#pragma once

#include <malloc.h>

#include <algorithm>

#include "app/run/unfinished_runs.hpp"
#include "base/os/clock.hpp"

namespace jobwarden {

/// Judges a running job again and again. That takes longer as its spool grows, so it comes ever
/// more seldom, and costs a fixed share of one CPU.
class LiveFindings {
 public:
  LiveFindings(Path spool, Duration first_in)
      : spool_(std::move(spool)), due_(monotonic_now() + first_in) {}

  /// On the monotonic clock.
  Duration due() const { return due_; }

  std::optional<JobReport> look(const RunRecovery& recovery) {
    using namespace std::chrono_literals;
    constexpr int kRestPerWork = 400;
    const Duration began = thread_cpu_time();
    auto report = report_of_running(recovery, spool_);
    // The memory counts against the job's limit.
    ::malloc_trim(0);
    const Duration age = report ? report->job.span.length() : Duration{};
    due_ = monotonic_now() + std::max(std::clamp<Duration>(age / 20, 1s, 30s),
                                      (thread_cpu_time() - began) * kRestPerWork);
    return report;
  }

 private:
  Path spool_;
  Duration due_;
};

}  // namespace jobwarden
