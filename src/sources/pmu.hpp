#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "os/files.hpp"
#include "samples/counter_events.hpp"

namespace jobwarden {

/// An event as perf_event_open takes it, on one performance monitoring unit.
struct PmuEvent {
  std::string pmu;
  std::uint32_t type = 0;
  std::array<std::uint64_t, 3> config{};
  /// For a unit outside the cores. On any other CPU the kernel would count the same unit again.
  std::set<int> only_on;
  bool only_in_kernel = false;
};

/// Encodes the event for each unit that it names, by the type and format files in sysfs.
Result<std::vector<PmuEvent>> resolve_event(const Path& sysroot, const EventSpec& spec);

}  // namespace jobwarden
