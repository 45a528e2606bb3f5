#pragma once

#include "base/os/channel.hpp"

namespace jobwarden {

/// The keeper process: the job's parent and subreaper. Returns when the supervisor has gone and
/// no process of the job is left.
void run_keeper(Channel supervisor);

}  // namespace jobwarden
