#pragma once

#include <string>

#include "guard/policy/guard_options.hpp"
#include "node/probe/probe_protocol.hpp"

namespace jobwarden {

/// What a probe needs to watch the GPUs of a job with this environment.
probe::Setup probe_setup(const GuardOptions& options, const Environment& environment,
                         const std::string& sysroot);

/// How long past its time a reading may be before the probe counts as hung.
Duration probe_patience(const GuardOptions& options);

}  // namespace jobwarden
