#include "sources/job_usage.hpp"

#include <unistd.h>

#include <set>

#include "core/text.hpp"
#include "os/clock.hpp"

namespace jobwarden {
namespace {

double resident_bytes(const ProcessInfo& process) {
  return static_cast<double>(process.resident_pages) * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

/// Shared pages are split among their users, so forked workers do not multiply them.
double proportional_bytes(const ProcessInfo& process) {
  const std::string field = process_field(process.id.pid, "smaps_rollup", "Pss").value_or("");
  const auto kibibytes = parse_number<double>(std::string_view(field).substr(0, field.find(' ')));
  return kibibytes ? *kibibytes * 1024 : resident_bytes(process);
}

}  // namespace

void JobUsage::sample(Round& round, bool at_an_end) {
  static const auto ticks_per_second = static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK));
  const auto snapshot = processes_.take_snapshot();
  if (snapshot) count_unreaped(snapshot->processes);
  round.add_counter("job_cpu_us", "", snapshot.map([&](const auto& taken) {
    return (taken.cpu_ticks + unreaped_ticks_) * 1'000'000 / ticks_per_second;
  }));
  if (!snapshot) {
    round.add_gauge("job_memory", "", tl::unexpected(snapshot.error()));
  } else if (at_an_end) {
    round.add_gauge("job_memory", "", because("the job was too short to measure"));
  } else {
    sample_memory(round, snapshot->processes);
  }
}

void JobUsage::count_unreaped(const std::vector<ProcessInfo>& processes) {
  auto gone = std::exchange(not_waited_for_, {});
  std::set<pid_t> careless_parents;
  for (const auto& process : processes) {
    gone.erase(process.id);
    if (process.ignores_children) careless_parents.insert(process.id.pid);
    if (careless_parents.contains(process.parent)) {
      not_waited_for_[process.id] = process.own_cpu_ticks + process.reaped_cpu_ticks;
    }
  }
  for (const auto& [process, ticks] : gone) unreaped_ticks_ += ticks;
}

void JobUsage::sample_memory(Round& round, const std::vector<ProcessInfo>& processes) {
  // The proportional size walks every page table: keep that to 2 % of one CPU.
  constexpr int kRestPerWork = 50;
  const Duration began = monotonic_now();
  if (began < memory_due_) return;
  double bytes = 0;
  for (const auto& process : processes) {
    bytes += processes.size() == 1 ? resident_bytes(process) : proportional_bytes(process);
  }
  round.add_gauge("job_memory", "", bytes);
  memory_due_ = began + (monotonic_now() - began) * kRestPerWork;
}

}  // namespace jobwarden
