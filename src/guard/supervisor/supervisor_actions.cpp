// How the supervisor carries out the policy's actions.
#include "guard/supervisor/supervisor_loop.hpp"

namespace jobwarden {

void Supervisor::act(policy::Launch launch) {
  if (supervision_.attached) {
    keeper_.send(LaunchPlan{});
    return;
  }
  const DeviceChoice& device = options_.device;
  std::string name = has_gpu_ || device.kind == DeviceChoice::Kind::cuda ? "cuda" : "cpu";
  if (device.index) name += fmt::format(":{}", *device.index);
  std::vector<policy::Say> remarks;
  LaunchPlan plan;
  clock_.sleep(Duration::zero(), [&] { plan = launcher_.plan(launch, name, remarks); });
  for (const auto& remark : remarks) log_.say(remark);
  foreground_.prepare(plan);
  is_at_work_ = gpu_was_busy_ = false;
  causes_.note_launch();
  log_.note_launch();
  last_failure_.reset();
  plan.environment["JOBWARDEN_PROGRESS"] = progress_.note_launch();
  // Or a closed terminal would end it before we can ask it to save.
  plan.outlive_hangup = launcher_.has_answered_the_signal();
  keeper_.send(plan);
}

void Supervisor::act(policy::Inspect order) { keeper_.send(inspector_.begin(order)); }

void Supervisor::act(keeper::RequestCheckpoint command) {
  launcher_.note(command);
  keeper_.send(command);
}

void Supervisor::act(keeper::Freeze command) {
  keeper_.send(command);
  constexpr int kOnlyForPeers = -1;  // The number of a survey that no inspection waits for.
  keeper_.send(keeper::Survey{kOnlyForPeers});
  foreground_.note_frozen();
  stopped_.clear();
}

void Supervisor::act(keeper::Thaw command) {
  foreground_.note_awake();
  keeper_.send(command);
}

void Supervisor::act(keeper::SignalAll command) {
  foreground_.note_awake();
  keeper_.send(command);
}

void Supervisor::act(policy::StopPolling /*action*/) { probe_.send(probe::StopTemperatures{}); }

void Supervisor::act(const policy::Say& remark) { log_.say(remark); }

void Supervisor::act(const policy::Record& record) {
  log_.record(record, begin("the GPU does not answer").date(monotonic_now()));
}

void Supervisor::act(const ErrandAnswer& answer) { board_.note(answer, clock_.now()); }

}  // namespace jobwarden
