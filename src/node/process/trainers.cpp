#include "node/process/trainers.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <ranges>

#include "node/process/launchers.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {
namespace {

// They give the signal a meaning of their own; rsync exits on it.
constexpr auto kUtilities = std::to_array<std::string_view>(
    {"dd", "rsync", "pv", "tar", "gdb", "sshd", "fio", "make", "gmake"});

/// Bash catches every deadly signal to run an EXIT trap, and so does any Go program, such as a
/// tracker's uploader. That says nothing, unless such a program is the job itself.
bool catches_it_by_accident(const JobProcess& process, const std::vector<JobProcess>& job) {
  constexpr std::uint64_t kTelltale = signal_bit(SIGVTALRM) | signal_bit(SIGSYS);
  const bool is_the_job = &process == job.data() && !is_shell(process.executable);
  return ((process.caught & kTelltale) == kTelltale && !is_the_job) ||
         std::ranges::count(kUtilities, process.executable) > 0;
}

}  // namespace

std::vector<const JobProcess*> processes_above(const std::vector<JobProcess>& job,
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
    if ((process.caught & signal_bit(signal)) == 0 ||
        is_launcher(process.executable, process.argv) || catches_it_by_accident(process, job)) {
      continue;
    }
    if (process.info.forked_without_exec &&
        std::ranges::any_of(processes_above(job, process), is_trainer)) {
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
    for (const JobProcess* above : processes_above(job, process)) {
      (is_shell(above->executable) ? found.shells : found.programs).insert(above->info.id);
    }
  }
  return found;
}

}  // namespace jobwarden
