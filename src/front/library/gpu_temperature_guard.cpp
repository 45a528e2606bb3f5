#include <atomic>
#include <jobwarden/gpu_temp_guard.hpp>
#include <mutex>
#include <thread>

#include "base/core/on_exit.hpp"
#include "front/library/library_options.hpp"
#include "guard/policy/heat.hpp"
#include "node/gpu/nvidia_smi.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

struct GPUTemperatureGuard::State {
  explicit State(GPUTemperatureGuardOptions given)
      : options(std::move(given)),
        guard(checked_options(options)),
        thermometer(guard, options.while_waiting) {
    guard.enabled = finds_gpu(thermometer, guard, current_environment(), options.log_fn);
  }

  Result<probe::GpuTemperature> read() {
    const std::scoped_lock lock(reading);
    auto temperature = thermometer.read();
    if (const auto core_c = temperature ? temperature->core_c : std::nullopt) last_c = *core_c;
    return temperature;
  }

  /// Rides out a blip of the sensors.
  GpuHeat check(GPUTempCheckResult& result) {
    const Duration give_up_at = monotonic_now() + 2s;
    auto temperature = read();
    for (; !temperature && monotonic_now() < give_up_at; temperature = read()) sleep(200ms);
    GpuHeat heat = judge(or_telemetry_error(temperature), guard.thresholds);
    result.temp_c = temperature->core_c.value_or(0);
    result.critical_seen = result.critical_seen || heat.heat == Heat::critical;
    return heat;
  }

  void sleep(Duration time) const {
    for (const Duration until = monotonic_now() + time; monotonic_now() < until;) {
      std::this_thread::sleep_for(std::min<Duration>(until - monotonic_now(), 100ms));
      if (options.while_waiting) options.while_waiting();
    }
  }

  GPUTemperatureGuardOptions options;
  GuardOptions guard;
  std::mutex reading;
  Thermometer thermometer;
  std::atomic<double> last_c = 0;  // No valid reading is 0.
  std::atomic<int> pause_events = 0;
  std::atomic<double> paused_seconds = 0;
};

GPUTemperatureGuard::GPUTemperatureGuard(GPUTemperatureGuardOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}
GPUTemperatureGuard::GPUTemperatureGuard(GPUTemperatureGuard&&) noexcept = default;
GPUTemperatureGuard& GPUTemperatureGuard::operator=(GPUTemperatureGuard&&) noexcept = default;
GPUTemperatureGuard::~GPUTemperatureGuard() = default;

GPUTempCheckResult GPUTemperatureGuard::wait_until_safe(const std::string& context) {
  GPUTempCheckResult result;
  if (!is_active()) return result;
  State& state = *state_;
  GpuHeat heat = state.check(result);
  if (heat.heat < Heat::hot) return result;

  const std::string where = context.empty() ? "" : fmt::format(" ({})", context);
  log_line(state.options.log_fn,
           fmt::format("{}: waiting until it is below {:g} °C{}", heat.text, heat.resume_c, where));
  result.paused = true;
  ++state.pause_events;
  {
    const OnExit count_the_time([&, began = monotonic_now()] {
      result.pause_duration_s = to_seconds(monotonic_now() - began);
      state.paused_seconds += result.pause_duration_s;
    });
    for (; heat.heat != Heat::cool; ++result.checks_during_pause) {
      state.sleep(state.guard.poll_interval);
      heat = state.check(result);
    }
  }
  log_line(state.options.log_fn,
           fmt::format("{}: going on after {}{}", heat.text,
                       format_duration(from_seconds(result.pause_duration_s)), where));
  return result;
}

double GPUTemperatureGuard::read_temperature_c() {
  return is_active() ? or_telemetry_error(state_->read()).core_c.value_or(0) : 0;
}

std::optional<double> GPUTemperatureGuard::last_temperature_c() const {
  const double celsius = state_->last_c;
  return celsius > 0 ? std::optional(celsius) : std::nullopt;
}

bool GPUTemperatureGuard::is_active() const { return state_->guard.enabled; }
double GPUTemperatureGuard::pause_threshold_c() const { return state_->options.pause_threshold_c; }
double GPUTemperatureGuard::resume_threshold_c() const {
  return state_->options.resume_threshold_c;
}
std::optional<double> GPUTemperatureGuard::critical_threshold_c() const {
  return state_->options.critical_threshold_c;
}
double GPUTemperatureGuard::poll_interval_seconds() const {
  return state_->options.poll_interval_seconds;
}
int GPUTemperatureGuard::total_pause_events() const { return state_->pause_events; }
double GPUTemperatureGuard::total_paused_seconds() const { return state_->paused_seconds; }

std::string GPUTempCheckResult::repair_action() const {
  if (!paused) return "none";
  return fmt::format("thermal_pause_{}{:.0f}s", critical_seen ? "critical_" : "", pause_duration_s);
}

double read_temperature_from_nvidia_smi(int nvml_device_index) {
  if (nvml_device_index < 0) throw std::invalid_argument("nvml_device_index must not be negative");
  return or_telemetry_error(nvidia_smi::read_temperature(nvml_device_index));
}

}  // namespace jobwarden
