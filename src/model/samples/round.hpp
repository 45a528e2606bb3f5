#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/time.hpp"

namespace jobwarden {

/// One counter or gauge across a node's CPUs, sockets or GPUs: pairs of id and value.
template <class Value>
struct Column {
  std::string name;
  Value range{};
  std::vector<std::pair<std::string, Value>> values;

  bool operator==(const Column&) const = default;
};

/// The id of a counter that was read for the job's processes rather than for a CPU.
inline constexpr std::string_view kJobId = "job";

/// The CPU in a live counter's id, "socket/cpu". Nothing for any other id.
std::optional<std::string_view> cpu_of_id(std::string_view id);

struct Absence {
  std::string reason;
  std::string fix;  ///< What would make it readable, if anything.
};

/// What a node's sources read at one moment.
struct Round {
  std::string boot_id;
  Time wall;
  Duration monotonic{};
  Duration step{};    ///< The sample interval in force.
  bool last = false;  ///< Taken at the job's end, out of step.
  std::vector<Column<std::uint64_t>> counters;
  std::vector<Column<double>> gauges;
  std::vector<std::pair<std::string, std::string>> missing;  ///< Name and reason.

  // `fixes` is never spooled, and `notes` only in a NodeRound.
  std::map<std::string, std::string> fixes;
  std::vector<std::string> notes;  ///< Warnings about readings that are there.

  void add_absence(const std::string& name, const Absence& absence);
  /// Unless it is there already.
  void add_note(const std::string& text);

  /// Each adds a source's value, or the reason it has none.
  void add_counter(const std::string& name, const std::string& id,
                   const Result<std::uint64_t>& value, std::uint64_t range = 0);
  void add_gauge(const std::string& name, const std::string& id, const Result<double>& value);

  bool operator==(const Round&) const = default;
};

}  // namespace jobwarden
