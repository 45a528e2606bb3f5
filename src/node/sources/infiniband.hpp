#pragma once

#include "base/os/sysroot.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// Adds the data counters of every port that has them, in their units of 4 bytes.
void sample_infiniband(const Sysroot& sysroot, Round& round);

}  // namespace jobwarden
