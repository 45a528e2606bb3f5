#include "node/process/lineage.hpp"

#include <fcntl.h>

#include <charconv>
#include <csignal>
#include <ranges>

#include "base/os/files.hpp"

namespace jobwarden {
namespace {

Lineage::Process described(const JobProcess& process) {
  const pid_t pid = process.info.id.pid;
  return {pid, process.argv, process_link(pid, "exe"), process_link(pid, "cwd"),
          process.info.forked_without_exec};
}

bool may_requeue(const JobProcess& trainer, const Environment& environment) {
  constexpr std::uint64_t kBoth = signal_bit(SIGUSR1) | signal_bit(SIGTERM);
  if (!environment.contains("SLURM_NTASKS") || (trainer.caught & kBoth) != kBoth) return false;
  const auto libraries = read_file(fmt::format("/proc/{}/maps", trainer.info.id.pid));
  return libraries.value_or("").find("libtorch_python") != std::string::npos;
}

void note_open_files(pid_t pid, Lineage& lineage) {
  for (const int descriptor : numbered_entries(fmt::format("/proc/{}/fd", pid))) {
    const std::string file = process_link(pid, fmt::format("fd/{}", descriptor).c_str());
    const auto is_in = [&](const char* place) { return file.starts_with(place); };
    if (!is_in("/") || is_in("/dev/") || is_in("/proc/") || is_in("/memfd:")) continue;
    const std::string octal =
        process_field(pid, fmt::format("fdinfo/{}", descriptor).c_str(), "flags").value_or("");
    int flags = 0;
    std::from_chars(octal.data(), octal.data() + octal.size(), flags, 8);
    if ((flags & O_ACCMODE) != O_RDONLY)
      ((flags & O_APPEND) != 0 ? lineage.appending : lineage.writing).push_back(file);
  }
}

}  // namespace

Environment environment_of(pid_t pid) {
  Environment environment;
  for (const std::string& entry : process_strings(pid, "environ")) {
    const auto equals = entry.find('=');
    if (equals != std::string::npos)
      environment[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return environment;
}

std::vector<Lineage> trace_trainers(const std::vector<JobProcess>& job,
                                    const std::set<ProcessId>& trainers) {
  std::vector<Lineage> found;
  for (const JobProcess& process : job) {
    if (!trainers.contains(process.info.id)) continue;
    const auto above = processes_above(job, process);
    Lineage& lineage = found.emplace_back();
    for (const JobProcess* other : above | std::views::reverse)
      lineage.processes.push_back(described(*other));
    lineage.processes.push_back(described(process));
    lineage.environment = environment_of(process.info.id.pid);
    note_open_files(process.info.id.pid, lineage);
    lineage.may_requeue = may_requeue(process, lineage.environment);
  }
  return found;
}

}  // namespace jobwarden
