#pragma once

#include <string>

#include "os/files.hpp"
#include "samples/round.hpp"

namespace jobwarden {

/// Adds the node's CPU ticks from proc/stat.
void sample_cpu_ticks(const Path& sysroot, Round& round);

/// Adds free and dirty memory from proc/meminfo.
void sample_memory(const Path& sysroot, Round& round);

/// Empty if it cannot be read.
std::string read_boot_id();

}  // namespace jobwarden
