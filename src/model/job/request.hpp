#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/core/names.hpp"
#include "base/core/time.hpp"

namespace jobwarden {

enum class Scheduler : std::uint8_t { unknown, slurm, pbs, torque };
inline constexpr auto scheduler_name = name_values<Scheduler>("unknown", "slurm", "pbs", "torque");

/// What a job asked its scheduler for, on all its nodes together.
struct Request {
  Scheduler scheduler = Scheduler::unknown;
  std::optional<std::string> partition;
  std::optional<Time> submitted;
  std::optional<Time> granted;  ///< When the scheduler's job began, which can be before a run.
  std::optional<int> nodes;
  std::optional<int> cpus;
  std::optional<int> gpus;
  std::optional<double> memory_bytes;
  std::optional<Duration> time;

  std::optional<double> memory_gb() const {
    return memory_bytes ? std::optional(*memory_bytes / 1e9) : std::nullopt;
  }
  std::optional<double> seconds() const {
    return time ? std::optional(to_seconds(*time)) : std::nullopt;
  }

  /// Takes from another witness what this one does not know.
  void fill_in(const Request& other) {
    const auto fill = [&](auto... field) {
      ((this->*field = this->*field ? this->*field : other.*field), ...);
    };
    if (scheduler == Scheduler::unknown) scheduler = other.scheduler;
    fill(&Request::partition, &Request::submitted, &Request::granted, &Request::nodes,
         &Request::cpus, &Request::gpus, &Request::memory_bytes, &Request::time);
  }

  bool operator==(const Request&) const = default;
};

}  // namespace jobwarden
