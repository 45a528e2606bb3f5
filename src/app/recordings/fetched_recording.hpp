#pragma once

#include "app/recordings/recorded_jobs.hpp"

namespace jobwarden {

/// What Prometheus has of the request's nodes and time. With a job's id, that includes its cgroup,
/// and is only its GPUs where the exporters name them. Throws Failure.
Recording fetch_recording(const PrometheusSettings& settings, const RecordingRequest& request);

}  // namespace jobwarden
