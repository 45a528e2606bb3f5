#include "app/run/attach.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "app/run/run_job.hpp"
#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"

namespace jobwarden {
namespace {

ProcessId process_to_attach(pid_t pid) {
  const auto process = read_process(pid);
  if (!process || process->ended)
    throw Failure(ErrorKind::not_found, "there is no process {}", pid);
  if (const auto leader = process_field(pid, "status", "Tgid"); leader != std::to_string(pid))
    throw Failure("{} is a thread of process {}", pid, leader.value_or("?"));
  if (::kill(pid, 0) != 0) throw Failure(ErrorKind::refused, "process {} is another user's", pid);
  for (auto above = read_process(::getpid()); above; above = read_process(above->parent)) {
    if (above->id == process->id)
      throw Failure(ErrorKind::refused,
                    "process {} is above this command, which would freeze itself", pid);
  }
  if (process_strings(pid, "cmdline").empty()) throw Failure("process {} is the kernel's", pid);
  // Its own guard would take a freeze for a hang, and a thaw would undo its pause.
  const auto is_guarded = [](const std::string& entry) { return entry == "JOBWARDEN_CHILD=1"; };
  if (std::ranges::any_of(process_strings(pid, "environ"), is_guarded) ||
      executable_name(pid) == "jobwarden")
    throw Failure(ErrorKind::refused, "process {} has a guard already", pid);
  return process->id;
}

/// Two guards would thaw each other's pauses. Each holds its process, and shares those above it.
std::vector<Descriptor> claim_tree(pid_t pid) {
  std::vector<Descriptor> locks;
  for (auto process = read_process(pid); process && ::kill(process->id.pid, 0) == 0;
       process = read_process(process->parent)) {
    const std::string folder = fmt::format("/proc/{}", process->id.pid);
    const int kind = locks.empty() ? LOCK_EX : LOCK_SH;
    const Descriptor& lock = locks.emplace_back(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
    if (::flock(lock.get(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw Failure(ErrorKind::refused, "process {} has a guard already", pid);
  }
  return locks;
}

/// The kernel hangs up on a process group that has a stopped member when it loses its last parent
/// in the same session.
std::optional<pid_t> shell_that_must_stay(pid_t pid) {
  if ((ignored_signals(pid) & signal_bit(SIGHUP)) != 0) return std::nullopt;
  auto above = read_process(pid);
  while (above && ::getpgid(above->id.pid) == ::getpgid(pid)) above = read_process(above->parent);
  if (!above || ::getsid(above->id.pid) != ::getsid(pid)) return std::nullopt;
  return above->id.pid;
}

/// Nothing that could end, signal or relaunch the job, even if a config file asks for it.
GuardOptions only_freezing(const GuardOptions& given) {
  GuardOptions options{.enabled = given.enabled,
                       .device = given.device,
                       .gpus = given.gpus,
                       .thresholds = given.thresholds,
                       .poll_interval = given.poll_interval,
                       .telemetry_timeout = given.telemetry_timeout,
                       .simulation = given.simulation,
                       .on_hot = OnHot::freeze,
                       .attached = true};
  options.thresholds.critical_c.reset();
  return options;
}

}  // namespace

int attach_job(pid_t pid, RunRequest request, const RunAudience& audience) {
  request.attached = process_to_attach(pid);
  const std::vector<Descriptor> claim = claim_tree(pid);
  if (const auto shell = shell_that_must_stay(pid)) {
    audience.say(fmt::format(
        "warning: keep the job's shell (process {}) open: Linux ends a job whose shell exits while "
        "it is frozen, unless it was started with nohup or setsid",
        *shell));
  }
  request.command = process_strings(pid, "cmdline");
  request.guard = only_freezing(request.guard);
  // The job's share of the node is taken from our own CPUs.
  if (cpu_set_t cpus; ::sched_getaffinity(pid, sizeof cpus, &cpus) == 0)
    ::sched_setaffinity(0, sizeof cpus, &cpus);
  return run_job(request, audience);
}

}  // namespace jobwarden
