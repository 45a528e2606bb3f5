#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/files.hpp"
#include "model/samples/counter_events.hpp"

namespace jobwarden {

/// An event as perf_event_open takes it, on one performance monitoring unit.
struct PmuEvent {
  std::string pmu;
  std::uint32_t type = 0;
  std::array<std::uint64_t, 3> config{};
  /// For a unit outside the cores. On any other CPU the kernel would count the same unit again.
  std::set<int> only_on;
  bool only_in_kernel = false;
  /// On a hybrid processor, the CPUs of this unit's kind.
  std::optional<std::set<int>> cores;
  bool on_every_kind = true;  ///< With the other events of the same spec, it covers all cores.
};

/// Encodes the event for each unit that it names, by the type and format files in sysfs. On a
/// hybrid processor, "cpu" and the generic hardware events name the unit of each kind of core.
Result<std::vector<PmuEvent>> resolve_event(const Path& sysroot, const EventSpec& spec);

bool has_core_pmu(const Path& sysroot);

}  // namespace jobwarden
