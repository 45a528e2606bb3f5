#include <algorithm>
#include <set>

#include "core/overloaded.hpp"
#include "probe/probe_threads.hpp"
#include "process/process_tree.hpp"
#include "sources/proc.hpp"

namespace jobwarden {
namespace {

constexpr Duration kNever = Duration::max();

std::optional<double> value_if_any(const Result<double>& value) {
  return value ? std::optional(*value) : std::nullopt;
}

probe::GpuTemperature temperature_of(const Gpu& gpu, const GpuReading& reading) {
  return {gpu, value_if_any(reading.core_c), value_if_any(reading.memory_c),
          reading.core_c ? "" : reading.core_c.error()};
}

class GpuWatch {
 public:
  explicit GpuWatch(ProbeState& state)
      : state_(state), setup_(state.setup), sensors_(setup_.sensors) {}

  void run() {
    if (!setup_.simulation && !find_gpus()) return;
    await_sources();
    if (setup_.poll_interval) poll_due_ = monotonic_now();
    while (true) {
      const Duration due = std::min(poll_due_, sample_due_);
      wait_readable({state_.gpu_commands.descriptor()},
                    due == kNever ? std::nullopt : std::optional(due - monotonic_now()));
      for (const auto& command : state_.gpu_commands.take_all()) obey(command);
      read_what_is_due();
    }
  }

 private:
  /// Our first word launches the job, and only processes that start later inherit counters.
  void await_sources() const {
    if (setup_.samples && !setup_.job_has_begun) sources_open_.wait_until(sources_due_);
  }

  bool find_gpus() {
    if (setup_.inventory) {
      inventory_ = *setup_.inventory;
      return true;
    }
    const auto all = setup_.look_for_gpus ? sensors_.list() : std::vector<Gpu>();
    const auto selection =
        all.and_then([&](const auto& gpus) { return select_gpus(gpus, setup_.request); });
    await_sources();
    if (!selection || selection->gpus.empty()) {
      const bool none_at_all = all && all->empty();
      state_.tell(
          probe::NoGpu{selection || none_at_all ? std::nullopt : std::optional(selection.error())});
      return false;
    }
    inventory_ = {*all, *selection, {}};
    state_.tell(inventory_);
    return true;
  }

  void obey(const probe::Command& command) {
    std::visit(Overloaded{[&](const probe::StartSampling& start) {
                            if (start.no_gpu_reason.empty()) sample_due_ = monotonic_now();
                            if (!inventory_.used.empty()) spool_used_gpus();
                            if (setup_.role != probe::Role::alone) spool_uuids();
                          },
                          [&](probe::FinishSampling) { sample_due_ = kNever; },
                          [&](probe::ReadNow) { poll_due_ = monotonic_now(); },
                          [&](probe::StopTemperatures) { poll_due_ = kNever; }},
               command);
  }

  void read_what_is_due() {
    const Duration now = monotonic_now();
    const Duration step = state_.step;
    if (step == Duration::zero()) sample_due_ = kNever;
    const bool poll = now >= poll_due_;
    const bool sample = now >= sample_due_;
    if (!poll && !sample) return;
    if (poll)
      poll_due_ =
          setup_.poll_interval ? next_in_step(poll_due_, *setup_.poll_interval, now) : kNever;
    if (sample) sample_due_ = next_in_step(sample_due_, step, now);

    if (setup_.simulation) {
      const double celsius = setup_.simulation->celsius_at(now - setup_.simulation_start);
      const GpuReading reading{.core_c = plausible_temperature(celsius)};
      state_.tell(probe::Temperatures{now, {temperature_of({.name = "simulated"}, reading)}});
      return;
    }
    look_for_the_job();
    const std::vector<Gpu> gpus = job_gpus();
    const auto readings = sensors_.read(gpus, sample);
    if (poll) {
      probe::Temperatures temperatures{monotonic_now(), {}};
      std::ranges::transform(gpus, readings, std::back_inserter(temperatures.gpus), temperature_of);
      for (auto& temperature : temperatures.gpus) bridge_memory_blip(temperature, now);
      state_.tell(temperatures);
    }
    if (sample) state_.gpu_records.post(round_of(gpus, readings, step));
  }

  /// One failed reading of hot memory must not pass for cool memory.
  void bridge_memory_blip(probe::GpuTemperature& temperature, Duration now) {
    const Duration longest = std::max<Duration>(
        std::chrono::seconds(30), 3 * setup_.poll_interval.value_or(Duration::zero()));
    auto& [celsius, read_at] = last_memory_[temperature.gpu.index];
    if (temperature.memory_c) {
      celsius = temperature.memory_c;
      read_at = now;
    } else if (now - read_at <= longest) {
      temperature.memory_c = celsius;
    }
  }

  void look_for_the_job() {
    if (inventory_.all.size() < 2 || setup_.keeper == 0) return;
    // All cards, not only the visible ones: a job script can set CUDA_VISIBLE_DEVICES itself.
    std::vector<Gpu> others = inventory_.all;
    std::erase_if(others, [&](const Gpu& gpu) {
      return is_used(gpu) || is_named(gpu) || unwatched_.contains(gpu.index);
    });
    if (others.empty()) return;
    const auto on_gpus = sensors_.processes(others);
    if (std::ranges::all_of(on_gpus, [](const auto& gpu) { return gpu.second.empty(); })) return;
    std::set<pid_t> ours;
    for (const auto& process : descendants(setup_.keeper)) ours.insert(process.id.pid);
    for (const auto& [index, pids] : on_gpus) {
      if (std::ranges::none_of(pids, [&](pid_t pid) { return ours.contains(pid); })) continue;
      if (inventory_.selection.certain) {
        unwatched_.insert(index);
        state_.tell(probe::Problem{fmt::format(
            "the job also uses GPU {}, which was not named and is not watched", index)});
      } else {
        inventory_.used.push_back(index);
        state_.tell(inventory_);
        spool_used_gpus();
      }
    }
  }

  bool is_named(const Gpu& gpu) const {
    return inventory_.selection.certain &&
           std::ranges::count(inventory_.selection.gpus, gpu.index, &Gpu::index) > 0;
  }

  void spool_used_gpus() {
    JobGpus record;
    for (const int index : inventory_.used) record.ids.push_back(std::to_string(index));
    state_.gpu_records.post(record);
  }

  /// Tasks that are each confined to their own card all call it 0.
  void spool_uuids() {
    TaskResources record;
    for (const Gpu& gpu : inventory_.all)
      record.gpus.emplace_back(std::to_string(gpu.index), gpu.uuid);
    state_.gpu_records.post(record);
  }

  bool is_used(const Gpu& gpu) const { return std::ranges::count(inventory_.used, gpu.index) > 0; }

  std::vector<Gpu> job_gpus() const {
    if (inventory_.used.empty()) return inventory_.selection.gpus;
    std::vector<Gpu> used = inventory_.all;
    std::erase_if(used, [&](const Gpu& gpu) { return !is_used(gpu); });
    return used;
  }

  Round round_of(const std::vector<Gpu>& gpus, const std::vector<GpuReading>& readings,
                 Duration step) const {
    Round round{boot_id_, wall_now(), monotonic_now(), step};
    for (std::size_t at = 0; at < gpus.size(); ++at) {
      add_gpu_reading(round, gpus[at], readings[at]);
    }
    return round;
  }

  ProbeState& state_;
  const probe::Setup& setup_;
  GpuSensors sensors_;
  std::future<void> sources_open_ = state_.sources_open.get_future();
  std::chrono::steady_clock::time_point sources_due_ =
      std::chrono::steady_clock::now() + setup_.sensors.read_limit;
  std::string boot_id_ = read_boot_id();
  probe::Inventory inventory_;
  std::set<int> unwatched_;
  std::map<int, std::pair<std::optional<double>, Duration>> last_memory_;
  Duration poll_due_ = kNever;
  Duration sample_due_ = kNever;
};

}  // namespace

void watch_gpus(ProbeState& state) { GpuWatch(state).run(); }

}  // namespace jobwarden
