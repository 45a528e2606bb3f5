// What the supervisor makes of the probe's events.
#include <algorithm>

#include "guard/supervisor/guard_words.hpp"
#include "guard/supervisor/supervisor_loop.hpp"

namespace jobwarden {

void Supervisor::hear(const probe::Event& event) {
  std::visit([this](const auto& kind) { on(kind); }, event);
}

void Supervisor::on(const probe::Inventory& /*inventory*/) {
  has_gpu_ = has_real_gpu_ = true;
  if (!options_.enabled) run_unguarded("");
}

void Supervisor::on(const probe::NoGpu& none) {
  if (start_) return;
  const bool on_cpu = options_.device.kind == DeviceChoice::Kind::cpu;
  const std::string reason =
      none.error.value_or(on_cpu ? "the job runs on the CPU" : "no GPU found");
  const bool asked_for = options_.device.kind == DeviceChoice::Kind::cuda || !options_.gpus.empty();
  if (on_cpu || !options_.enabled) {
    run_unguarded(reason);
  } else if (none.error || asked_for) {
    begin(reason);
    decide(policy::Heats{{{.text = reason}}});
  } else {
    log_.say({"no GPU found: the job is not guarded"});
    run_unguarded(reason);
  }
}

void Supervisor::on(const probe::Temperatures& temperatures) {
  // Readings that queued up while we were stopped must not launch anything.
  if (monotonic_now() - temperatures.read_at > kOldestUsefulReading) return;
  std::vector<Gpu> gpus;
  std::vector<int> indices;
  policy::Heats heats;
  for (const auto& reading : temperatures.gpus) {
    gpus.push_back(reading.gpu);
    indices.push_back(reading.gpu.index);
    board_.note_temperature(reading.gpu.index, reading.core_c,
                            limits_for(options_.thresholds, reading.gpu).pause_c);
    heats.gpus.push_back(judge(reading, options_.thresholds));
    if (!start_ && options_.thresholds.memory_pause_c && reading.core_c && !reading.memory_c) {
      log_.warn_once(fmt::format(
          "GPU {} reports no memory temperature, so only its core is watched", reading.gpu.index));
    }
  }
  board_.keep_only(indices);
  if (std::string guarded = listed_indices(gpus); guarded != guarded_) {
    guarded_ = std::move(guarded);
    log_.say({describe_guard(gpus, options_)});
    const Limits limits = lowest_limits(gpus, options_);
    run_.guard.pause_c = limits.pause_c;
    run_.guard.resume_c = limits.resume_c;
    run_.guard.critical_c = limits.critical_c;
    for (const auto& warning : threshold_warnings(options_.thresholds, gpus))
      log_.warn_once(warning);
  }
  has_gpu_ = run_.guard.active = true;
  run_.guard.simulated = options_.simulation.has_value();
  begin(options_.simulation ? "the GPU is simulated" : "");
  if (power_) {
    power_->read(temperatures, heats, policy_.holds_job());
    run_.guard.cappings = power_->cappings(false);
  }
  decide(heats);
}

void Supervisor::on(const probe::GpuLoads& loads) {
  constexpr double kBusyPercent = 10;
  board_.note(loads);
  double busiest = 0;
  for (const auto& load : loads.gpus) busiest = std::max(busiest, load.use_percent.value_or(0));
  if (busiest > 0) decide(policy::Worked{});
  if (busiest >= kBusyPercent && !is_at_work_ && !std::exchange(gpu_was_busy_, true))
    decide(policy::SignOfLife{});
}

void Supervisor::on(const probe::Faults& faults) {
  for (const CardFault& found : faults.found) {
    const bool is_a_programs = found.fault.blame() != Blame::card;
    if (is_a_programs && policy_.is_paused_by_owner()) continue;
    if (is_a_programs && !faults.cards_are_certain) {
      log_.suspect(found, date_now());
      continue;
    }
    const std::string text = log_.record(found, date_now());
    if (found.fault.needs_reset()) decide(policy::NeedsReset{text});
  }
}

void Supervisor::on(probe::SamplingFinished /*event*/) {}

void Supervisor::on(const probe::Problem& problem) { log_.warn_once(problem.text); }

}  // namespace jobwarden
