#pragma once

#include "analysis/import/gpu_logs.hpp"
#include "analysis/input/input.hpp"

namespace jobwarden {

/// The output of `nvidia-smi --query-gpu=... --format=csv` or of `dmon`: a log for each host that
/// is in it. Throws Failure with the line.
std::vector<GpuLog> read_nvidia_smi_log(Input& input, Import& import);

}  // namespace jobwarden
