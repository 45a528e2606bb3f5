#pragma once

#include "formats/import.hpp"
#include "formats/input.hpp"

namespace jobwarden {

/// Whether the line is the header of `nvidia-smi --query-gpu=... --format=csv` or of `dmon`.
bool is_nvidia_smi_header(std::string_view line, const Catalogue& catalogue);

/// Throws Failure with the line.
void read_nvidia_smi_log(Input& input, Import& import);

}  // namespace jobwarden
