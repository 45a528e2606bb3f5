#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/job/finding.hpp"
#include "model/job/guard_history.hpp"
#include "model/job/job.hpp"
#include "model/job/plots.hpp"

namespace jobwarden {

/// What one series of a metric describes. `part` is for ids whose meaning the input does not give.
enum class Scope : std::uint8_t { node, socket, cpu, gpu, job, memory_domain, part };
inline constexpr auto scope_name =
    name_values<Scope>("node", "socket", "cpu", "gpu", "job", "memory_domain", "part");

/// The other scopes describe the node, and so the other jobs on it too.
constexpr bool is_jobs_own(Scope scope) {
  return scope == Scope::cpu || scope == Scope::gpu || scope == Scope::job;
}

struct Statistics {
  double median_avg = 0;
  std::optional<double> median_stddev;
  double min_p10 = 0;
  double max_p90 = 0;
  double mean = 0;

  bool operator==(const Statistics&) const = default;
};

struct MetricSummary {
  std::string name;
  std::string unit;       ///< Of the statistics, and in the store.
  std::string json_unit;  ///< The multiple of `unit` that the user's JSON is in.
  Scope scope = Scope::node;
  std::int64_t series = 0;
  Statistics statistics;
  double coverage = 0;
  std::optional<double> bucket_s;
  std::optional<double> highest;  ///< Of any series. Jobs from before schema 3 lack it.

  bool operator==(const MetricSummary&) const = default;
};

constexpr double kJoulesPerKwh = 3.6e6;

struct Energy {
  std::optional<double> cpu_j;
  std::optional<double> gpu_j;
  double base_j = 0;            ///< Assumed, not measured.
  bool base_is_stated = false;  ///< Somebody gave the base power, so it is not our guess.

  std::optional<double> measured_j() const { return cpu_j ? *cpu_j + gpu_j.value_or(0) : gpu_j; }
  /// What reports lead with.
  std::optional<double> headline_j() const {
    return base_is_stated && cpu_j ? total_j() : measured_j();
  }
  std::optional<double> total_j() const {
    if (!cpu_j) return std::nullopt;
    return *cpu_j + base_j + gpu_j.value_or(0);
  }
  bool operator==(const Energy&) const = default;
};

/// What the job held, and is charged for.
struct Allocation {
  std::optional<double> nodes;  ///< Its shares of them, added up. Nothing if those are unknown.
  std::optional<std::int64_t> gpus;    ///< Nothing if none is known to be the job's.
  bool shared = false;                 ///< Figures of whole nodes include other jobs.
  std::vector<std::string> gpu_uuids;  ///< Of a run's cards, which other runs may have had too.
  std::optional<std::int64_t> cpus;
  std::optional<std::string> node_type;  ///< By the site's config.

  bool operator==(const Allocation&) const = default;
};

/// The share of the job's time, pauses included, for which what it held was busy.
struct Efficiency {
  std::optional<double> cpu_percent;
  std::optional<double> gpu_percent;

  bool operator==(const Efficiency&) const = default;
};

/// The most that the job used at a time, as far as its readings can be relied on for that.
struct PeakUse {
  std::optional<double> cpus;  ///< Each node's peak, added up.
  std::optional<std::int64_t> gpus;
  std::optional<double> memory_bytes;       ///< Each node's peak, added up.
  std::optional<double> node_memory_bytes;  ///< Of the fullest node.

  bool operator==(const PeakUse&) const = default;
};

/// How one node or GPU did during a job, to hold it against its peers over many jobs.
struct Device {
  std::string node;
  std::optional<std::string> gpu;
  std::optional<double> heat_c;        ///< While it was busy.
  std::optional<double> clock_mhz;     ///< Likewise.
  std::optional<double> pace;          ///< Its work, over that of the job's median node or GPU.
  std::optional<std::int64_t> faults;  ///< Unknown unless somebody looked for them.

  bool operator==(const Device&) const = default;
};

/// All that is stored and shown about one job.
struct JobReport {
  Job job;
  std::vector<MetricSummary> metrics;
  std::map<std::string, std::string> unavailable;  ///< Metric to reason.
  Energy energy;
  GuardHistory guard;
  std::vector<std::string> warnings;
  Allocation allocation;
  Plots plots;
  Efficiency efficiency;
  std::vector<Finding> findings;  ///< The most severe first.
  int rules_checked = 0;          ///< Those that had the data they need.
  PeakUse peak_use;
  std::vector<Device> devices;  ///< Those of which anything is known.
  /// Set if the metrics and findings are of only the latest part of a running job.
  std::optional<Time> figures_from;

  Span measured_span() const { return {figures_from.value_or(job.span.start), job.span.end}; }

  const MetricSummary* metric(std::string_view name) const {
    const auto found = std::ranges::find(metrics, name, &MetricSummary::name);
    return found == metrics.end() ? nullptr : &*found;
  }
  /// Nothing if it is unknown how much of its nodes the job had, or for how long.
  std::optional<double> base_j() const {
    return job.duration() && (allocation.nodes || energy.cpu_j || !allocation.shared)
               ? std::optional(energy.base_j)
               : std::nullopt;
  }
  std::optional<double> node_hours() const { return times_hours(allocation.nodes); }
  std::optional<double> core_hours() const { return times_hours(allocation.cpus); }
  std::optional<double> gpu_hours() const { return times_hours(allocation.gpus); }
  bool operator==(const JobReport&) const = default;

 private:
  std::optional<double> times_hours(const auto& held) const {
    if (!held || !job.duration()) return std::nullopt;
    return static_cast<double>(*held) * (to_seconds(job.span.length()) / 3600);
  }
};

struct Reports {
  std::vector<JobReport> jobs;
  bool as_list =
      false;  ///< They are several jobs. Otherwise they are one job's runs, newest first.
};

}  // namespace jobwarden
