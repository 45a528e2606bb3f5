#include "node/sources/job_usage.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"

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

void JobUsage::look() {
  snapshot_ = processes_.take_snapshot();
  if (!snapshot_) return;
  count_unreaped(snapshot_->processes);
  const Duration now = snapshot_->cpu_time + unreaped_time_;
  // Rounding must not look like a reset. After a true loss, the aggregation drops the interval.
  const bool is_loss = std::exchange(last_sum_, now) - now > snapshot_->rounding;
  cpu_time_ = is_loss ? now : std::max(cpu_time_, now);
}

void JobUsage::sample(Round& round, bool at_an_end) {
  round.add_counter("job_cpu_us", "", snapshot_.map([&](const auto&) {
    return static_cast<std::uint64_t>(cpu_time_ / std::chrono::microseconds(1));
  }));
  if (!snapshot_) {
    round.add_gauge("job_memory", "", tl::unexpected(snapshot_.error()));
  } else if (at_an_end) {
    round.add_gauge("job_memory", "", because("the job was too short to measure"));
  } else {
    sample_memory(round, snapshot_->processes);
  }
}

void JobUsage::count_unreaped(const Processes& processes) {
  auto gone = std::exchange(not_waited_for_, {});
  std::set<pid_t> careless_parents;
  for (const auto& [process, cpu_time] : processes) {
    gone.erase(process.id);
    if (process.ignores_children) careless_parents.insert(process.id.pid);
    if (careless_parents.contains(process.parent)) not_waited_for_[process.id] = cpu_time;
  }
  for (const auto& [process, cpu_time] : gone) unreaped_time_ += cpu_time;
}

void JobUsage::sample_memory(Round& round, const Processes& processes) {
  // The proportional size walks every page table: keep that to 2 % of one CPU.
  constexpr int kRestPerWork = 50;
  const Duration began = monotonic_now();
  if (began < memory_due_) return;
  double bytes = 0;
  for (const auto& [process, cpu_time] : processes) {
    bytes += processes.size() == 1 ? resident_bytes(process) : proportional_bytes(process);
  }
  round.add_gauge("job_memory", "", bytes);
  memory_due_ = began + (monotonic_now() - began) * kRestPerWork;
}

}  // namespace jobwarden
