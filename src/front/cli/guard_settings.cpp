#include "front/cli/guard_settings.hpp"

#include "base/core/text.hpp"
#include "base/os/signals.hpp"
#include "guard/policy/heat.hpp"

namespace jobwarden {
namespace {

Result<OnHot> parse_on_hot(std::string_view text) {
  if (const auto mode = on_hot_name.parse(text)) return *mode;
  return because("expected auto, restart or freeze, found {}", excerpt(text));
}

Result<int> parse_checkpoint_signal(std::string_view text) {
  const auto signal = parse_signal(text);
  if (!signal) return because("expected a signal such as USR1 or TERM, found {}", excerpt(text));
  for (const int unfit :
       {SIGKILL, SIGSTOP, SIGTSTP, SIGCONT, SIGCHLD, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPIPE}) {
    if (*signal == unfit) return because("{} cannot ask for a checkpoint", signal_name(unfit));
  }
  return *signal;
}

Result<std::vector<std::string>> parse_gpus(std::string_view text) {
  std::vector<std::string> gpus;
  for (auto name : split(text, ',')) {
    name = trim(name);
    if (!parse_number<unsigned>(name) && !name.starts_with("GPU-") && !name.starts_with("MIG-")) {
      return because("expected indices or UUIDs such as 0,1 or GPU-5c1f, found {}", excerpt(name));
    }
    gpus.emplace_back(name);
  }
  return gpus;
}

}  // namespace

GuardOptions guard_options_from(const Settings& settings) {
  const GuardOptions usual;
  GuardOptions options{
      .enabled = !settings.is_on("no-guard"),
      .device = settings.parsed("device", DeviceChoice::parse).value_or(usual.device),
      .gpus = settings.parsed("gpus", parse_gpus).value_or(usual.gpus),
      .thresholds = {settings.positive("pause-threshold-c"),
                     settings.positive("resume-threshold-c"),
                     settings.positive("critical-threshold-c"),
                     settings.positive("memory-pause-threshold-c")},
      .poll_interval = settings.seconds("poll-interval-seconds").value_or(usual.poll_interval),
      .telemetry_timeout = settings.seconds("telemetry-timeout-seconds"),
      .simulation = settings.parsed("simulate-temperature", Simulation::parse),
      .on_hot = settings.parsed("on-hot", parse_on_hot).value_or(usual.on_hot),
      .switch_on_thermal = settings.is_on("switch-on-thermal"),
      .max_restarts = settings.count("max-restarts"),
      .max_cooling = settings.seconds("max-cooling-seconds"),
      .checkpoint_dir = settings.text("checkpoint-dir").value_or(usual.checkpoint_dir),
      .checkpoint_grace =
          settings.seconds("checkpoint-grace-seconds").value_or(usual.checkpoint_grace),
      .checkpoint_signal = settings.parsed("checkpoint-signal", parse_checkpoint_signal)
                               .value_or(usual.checkpoint_signal),
      .resume_args = settings.parsed("resume-args", shell_words).value_or(usual.resume_args),
      .cpu_args = settings.parsed("cpu-args", shell_words).value_or(usual.cpu_args),
      .resume = settings.boolean("resume").value_or(
          parse_number<int>(variable("SLURM_RESTART_COUNT").value_or("0")).value_or(0) > 0),
      .time_limit = settings.seconds("time-limit-seconds"),
      .save_before = settings.seconds("save-before-seconds"),
      .requeue = settings.is_on("requeue"),
      .checkpoint_every = settings.seconds("checkpoint-every-seconds"),
      .retries = settings.count("retries").value_or(0),
      .hang_timeout = settings.seconds("hang-timeout-seconds"),
      .cap_power = settings.is_on("cap-power")};
  or_throw(check_thresholds(options.thresholds));
  if (options.simulation && (!options.enabled || options.device.kind == DeviceChoice::Kind::cpu)) {
    throw Failure(
        "--simulate-temperature needs the guard, which --no-guard and --device cpu turn off");
  }
  if (options.cap_power && (!options.enabled || options.simulation))
    throw Failure(
        "--cap-power needs real temperatures, which --no-guard and --simulate-temperature take "
        "away");
  if (options.time_limit && options.save_before >= options.time_limit)
    throw Failure("--save-before-seconds must be less than --time-limit-seconds");
  return options;
}

}  // namespace jobwarden
