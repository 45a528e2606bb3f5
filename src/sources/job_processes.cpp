#include "sources/job_processes.hpp"

#include <algorithm>

#include "process/process_tree.hpp"

namespace jobwarden {
namespace {

JobProcesses::Snapshot add_up(std::uint64_t reaped_by_keeper, std::vector<ProcessInfo> processes) {
  std::uint64_t ticks = reaped_by_keeper;
  for (const auto& process : processes) ticks += process.own_cpu_ticks + process.reaped_cpu_ticks;
  return {ticks, std::move(processes)};
}

}  // namespace

/// A walk reads a file for each thread of the job, and finds nothing new unless the kernel has
/// given out an id since.
Result<JobProcesses::Snapshot> JobProcesses::take_snapshot() {
  // The first may come between the giving of an id and its process's appearance.
  constexpr int kWalksAfterABirth = 2;
  const auto newest = newest_id_file_.read();
  if (!newest || *newest != newest_id_) walks_since_a_birth_ = 0;
  newest_id_ = newest.value_or("");
  if (walks_since_a_birth_ == kWalksAfterABirth) {
    if (auto snapshot = read_known()) return *std::move(snapshot);
    walks_since_a_birth_ = 0;
  }
  auto snapshot = walk();
  if (!snapshot) return snapshot;
  ++walks_since_a_birth_;
  known_.clear();
  for (const auto& process : snapshot->processes) known_.push_back(process.id);
  std::erase_if(stat_files_, [&](const auto& file) {
    return file.first != keeper_ && std::ranges::count(known_, file.first, &ProcessId::pid) == 0;
  });
  return snapshot;
}

std::optional<ProcessInfo> JobProcesses::read(pid_t pid) {
  constexpr std::size_t kMostKept = 64;
  auto file = stat_files_.find(pid);
  if (file == stat_files_.end()) {
    if (stat_files_.size() == kMostKept) return read_process(pid);
    file = stat_files_.emplace(pid, KeptFile(fmt::format("/proc/{}/stat", pid))).first;
  }
  return parse_process_stat(file->second.read().value_or(""));
}

/// Nothing if one is gone. If all can still be read, none was reaped, by the keeper or by a parent.
std::optional<JobProcesses::Snapshot> JobProcesses::read_known() {
  std::vector<ProcessInfo> processes;
  for (const ProcessId id : known_) {
    const auto process = read(id.pid);
    if (!process || process->id != id) return std::nullopt;
    processes.push_back(*process);
  }
  return add_up(reaped_by_keeper_, std::move(processes));
}

/// A process's time moves to its parent when it is reaped. If that happens between two of our
/// reads it is missed or counted twice, so a snapshot holds only if no such total moved.
Result<JobProcesses::Snapshot> JobProcesses::walk() {
  constexpr int kAttempts = 5;
  const auto unchanged = [&](const ProcessInfo& before) {
    const auto now = read(before.id.pid);
    return now && now->reaped_cpu_ticks == before.reaped_cpu_ticks;
  };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const auto keeper = read(keeper_);
    if (!keeper) return because("the job's processes are not visible in /proc");
    auto processes = descendants(keeper_);
    if (unchanged(*keeper) && std::ranges::all_of(processes, unchanged)) {
      reaped_by_keeper_ = keeper->reaped_cpu_ticks;
      return add_up(reaped_by_keeper_, std::move(processes));
    }
  }
  return because("the job's processes change too fast to be added up");
}

}  // namespace jobwarden
