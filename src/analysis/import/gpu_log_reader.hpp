#pragma once

#include "analysis/import/gpu_logs.hpp"

namespace jobwarden {

/// The output of one of the GPU tools: a log for each host that is in it. Throws Failure with the
/// line.
std::vector<GpuLog> read_gpu_log(Input& input, Import& import);

}  // namespace jobwarden
