#pragma once

#include "base/os/channel.hpp"
#include "node/process/process_info.hpp"

namespace jobwarden {

/// The keeper of a job that we did not start. It only ever stops and continues processes, and takes
/// every order to end the job as one to let go of it. Returns when the supervisor has gone.
void keep_attached(Channel& supervisor, ProcessId root);

}  // namespace jobwarden
