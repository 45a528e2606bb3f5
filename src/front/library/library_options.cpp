#include "front/library/library_options.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "guard/policy/heat.hpp"

namespace jobwarden {

double require_positive(double value, std::string_view name) {
  if (value >= 1e-9 && value <= kLongestSeconds) return value;
  throw std::invalid_argument(
      fmt::format("{} must be a finite number above 0, not {}", name, value));
}

GuardOptions checked_options(const GPUTemperatureGuardOptions& options) {
  // As PyTorch and Lightning let it be written.
  std::string name = lower_case(options.device);
  if (name == "gpu") name = "cuda";
  if (parse_number<unsigned>(name)) name.insert(0, "cuda:");
  // Other devices, such as "mps", have nothing to guard; a mistyped CUDA one must not pass for
  // them.
  const auto device = DeviceChoice::parse(name);
  if (!device && name.starts_with("cuda"))
    throw std::invalid_argument("device: " + device.error().message);
  if (!device && options.enabled) {
    log_line(options.log_fn,
             fmt::format("{} is no CUDA device: the job is not guarded", excerpt(name)));
  }
  if (options.nvml_device_index < 0)
    throw std::invalid_argument("nvml_device_index must not be negative");
  if (options.critical_threshold_c)
    require_positive(*options.critical_threshold_c, "critical_threshold_c");
  GuardOptions checked{
      .enabled = options.enabled && device && device->kind != DeviceChoice::Kind::cpu,
      .device = device.value_or(DeviceChoice{}),
      .gpus = {std::to_string(options.nvml_device_index)},
      .thresholds = {require_positive(options.pause_threshold_c, "pause_threshold_c"),
                     require_positive(options.resume_threshold_c, "resume_threshold_c"),
                     options.critical_threshold_c},
      .poll_interval =
          from_seconds(require_positive(options.poll_interval_seconds, "poll_interval_seconds")),
      .on_hot = OnHot::restart};
  if (!check_thresholds(checked.thresholds)) {
    throw std::invalid_argument("resume_threshold_c must be below pause_threshold_c");
  }
  for (const auto& warning : threshold_warnings(checked.thresholds, {Gpu{}}))
    log_line(options.log_fn, warning);
  return checked;
}

bool finds_gpu(Thermometer& thermometer, GuardOptions& options, const Environment& environment,
               const LogFunction& log_fn) {
  if (!options.enabled) return false;
  const auto gpus = thermometer.list();
  if (gpus && gpus->empty()) {
    log_line(log_fn, "no GPU found: the job is not guarded");
    return false;
  }
  const int position = options.device.index.value_or(0);
  GpuRequest request{.cuda_index = position};
  request.read_environment(environment);
  const auto candidates = select_gpus(thermometer.seen(), request).value_or(GpuSelection{}).gpus;
  // Beside AMD's cards, number 0 is only the default, and often the board's own graphics.
  if (options.gpus.front() == "0" && !candidates.empty() &&
      candidates.front().kind == GpuKind::amd) {
    options.gpus.clear();
    for (const Gpu& gpu : candidates) options.gpus.push_back(std::to_string(gpu.index));
    thermometer.watch(options.gpus);
    return true;
  }
  if (!gpus) return true;
  const auto is_watched = [&](const Gpu& gpu) {
    return std::to_string(gpu.index) == options.gpus.front();
  };
  // Index 0 may only be the default, and says nothing then. Another settles what is in doubt.
  const bool is_settled = options.gpus.front() != "0" &&
                          (!options.device.index || std::ranges::any_of(candidates, is_watched));
  for (const Gpu& gpu : candidates) {
    if (!is_settled && !is_watched(gpu)) options.gpus.push_back(std::to_string(gpu.index));
  }
  if (options.gpus.size() > 1) {
    log_line(log_fn, fmt::format("device cuda:{} and nvml_device_index={} may name different "
                                 "cards, so GPU {} are all watched",
                                 position, options.gpus.front(), join(options.gpus, ",")));
    thermometer.watch(options.gpus);
  }
  return true;
}

void log_line(const LogFunction& log_fn, const std::string& text) {
  try {
    if (log_fn) {
      log_fn(text);
    } else {
      std::ignore = write_all(STDERR_FILENO, fmt::format("jobwarden: {}\n", text));
    }
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace jobwarden
