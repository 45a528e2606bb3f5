#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/core/overloaded.hpp"
#include "node/probe/fault_watch.hpp"
#include "node/probe/probe_threads.hpp"
#include "node/process/process_tree.hpp"
#include "node/sources/proc.hpp"

namespace jobwarden {
namespace {

constexpr Duration kNever = Duration::max();

std::optional<double> value_if_any(const Result<double>& value) {
  return value ? std::optional(*value) : std::nullopt;
}

probe::GpuTemperature temperature_of(const Gpu& gpu, const GpuReading& reading) {
  return {with_present_limits(gpu, reading), value_if_any(reading.core_c),
          value_if_any(reading.memory_c),    reading.core_c ? "" : reading.core_c.error().message,
          value_if_any(reading.junction_c),  reading.asleep,
          value_if_any(reading.power_w),     value_if_any(reading.utilization_percent)};
}

/// One failed reading of a hot part, or of a small margin, must not pass for a cool one.
class BlipBridge {
 public:
  GpuReading filled(GpuReading reading, Duration now, Duration longest) {
    for (auto& [field, value, read_at] : kept_) {
      if (reading.*field) {
        value = *(reading.*field);
        read_at = now;
      } else if (value && now - read_at <= longest) {
        reading.*field = *value;
      }
    }
    return reading;
  }

 private:
  struct Kept {
    Result<double> GpuReading::* field;
    std::optional<double> value;
    Duration read_at{};
  };
  std::array<Kept, 3> kept_{
      {{&GpuReading::memory_c}, {&GpuReading::junction_c}, {&GpuReading::slowdown_c}}};
};

class GpuWatch {
 public:
  explicit GpuWatch(ProbeState& state)
      : state_(state), setup_(state.setup), sensors_(setup_.sensors) {}

  void run() {
    if (!find_gpus()) return;
    await_sources();
    look_for_faults(false);
    if (setup_.poll_interval) poll_due_ = monotonic_now();
    if (setup_.use_interval) use_due_ = monotonic_now();
    while (true) {
      const Duration due = std::min({poll_due_, sample_due_, use_due_});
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
    // A made-up card is neither the job's to choose nor to be measured.
    if (setup_.sensors.simulation) {
      inventory_.selection.gpus = or_throw(sensors_.list());
      return true;
    }
    const auto all = setup_.look_for_gpus ? sensors_.list() : std::vector<Gpu>();
    const auto selection =
        all.and_then([&](const auto& gpus) { return select_gpus(gpus, setup_.request); });
    await_sources();
    if (!selection || selection->gpus.empty()) {
      const bool none_at_all = all && all->empty();
      state_.tell(probe::NoGpu{
          selection || none_at_all ? std::nullopt : std::optional(selection.error().message),
          all.value_or(std::vector<Gpu>())});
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
                            spool_uuids();
                          },
                          [&](probe::FinishSampling) { sample_due_ = kNever; },
                          [&](probe::ReadNow) { poll_due_ = monotonic_now(); },
                          [&](probe::StopTemperatures) { poll_due_ = kNever; },
                          [&](probe::ReadLoads) { use_due_ = monotonic_now(); },
                          [&](probe::LookForFaults) { look_for_faults(true); },
                          [](const probe::JobFigures& /*for_the_sampler*/) {}},
               command);
  }

  void read_what_is_due() {
    const Duration now = monotonic_now();
    const Duration step = state_.step;
    if (step == Duration::zero()) sample_due_ = kNever;
    const bool poll = now >= poll_due_;
    const bool sample = now >= sample_due_;
    const bool use = now >= use_due_;
    if (!poll && !sample && !use) return;
    if (use) use_due_ = setup_.use_interval ? now + *setup_.use_interval : kNever;
    if (poll)
      poll_due_ =
          setup_.poll_interval ? next_in_step(poll_due_, *setup_.poll_interval, now) : kNever;
    if (sample) sample_due_ = next_in_step(sample_due_, step, now);

    look_for_the_job();
    const std::vector<Gpu> gpus = job_gpus();
    const auto readings = sensors_.read(gpus, sample || use || setup_.polls_power);
    if (poll) tell_temperatures(gpus, readings);
    if (sample || use) tell_loads(gpus, readings);
    if (sample) state_.gpu_records.post(round_of(gpus, readings, step));
    if (poll || sample) look_for_faults(false);
  }

  void look_for_faults(bool was_asked) {
    const std::vector<Gpu> gpus = job_gpus();
    faults_.look(sensors_, inventory_.all, gpus, was_asked);
    const bool are_certain =
        inventory_.selection.certain || gpus.size() == 1 || !inventory_.used.empty();
    const probe::Faults faults{faults_.take(gpus, are_certain), was_asked, are_certain};
    if (was_asked || !faults.found.empty()) state_.tell(faults);
  }

  void tell_temperatures(const std::vector<Gpu>& gpus, const std::vector<GpuReading>& readings) {
    const Duration longest_blip = std::max<Duration>(
        std::chrono::seconds(30), 3 * setup_.poll_interval.value_or(Duration::zero()));
    probe::Temperatures temperatures{monotonic_now(), {}};
    for (std::size_t at = 0; at < gpus.size(); ++at) {
      temperatures.gpus.push_back(temperature_of(
          gpus[at],
          bridges_[gpus[at].index].filled(readings[at], temperatures.read_at, longest_blip)));
    }
    state_.tell(temperatures);
  }

  void tell_loads(const std::vector<Gpu>& gpus, const std::vector<GpuReading>& readings) const {
    probe::GpuLoads loads;
    for (std::size_t at = 0; at < gpus.size(); ++at) {
      const GpuReading& reading = readings[at];
      loads.gpus.push_back(
          {gpus[at].index, value_if_any(reading.core_c), value_if_any(reading.utilization_percent),
           value_if_any(reading.power_w), value_if_any(reading.power_limit_w),
           value_if_any(reading.memory_used_bytes), value_if_any(reading.memory_total_bytes)});
    }
    state_.tell(loads);
  }

  void look_for_the_job() {
    if (setup_.root.pid == 0) return;
    // All cards, not only the visible ones: a job script can set CUDA_VISIBLE_DEVICES itself.
    std::vector<Gpu> in_doubt = inventory_.all;
    std::erase_if(in_doubt, [&](const Gpu& gpu) {
      return is_settled(gpu.index) && own_instances(gpu).size() == gpu.mig_uuids.size();
    });
    if (in_doubt.empty()) return;
    auto processes = sensors_.processes(in_doubt);
    std::erase_if(processes, [&](const GpuProcess& process) {
      return is_settled(process.gpu) && is_own_instance(process.instance);
    });
    if (processes.empty()) return;
    std::set<pid_t> ours;
    for (const auto& process : processes_of(setup_.root)) ours.insert(process.id.pid);
    for (const GpuProcess& process : processes) {
      if (ours.contains(process.pid)) note_sighting(process);
    }
  }

  void note_sighting(const GpuProcess& process) {
    if (!process.instance.empty() && !is_own_instance(process.instance)) {
      inventory_.selection.instances.push_back(process.instance);
      state_.tell(inventory_);
    }
    if (is_settled(process.gpu)) return;
    if (inventory_.selection.certain && !is_named(process.gpu)) {
      unwatched_.insert(process.gpu);
      state_.tell(probe::Problem{fmt::format(
          "the job also uses GPU {}, which was not named and is not watched", process.gpu)});
    } else {
      inventory_.used.push_back(process.gpu);
      state_.tell(inventory_);
      spool_used_gpus();
    }
  }

  /// Whether it would be no news to see the job on this card.
  bool is_settled(int index) const {
    // A job that was running already has to be seen, or its memory would pass for a stranger's.
    const bool needs_no_sighting =
        !setup_.root.is_part && (inventory_.all.size() < 2 || is_named(index));
    return needs_no_sighting || is_used(index) || unwatched_.contains(index);
  }

  bool is_own_instance(const std::string& uuid) const {
    return std::ranges::count(inventory_.selection.instances, uuid) > 0;
  }

  std::vector<std::string> own_instances(const Gpu& gpu) const {
    std::vector<std::string> own = gpu.mig_uuids;
    std::erase_if(own, [&](const std::string& uuid) { return !is_own_instance(uuid); });
    return own;
  }

  bool is_named(int index) const {
    return inventory_.selection.certain &&
           std::ranges::count(inventory_.selection.gpus, index, &Gpu::index) > 0;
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

  bool is_used(int index) const { return std::ranges::count(inventory_.used, index) > 0; }

  std::vector<Gpu> job_gpus() const {
    std::vector<Gpu> gpus = inventory_.used.empty() ? inventory_.selection.gpus : inventory_.all;
    std::erase_if(gpus,
                  [&](const Gpu& gpu) { return !inventory_.used.empty() && !is_used(gpu.index); });
    for (Gpu& gpu : gpus) {
      if (!gpu.mig_uuids.empty()) gpu.own_instances = own_instances(gpu);
    }
    return gpus;
  }

  Round round_of(const std::vector<Gpu>& gpus, const std::vector<GpuReading>& readings,
                 Duration step) {
    Round round{boot_id_, wall_now(), monotonic_now(), step};
    for (std::size_t at = 0; at < gpus.size(); ++at) {
      add_gpu_reading(round, gpus[at], readings[at]);
      add_gpu_activity(round, gpus[at], sensors_.read_activity(gpus[at]));
    }
    return round;
  }

  ProbeState& state_;
  const probe::Setup& setup_;
  GpuSensors sensors_;
  std::future<void> sources_open_ = state_.sources_open.get_future();
  std::chrono::steady_clock::time_point sources_due_ =
      std::chrono::steady_clock::now() + setup_.sensors.nvml.read_limit;
  std::string boot_id_ = read_boot_id();
  probe::Inventory inventory_;
  std::set<int> unwatched_;
  FaultWatch faults_;
  std::map<int, BlipBridge> bridges_;
  Duration poll_due_ = kNever;
  Duration sample_due_ = kNever;
  Duration use_due_ = kNever;
};

}  // namespace

void watch_gpus(ProbeState& state) { GpuWatch(state).run(); }

}  // namespace jobwarden
