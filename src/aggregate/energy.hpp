#pragma once

#include <string>
#include <vector>

#include "samples/catalogue.hpp"
#include "samples/sample_set.hpp"

namespace jobwarden {

/// Integrates CPU and GPU power over the job. Says in `warnings` where gaps had to be filled.
Energy job_energy(const SampleSet& samples, const Job& job, const Catalogue& catalogue,
                  double base_power_w, std::vector<std::string>& warnings);

}  // namespace jobwarden
