#include "node/sources/job_processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

namespace jobwarden {
namespace {

Duration time_of_ticks(std::uint64_t ticks) {
  static const Duration tick = Duration(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK);
  return tick * static_cast<std::int64_t>(ticks);
}

/// Ticks are rounded down, which would hide seconds among a thousand processes.
std::optional<Duration> exact_cpu_time(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &time) != 0)
    return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

/// A process's time moves to its parent when it is reaped. Parents are read first, so none counts
/// twice, but one that is gone at its turn may be missed. The pass is then repeated without it.
/// That ends however fast the job starts new ones, since these wait for the next sample.
Result<JobProcesses::Snapshot> JobProcesses::take_snapshot() {
  constexpr int kMostPasses = 8;
  constexpr Duration kNegligible = std::chrono::milliseconds(10);
  look_for_new_processes();
  Duration rounding{};
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const auto keeper = read(root_.pid);
    if (!keeper) return because("the job's processes are not visible in /proc");
    Snapshot snapshot{time_of_ticks(root_.is_part ? 0 : keeper->info.reaped_cpu_ticks), {}};
    Duration perhaps_missed{};
    for (const Process& before : known_) {
      if (const auto now = read(before.info.id.pid); now && now->info.id == before.info.id) {
        snapshot.cpu_time += now->cpu_time;
        snapshot.processes.push_back(*now);
      } else {
        perhaps_missed += before.cpu_time;
        rounding += time_of_ticks(2);  // One of user time, and one of the system's.
        stat_files_.erase(before.info.id.pid);
      }
    }
    known_ = snapshot.processes;
    snapshot.rounding = rounding;
    if (perhaps_missed <= kNegligible) return snapshot;
  }
  return because("the job's processes change too fast to be added up");
}

/// A walk reads a file for each thread of the job, and finds nothing new unless the kernel has
/// given out an id since. It can miss a process while others end, so the known ones are kept.
void JobProcesses::look_for_new_processes() {
  // The first may come between the giving of an id and its process's appearance.
  constexpr int kWalksAfterABirth = 2;
  const auto newest = newest_id_file_.read();
  if (!newest || *newest != newest_id_) walks_since_a_birth_ = 0;
  newest_id_ = newest.value_or("");
  if (walks_since_a_birth_ == kWalksAfterABirth) return;
  ++walks_since_a_birth_;
  std::set<ProcessId> ids;
  for (const Process& process : known_) ids.insert(process.info.id);
  for (const ProcessInfo& found : processes_of(root_)) {
    if (!ids.contains(found.id))
      known_.push_back({found, time_of_ticks(found.own_cpu_ticks + found.reaped_cpu_ticks)});
  }
}

std::optional<JobProcesses::Process> JobProcesses::read(pid_t pid) {
  constexpr std::size_t kMostKept = 64;
  // First, so that the file then says whose clock it was.
  const auto own_time = exact_cpu_time(pid);
  auto file = stat_files_.find(pid);
  if (file == stat_files_.end() && stat_files_.size() < kMostKept)
    file = stat_files_.emplace(pid, KeptFile(fmt::format("/proc/{}/stat", pid))).first;
  const auto info = file == stat_files_.end()
                        ? read_process(pid)
                        : parse_process_stat(file->second.read().value_or(""));
  if (!info || info->reaped) return std::nullopt;
  return Process{*info, own_time.value_or(time_of_ticks(info->own_cpu_ticks)) +
                            time_of_ticks(info->reaped_cpu_ticks)};
}

}  // namespace jobwarden
