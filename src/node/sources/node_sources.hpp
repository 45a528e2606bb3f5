#pragma once

#include <optional>
#include <vector>

#include "base/os/kept_file.hpp"
#include "base/os/sysroot.hpp"
#include "node/sources/event_tables.hpp"
#include "node/sources/part_sum.hpp"
#include "node/sources/perf.hpp"
#include "node/sources/rapl.hpp"

namespace jobwarden {

/// Every source of a node but its GPUs. One that fails costs only its own readings.
class NodeSources {
 public:
  NodeSources(const Path& sysroot, const std::vector<CounterEvents>& site_counters,
              PerfTarget target);

  const Sysroot& sysroot() const { return sysroot_; }
  const Topology& topology() const { return topology_; }
  const EventTable& event_table() const { return table_; }

  /// `round` has its times already.
  void sample(Round& round);
  /// Only those of perf_event_open.
  void sample_counters(Round& round);

  /// Closes those, for somebody else's profiler. Samples then give this reason.
  void release_counters(std::string reason);
  /// Opens them again; they start at zero.
  void reopen_counters();

  /// Reads what could wrap between two samples. Returns when to call it again.
  Duration keep_up();

 private:
  Sysroot sysroot_;
  KeptFile stat_{sysroot_.path() / "proc/stat"};
  KeptFile meminfo_{sysroot_.path() / "proc/meminfo"};
  Topology topology_;
  EventTable table_;
  PerfTarget target_;
  std::optional<PerfCounters> perf_;
  std::string why_released_;
  Rapl rapl_;
  std::vector<PartSum> sums_{
      {"port_rcv_data", "InfiniBand port"},  {"port_xmit_data", "InfiniBand port"},
      {"lustre_read_bytes", "Lustre mount"}, {"lustre_write_bytes", "Lustre mount"},
      {"disk_read_bytes", "disk"},           {"disk_write_bytes", "disk"},
      {"eth_rcv_bytes", "Ethernet card"},    {"eth_xmit_bytes", "Ethernet card"}};
};

}  // namespace jobwarden
