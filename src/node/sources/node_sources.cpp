#include "node/sources/node_sources.hpp"

#include <algorithm>

#include "base/os/clock.hpp"
#include "node/sources/infiniband.hpp"
#include "node/sources/proc.hpp"
#include "node/sources/traffic.hpp"

namespace jobwarden {
namespace {

bool has_counter(const std::vector<CounterEvents>& counters, const std::string& name) {
  return std::ranges::count(counters, name, &CounterEvents::counter) > 0;
}

EventTable with_site_counters(EventTable table, const std::vector<CounterEvents>& site) {
  std::erase_if(table.counters, [&](const auto& ours) { return has_counter(site, ours.counter); });
  table.counters.insert(table.counters.end(), site.begin(), site.end());
  return table;
}

}  // namespace

NodeSources::NodeSources(const Path& sysroot, const std::vector<CounterEvents>& site_counters,
                         PerfTarget target)
    : sysroot_(sysroot),
      topology_(read_topology(sysroot)),
      table_(with_site_counters(event_table_for(topology_), site_counters)),
      target_(target),
      rapl_(sysroot, topology_.vendor) {
  reopen_counters();
}

void NodeSources::release_counters(std::string reason) {
  perf_.reset();
  why_released_ = std::move(reason);
}

void NodeSources::reopen_counters() {
  perf_.emplace(sysroot_.path(), topology_, table_.counters, target_);
}

void NodeSources::sample_counters(Round& round) {
  if (perf_) {
    perf_->sample(round);
    return;
  }
  for (const auto& events : table_.counters) round.add_absence(events.counter, {why_released_, ""});
}

void NodeSources::sample(Round& round) {
  sample_counters(round);
  for (const char* counter : {"flop_count", "l3_accesses", "l3_misses", "dram_lines"}) {
    if (has_counter(table_.counters, counter)) continue;
    round.add_absence(counter, {"no event table for this processor",
                                "give its events in the config file; see docs/hardware.md"});
  }
  rapl_.sample(round);
  sample_cpu_ticks(stat_, round);
  sample_memory(meminfo_, round);
  sample_infiniband(sysroot_, round);
  sample_lustre(sysroot_, round);
  sample_disks(sysroot_, round);
  sample_ethernet(sysroot_, round);
  for (PartSum& sum : sums_) sum.add_up(round);
}

Duration NodeSources::keep_up() {
  rapl_.keep_up(monotonic_now());
  const auto pause = rapl_.longest_pause();
  return pause ? monotonic_now() + *pause : Duration::max();
}

}  // namespace jobwarden
