#pragma once

#include <string>

#include "app/doctor/check.hpp"
#include "model/samples/catalogue.hpp"
#include "node/sources/perf.hpp"

namespace jobwarden {

/// Runs work of known size, and compares what the counters say of it.
Checks self_test(const Path& sysroot, const Catalogue& catalogue,
                 const PerfOpen& open = perf_event_open);

}  // namespace jobwarden
