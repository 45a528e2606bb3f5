#pragma once

#include "app/doctor/check.hpp"
#include "base/os/files.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// Whether each GPU can be read, and whether it is sound. Adds their readings to `round`.
Checks examine_gpus(const Path& sysroot, Round& round);

}  // namespace jobwarden
