#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job/job_report.hpp"

/// What is said of many jobs at once.
namespace jobwarden {

/// One line of a list; a million can be read in seconds.
struct JobRow {
  Job job;  ///< Without its nodes.
  std::int64_t nodes = 0;
  Energy energy;
  Efficiency efficiency;
  bool guarded = false;
  int pause_events = 0;
  std::vector<std::string> findings;           ///< Their rules.
  std::vector<std::optional<double>> figures;  ///< The metrics that were asked for.
  std::optional<std::string> held_as;          ///< "cooling", for a running job that is.
};

enum class UsageKey : std::uint8_t { user, project, month, partition, cluster, node_type };
inline constexpr auto usage_key_name =
    name_values<UsageKey>("user", "project", "month", "partition", "cluster", "node_type");
using UsageKeys = std::vector<UsageKey>;

/// A sum over the jobs that have the figure.
struct PartialSum {
  std::optional<double> value;  ///< Nothing if none has.
  std::int64_t jobs = 0;
};

struct UsageRow {
  std::vector<std::optional<std::string>> labels;  ///< One for each key.
  std::int64_t jobs = 0;
  std::int64_t jobs_with_findings = 0;
  PartialSum node_hours;
  PartialSum gpu_hours;
  PartialSum cpu_kwh;
  PartialSum gpu_kwh;
  PartialSum base_kwh;     ///< Assumed, for the jobs in `cpu_kwh`.
  PartialSum cpu_percent;  ///< A mean, weighted by node-hours.
  PartialSum gpu_percent;  ///< Likewise, by GPU-hours.
  PartialSum core_hours;
  PartialSum wasted_gpu_hours;  ///< Those in which no kernel ran.
  PartialSum memory_percent;    ///< Peak against request, weighted by the request and the hours.
  PartialSum mean_wait_s;       ///< Of the jobs that started in the period.
  std::optional<double> longest_wait_s;

  std::optional<double> measured_kwh() const {
    if (!cpu_kwh.value && !gpu_kwh.value) return std::nullopt;
    return cpu_kwh.value.value_or(0) + gpu_kwh.value.value_or(0);
  }
  std::optional<double> total_kwh() const {
    const auto measured = measured_kwh();
    return measured ? std::optional(*measured + base_kwh.value.value_or(0)) : std::nullopt;
  }
};

/// What a site says of its electricity.
struct Tariff {
  std::optional<double> pue;
  std::optional<double> co2_g_per_kwh;
  std::optional<double> price_per_kwh;
};

struct Usage {
  UsageKeys by;
  std::vector<UsageRow> rows;
  UsageRow total;
  Tariff tariff;
};

}  // namespace jobwarden
