#pragma once

#include "base/os/channel.hpp"

namespace jobwarden {

/// The probe process: sensors, sampling and the spool. Exits when the supervisor has gone, without
/// waiting for threads that may be stuck in a driver.
[[noreturn]] void run_probe(Channel supervisor);

}  // namespace jobwarden
