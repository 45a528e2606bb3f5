#include "process/trainers.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <ranges>

#include "os/files.hpp"
#include "process/process_tree.hpp"

namespace jobwarden {
namespace {

constexpr auto kShells = std::to_array<std::string_view>(
    {"sh", "bash", "dash", "ash", "zsh", "ksh", "ksh93", "mksh", "csh", "tcsh", "fish", "busybox"});

// They catch signals only to pass them on, also to processes that would die of them.
constexpr auto kLaunchers = std::to_array<std::string_view>({"mpirun",
                                                             "mpiexec",
                                                             "mpiexec.hydra",
                                                             "hydra_pmi_proxy",
                                                             "orterun",
                                                             "orted",
                                                             "prterun",
                                                             "prte",
                                                             "prted",
                                                             "srun",
                                                             "torchrun",
                                                             "torch.distributed.run",
                                                             "torch.distributed.launch",
                                                             "timeout",
                                                             "uv",
                                                             "pixi",
                                                             "sudo",
                                                             "tini",
                                                             "dumb-init",
                                                             "starter",
                                                             "starter-suid",
                                                             "jobwarden"});

bool is_launcher(const JobProcess& process) {
  const auto listed = [](const std::string& path) {
    return std::ranges::count(kLaunchers, Path(path).filename().native()) > 0;
  };
  if (listed(process.executable)) return true;
  // A launcher that is a script follows its interpreter and that one's options.
  for (std::size_t at = 0; at < process.argv.size(); ++at) {
    if (listed(process.argv[at])) return true;
    if (at > 0 && !process.argv[at].starts_with('-')) break;
  }
  return false;
}

// They give the signal a meaning of their own; rsync exits on it.
constexpr auto kUtilities =
    std::to_array<std::string_view>({"dd", "rsync", "pv", "tar", "gdb", "sshd", "fio"});

/// Bash catches every deadly signal to run an EXIT trap, and so does any Go program, such as a
/// tracker's uploader. That says nothing, unless such a program is the job itself.
bool catches_it_by_accident(const JobProcess& process, const std::vector<JobProcess>& job) {
  constexpr std::uint64_t kTelltale = signal_bit(SIGVTALRM) | signal_bit(SIGSYS);
  const bool is_the_job = &process == job.data() && !is_shell(process.executable);
  return ((process.caught & kTelltale) == kTelltale && !is_the_job) ||
         std::ranges::count(kUtilities, process.executable) > 0;
}

std::vector<const JobProcess*> ancestors(const std::vector<JobProcess>& job,
                                         const JobProcess& process) {
  std::vector<const JobProcess*> found;
  pid_t parent = process.info.parent;
  for (const JobProcess& other : job | std::views::reverse) {
    if (other.info.id.pid != parent) continue;
    found.push_back(&other);
    parent = other.info.parent;
  }
  return found;
}

}  // namespace

bool is_shell(std::string_view executable) { return std::ranges::count(kShells, executable) > 0; }

std::vector<JobProcess> survey_job(pid_t root) {
  std::vector<JobProcess> job;
  for (const ProcessInfo& info : descendants(root)) {
    if (info.ended) continue;
    const pid_t pid = info.id.pid;
    job.push_back(
        {info, executable_name(pid), process_strings(pid, "cmdline"), caught_signals(pid)});
  }
  return job;
}

std::set<ProcessId> choose_trainers(const std::vector<JobProcess>& job, int signal) {
  std::set<ProcessId> trainers;
  const auto is_trainer = [&](const JobProcess* other) {
    return trainers.contains(other->info.id);
  };
  for (const JobProcess& process : job) {
    if ((process.caught & signal_bit(signal)) == 0 || is_launcher(process) ||
        catches_it_by_accident(process, job)) {
      continue;
    }
    if (process.info.forked_without_exec &&
        std::ranges::any_of(ancestors(job, process), is_trainer)) {
      continue;
    }
    // A shell with a trap is the trainer only until one turns up below it.
    for (const auto shell : ancestors_of(job, {process.info.id}).shells) trainers.erase(shell);
    trainers.insert(process.info.id);
  }
  return trainers;
}

Ancestors ancestors_of(const std::vector<JobProcess>& job, const std::set<ProcessId>& trainers) {
  Ancestors found;
  for (const JobProcess& process : job) {
    if (!trainers.contains(process.info.id)) continue;
    for (const JobProcess* above : ancestors(job, process)) {
      (is_shell(above->executable) ? found.shells : found.programs).insert(above->info.id);
    }
  }
  return found;
}

}  // namespace jobwarden
