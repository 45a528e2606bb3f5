#pragma once

#include <optional>

#include "job/job_report.hpp"
#include "samples/catalogue.hpp"
#include "samples/sample_set.hpp"

namespace jobwarden {

struct AggregateOptions {
  std::optional<Duration> bucket;
  double base_power_w = 220;
  const Catalogue* catalogue = &Catalogue::built_in();
};

/// The metrics and energy of the job's nodes during its span. Needs sorted readings.
JobReport aggregate(const SampleSet& samples, const Job& job, const AggregateOptions& options);

}  // namespace jobwarden
