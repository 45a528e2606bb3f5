#pragma once

#include "formats/import.hpp"
#include "formats/input.hpp"

namespace jobwarden {

/// The output of `nvidia-smi --query-gpu=... --format=csv` or of `dmon`. Throws Failure with the
/// line.
void read_nvidia_smi_log(Input& input, Import& import);

}  // namespace jobwarden
