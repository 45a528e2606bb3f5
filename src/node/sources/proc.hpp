#pragma once

#include <string>

#include "base/os/kept_file.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// Adds the node's CPU ticks from proc/stat.
void sample_cpu_ticks(KeptFile& stat, Round& round);

/// Adds the node's memory from proc/meminfo.
void sample_memory(KeptFile& meminfo, Round& round);

/// Empty if it cannot be read.
std::string read_boot_id();

}  // namespace jobwarden
