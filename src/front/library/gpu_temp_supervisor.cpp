#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <jobwarden/gpu_temp_guard.hpp>
#include <mutex>
#include <set>

#include "base/core/on_exit.hpp"
#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/mailbox.hpp"
#include "front/library/helper_program.hpp"
#include "front/library/library_options.hpp"
#include "guard/supervisor/supervisor.hpp"

namespace jobwarden {
namespace {

GuardOptions checked_options(const GPUTempSupervisorOptions& options) {
  const Duration grace =
      from_seconds(require_positive(options.checkpoint_grace_seconds, "checkpoint_grace_seconds"));
  if (options.checkpoint_dir.empty())
    throw std::invalid_argument("checkpoint_dir must not be empty");
  GuardOptions checked = jobwarden::checked_options(GPUTemperatureGuardOptions{
      options.enabled, options.device, options.nvml_device_index, options.pause_threshold_c,
      options.resume_threshold_c, options.critical_threshold_c, options.poll_interval_seconds,
      options.log_fn});
  checked.switch_on_thermal = options.switch_on_thermal;
  checked.checkpoint_dir = options.checkpoint_dir;
  checked.checkpoint_grace = grace;
  return checked;
}

/// Supervises on another thread and logs on this one, so that a slow log delays no pause.
SupervisedRun supervise_and_log(Supervision supervision, const SignalInbox& signals,
                                const LogFunction& log_fn) {
  const auto lines = std::make_shared<Mailbox<std::optional<std::string>>>(1000);
  supervision.say = [lines](const policy::Say& remark) { lines->post(remark.text); };
  auto running = in_background([&supervision, &signals, lines] {
    const OnExit end_the_log([&] { lines->post(std::nullopt); });
    return supervise(supervision, signals);
  });
  try {
    while (true) {
      wait_readable({lines->descriptor()}, std::nullopt);
      for (const auto& line : lines->take_all()) {
        if (!line) return running.get();
        log_line(log_fn, *line);
      }
    }
  } catch (...) {
    // The other thread uses this frame.
    signals.post(SIGTERM);
    if (running.valid()) running.wait();
    throw;
  }
}

}  // namespace

struct GPUTempSupervisor::State {
  GPUTempSupervisorOptions options;
  GuardOptions guard;
  std::atomic<int> pause_events = 0;
  std::atomic<Duration> paused{};
  std::atomic<int> cancelled_by = 0;
  std::mutex runs_mutex;
  std::set<const SignalInbox*> runs;
  bool cancel_next_run = false;

  Environment environment() const {
    return options.child_env ? *options.child_env : current_environment();
  }

  /// Lets cancel() reach a run for as long as the result lives.
  auto enlist(const SignalInbox& signals) {
    const std::scoped_lock lock(runs_mutex);
    runs.insert(&signals);
    if (std::exchange(cancel_next_run, false)) signals.post(SIGTERM);
    return OnExit([this, &signals] {
      const std::scoped_lock relock(runs_mutex);
      runs.erase(&signals);
    });
  }
};

GPUTempSupervisor::GPUTempSupervisor(GPUTempSupervisorOptions options)
    : state_(std::make_unique<State>()) {
  state_->guard = checked_options(options);
  state_->options = std::move(options);
  Thermometer thermometer(state_->guard, nullptr);
  state_->guard.enabled =
      finds_gpu(thermometer, state_->guard, state_->environment(), state_->options.log_fn);
}

GPUTempSupervisor::GPUTempSupervisor(GPUTempSupervisor&&) noexcept = default;
GPUTempSupervisor& GPUTempSupervisor::operator=(GPUTempSupervisor&&) noexcept = default;
GPUTempSupervisor::~GPUTempSupervisor() = default;

int GPUTempSupervisor::run() {
  State& state = *state_;
  if (state.options.child_argv.empty()) throw std::invalid_argument("child_argv must not be empty");
  // Signals and the terminal belong to the whole process, so only its main thread takes them.
  const bool on_main_thread = ::syscall(SYS_gettid) == ::getpid();  // glibc 2.28 lacks gettid().
  const Supervision supervision{.command = state.options.child_argv,
                                .environment = state.environment(),
                                .guard = state.guard,
                                .helper_program = find_helper_program(),
                                .use_terminal = on_main_thread && may_use_terminal(),
                                .progress = [&state, events_before = state.pause_events.load(),
                                             paused_before = state.paused.load()](
                                                const GuardHistory& guard, const Fate& /*fate*/) {
                                  state.pause_events = events_before + guard.total_pause_events;
                                  state.paused = paused_before + guard.total_paused;
                                }};
  SignalInbox signals;
  if (on_main_thread) signals.catch_signals(supervised_signals(state.guard));
  const auto enlisted = state.enlist(signals);

  const auto [job_state, exit_code, cause] =
      supervise_and_log(supervision, signals, state.options.log_fn).outcome;
  state.cancelled_by = job_state == JobState::cancelled ? exit_code - 128 : 0;
  if (job_state == JobState::telemetry_lost) {
    throw GPUTelemetryError(fmt::format("no valid temperature from GPU {}; the job is not running",
                                        join(state.guard.gpus, ",")));
  }
  return exit_code;
}

void GPUTempSupervisor::cancel() {
  const std::scoped_lock lock(state_->runs_mutex);
  state_->cancel_next_run = state_->runs.empty();
  for (const SignalInbox* signals : state_->runs) signals->post(SIGTERM);
}

double GPUTempSupervisor::read_temperature_c() const {
  if (!is_active()) return 0;
  return or_telemetry_error(Thermometer(state_->guard, nullptr).read()).core_c.value_or(0);
}

int GPUTempSupervisor::cancelled_by() const { return state_->cancelled_by; }
bool GPUTempSupervisor::is_active() const { return state_->guard.enabled; }
double GPUTempSupervisor::pause_threshold_c() const { return state_->options.pause_threshold_c; }
double GPUTempSupervisor::resume_threshold_c() const { return state_->options.resume_threshold_c; }
std::optional<double> GPUTempSupervisor::critical_threshold_c() const {
  return state_->options.critical_threshold_c;
}
double GPUTempSupervisor::poll_interval_seconds() const {
  return state_->options.poll_interval_seconds;
}
double GPUTempSupervisor::checkpoint_grace_seconds() const {
  return state_->options.checkpoint_grace_seconds;
}
bool GPUTempSupervisor::switch_on_thermal() const { return state_->options.switch_on_thermal; }
int GPUTempSupervisor::total_pause_events() const { return state_->pause_events; }
double GPUTempSupervisor::total_paused_seconds() const { return to_seconds(state_->paused); }

}  // namespace jobwarden
