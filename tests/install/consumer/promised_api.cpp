// A user's program that names all of the C++ API. It has to go on building, so only add to it.

#include <fstream>
#include <iostream>
#include <jobwarden/checkpoint.hpp>
#include <jobwarden/gpu_temp_guard.hpp>

namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

template <class Watcher>
void use_readings(Watcher& watcher) {
  expect(!watcher.is_active() && watcher.read_temperature_c() == 0, "inactive");
  expect(watcher.pause_threshold_c() == 85 && watcher.resume_threshold_c() == 75 &&
             watcher.critical_threshold_c() == 95 && watcher.poll_interval_seconds() == 2,
         "thresholds");
  expect(watcher.total_pause_events() == 0 && watcher.total_paused_seconds() == 0, "totals");
}

void use_supervisor() {
  const jobwarden::GPUTempSupervisorOptions options{
      .enabled = false,
      .device = "cuda",
      .nvml_device_index = 0,
      .pause_threshold_c = 85,
      .resume_threshold_c = 75,
      .critical_threshold_c = 95,
      .poll_interval_seconds = 2,
      .checkpoint_dir = "checkpoints",
      .checkpoint_grace_seconds = 5,
      .switch_on_thermal = true,
      .child_argv = {"/bin/sh", "-c", "exit $CODE"},
      .child_env = std::map<std::string, std::string>{{"CODE", "7"}},
      .log_fn = jobwarden::LogFunction([](const std::string& /*line*/) {})};
  jobwarden::GPUTempSupervisor supervisor(options);
  use_readings(supervisor);
  expect(supervisor.checkpoint_grace_seconds() == 5 && supervisor.switch_on_thermal(), "options");
  expect(supervisor.run() == 7 && supervisor.cancelled_by() == 0, "run");
  supervisor.cancel();
}

void use_guard() {
  const jobwarden::GPUTemperatureGuardOptions options{.enabled = false,
                                                      .device = "cuda",
                                                      .nvml_device_index = 0,
                                                      .pause_threshold_c = 85,
                                                      .resume_threshold_c = 75,
                                                      .critical_threshold_c = 95,
                                                      .poll_interval_seconds = 2,
                                                      .log_fn = nullptr,
                                                      .while_waiting = [] {}};
  jobwarden::GPUTemperatureGuard guard(options);
  use_readings(guard);
  expect(guard.wait_until_safe("step 1").repair_action() == "none", "wait_until_safe");
  expect(!guard.last_temperature_c(), "last_temperature_c");
  const jobwarden::GPUTempCheckResult result{.temp_c = 70,
                                             .paused = true,
                                             .pause_duration_s = 3,
                                             .checks_during_pause = 2,
                                             .critical_seen = true};
  expect(result.repair_action().starts_with("thermal_pause_critical_3"), "repair_action");
  try {
    jobwarden::read_temperature_from_nvidia_smi(999);
    expect(false, "there is no such GPU");
  } catch (const jobwarden::GPUTelemetryError& error) {
    std::cout << error.what() << '\n';
  }
}

void use_checkpointer() {
  const jobwarden::CheckpointerOptions options{.folder = "saved", .keep = 1, .every_steps = 2};
  jobwarden::Checkpointer checkpoints(
      [](const jobwarden::Checkpointer::Path& folder) { std::ofstream(folder / "state") << 1; },
      options);
  expect(!checkpoints.step_done(1) && checkpoints.step_done(2), "step_done");
  const auto saved = checkpoints.save(3);
  expect(saved && checkpoints.resolve("auto") == saved, "resolve");
  checkpoints.close();
}

}  // namespace

int main() try {
  use_supervisor();
  use_guard();
  use_checkpointer();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
