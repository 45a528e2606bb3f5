#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/result.hpp"

namespace jobwarden {

/// "[weight*]pmu/term=value,.../" or "pmu/name/", much as perf writes an event.
struct EventSpec {
  std::uint64_t weight = 1;
  std::string pmu;  ///< A final "_N" stands for every unit of that kind.
  std::string name;
  std::vector<std::pair<std::string, std::uint64_t>> terms;

  static Result<EventSpec> parse(std::string_view text);
  void serialize(auto& archive) { archive(weight, pmu, name, terms); }
};

/// A raw counter that is read with perf_event_open; sources/event_tables.toml explains the fields.
struct CounterEvents {
  std::string counter;
  std::vector<EventSpec> events;
  std::string group;
  bool per_socket = false;

  void serialize(auto& archive) { archive(counter, events, group, per_socket); }
};

}  // namespace jobwarden
