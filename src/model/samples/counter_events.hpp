#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/result.hpp"

namespace jobwarden {

/// An event that the kernel knows by name on any processor.
struct GenericEvent {
  std::string_view pmu;
  std::string_view name;
  std::uint32_t type;
  std::uint64_t config;
  bool only_in_kernel = false;
};

/// "[weight*]pmu/term=value,.../" or "pmu/name/", much as perf writes an event.
struct EventSpec {
  std::uint64_t weight = 1;
  std::string pmu;  ///< A final "_N" stands for every unit of that kind.
  std::string name;
  std::vector<std::pair<std::string, std::uint64_t>> terms;

  static Result<EventSpec> parse(std::string_view text);
  const GenericEvent* generic() const;
  void serialize(auto& archive) { archive(weight, pmu, name, terms); }
};

/// A raw counter that is read with perf_event_open; sources/event_tables.toml explains the fields.
struct CounterEvents {
  std::string counter;
  std::vector<EventSpec> events;
  std::string group;

  void serialize(auto& archive) { archive(counter, events, group); }
};

}  // namespace jobwarden
