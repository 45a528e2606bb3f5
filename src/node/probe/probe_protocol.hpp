#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/os/clock.hpp"
#include "model/samples/counter_events.hpp"
#include "node/gpu/gpu_selection.hpp"
#include "node/gpu/gpu_sensors.hpp"
#include "node/process/process_tree.hpp"

/// What the supervisor and the probe say to each other.
namespace jobwarden::probe {

/// What is known of the GPUs. A replacement probe starts from it, so that a card that has since
/// vanished is missed rather than forgotten.
struct Inventory {
  std::vector<Gpu> all;
  GpuSelection selection;
  std::vector<int> used;  ///< Indices of the cards on which the job has been seen.
  void serialize(auto& archive) { archive(all, selection, used); }
};

/// Of several tasks on a node, the lead samples the node, and its peers only themselves.
enum class Role : std::uint8_t { alone, lead, peer };

struct Setup {
  JobRoot root;
  bool samples = false;
  Role role = Role::alone;
  bool release_counters = false;
  bool job_has_begun = false;  ///< Too late to attach counters to its processes.
  std::vector<CounterEvents> site_counters;
  bool look_for_gpus = true;
  GpuRequest request;
  GpuSensors::Options sensors;
  std::optional<Inventory> inventory;
  std::optional<Duration> poll_interval;  ///< Without one, temperatures come only on ReadNow.
  int overflow = -1;                      ///< See SpoolWriter.
  bool polls_power = false;               ///< Temperatures come with power and use.
  std::optional<Duration> use_interval;   ///< GpuLoads come at least this often.
  void serialize(auto& archive) {
    archive(root, samples, role, release_counters, job_has_begun, site_counters, look_for_gpus,
            request, sensors, inventory, poll_interval, overflow, polls_power, use_interval);
  }
};

struct StartSampling {
  std::string spool_path;
  std::string spool_header;  ///< Encoded.
  Duration step{};
  std::uint64_t spool_cap = 0;
  std::string no_gpu_reason;  ///< Empty if GPUs are sampled.
  void serialize(auto& archive) {
    archive(spool_path, spool_header, step, spool_cap, no_gpu_reason);
  }
};
struct FinishSampling {};
struct ReadNow {};
struct StopTemperatures {};
/// Asks for GpuLoads.
struct ReadLoads {};
/// Asks for Faults, which come even if there are none.
struct LookForFaults {};

/// For the samples from now on.
struct JobFigures {
  std::optional<double> step_rate;
  std::optional<double> token_rate;
  std::optional<double> loss;

  bool operator==(const JobFigures&) const = default;
  void serialize(auto& archive) { archive(step_rate, token_rate, loss); }
};
using Command = std::variant<StartSampling, FinishSampling, ReadNow, StopTemperatures, ReadLoads,
                             LookForFaults, JobFigures>;

/// The job has no GPU to watch; or, with `error`, it has one that cannot be read.
struct NoGpu {
  std::optional<std::string> error;
  std::vector<Gpu> all;  ///< The machine's.
  void serialize(auto& archive) { archive(error, all); }
};
struct GpuTemperature {
  Gpu gpu;  ///< With the limits that hold at this reading.
  std::optional<double> core_c;
  std::optional<double> memory_c;
  std::string problem;  ///< Why there is no core temperature.
  std::optional<double> junction_c;
  bool asleep = false;  ///< It has no temperature, and that is no fault.
  std::optional<double> power_w;
  std::optional<double> use_percent;
  void serialize(auto& archive) {
    archive(gpu, core_c, memory_c, problem, junction_c, asleep, power_w, use_percent);
  }
};
/// Of each of the job's GPUs.
struct Temperatures {
  Duration read_at{};
  std::vector<GpuTemperature> gpus;
  void serialize(auto& archive) { archive(read_at, gpus); }
};
struct GpuLoad {
  int gpu = 0;
  std::optional<double> core_c;
  std::optional<double> use_percent;
  std::optional<double> power_w;
  std::optional<double> power_limit_w;
  std::optional<double> memory_bytes;
  std::optional<double> memory_total_bytes;

  void serialize(auto& archive) {
    archive(gpu, core_c, use_percent, power_w, power_limit_w, memory_bytes, memory_total_bytes);
  }
};

/// Of each of the job's GPUs, with every sample.
struct GpuLoads {
  std::vector<GpuLoad> gpus;

  void serialize(auto& archive) { archive(gpus); }
};

struct Faults {
  std::vector<CardFault> found;
  bool was_asked = false;
  bool cards_are_certain = false;  ///< To be the job's.

  void serialize(auto& archive) { archive(found, was_asked, cards_are_certain); }
};

struct SamplingFinished {
  Duration last_round{};
  void serialize(auto& archive) { archive(last_round); }
};
struct Problem {
  std::string text;
  void serialize(auto& archive) { archive(text); }
};
using Event =
    std::variant<Inventory, NoGpu, Temperatures, GpuLoads, Faults, SamplingFinished, Problem>;

}  // namespace jobwarden::probe
