#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "samples/round.hpp"
#include "sources/pmu.hpp"
#include "sources/topology.hpp"

namespace jobwarden {

/// The system call: a descriptor, or minus errno.
using PerfOpen = std::function<int(perf_event_attr& attributes, pid_t pid, int cpu, int leader)>;
int perf_event_open(perf_event_attr& attributes, pid_t pid, int cpu, int leader);

struct PerfTarget {
  bool whole_cpus = true;  ///< Count on the job's CPUs, whatever runs there, if that is allowed.
  /// Otherwise count what this process launches from now on; or, for 0, the calling thread.
  std::optional<pid_t> process;
  bool every_cpu = false;       ///< The whole node's, not only those that we may run on.
  bool beside_another = false;  ///< Somebody else counts on whole CPUs, if that is allowed.
};

/// Counters read with perf_event_open. One that cannot be opened costs only itself.
class PerfCounters {
 public:
  PerfCounters(Path sysroot, Topology topology, const std::vector<CounterEvents>& counters,
               PerfTarget target, PerfOpen open = perf_event_open);

  void sample(Round& round);

 private:
  struct Member {
    std::string counter;
    std::uint64_t weight = 1;
    PmuEvent event;
  };
  struct OpenMember {
    Descriptor descriptor;
    std::string counter;
    std::string id;
    std::uint64_t weight = 1;
    std::uint64_t raw = 0;
    std::uint64_t scaled = 0;
    std::optional<std::size_t> total;  ///< The one of `totals_` that it adds to.
  };
  /// Events that the kernel counts at the same moments, on one CPU or process.
  struct Group {
    std::vector<OpenMember> members;
    std::uint64_t enabled = 0;
    std::uint64_t running = 0;
  };

  struct Total {
    std::string counter;
    std::string id;
    std::optional<std::uint64_t> value;
  };

  void assign_totals();
  void open_everywhere(const std::vector<Member>& members);
  void note_counting_the_job(const std::vector<Member>& members, bool user_only);
  tl::expected<Group, int> open_group(const std::vector<Member>& members, int cpu, bool user_only);
  std::string id_of(const Member& member, int cpu) const;
  Absence explain(int error, bool outside_cores) const;
  bool read_group(Group& group);

  Path sysroot_;
  Topology topology_;
  PerfTarget target_;
  PerfOpen open_;
  std::vector<Group> groups_;
  std::vector<Total> totals_;
  std::vector<std::uint64_t> words_;
  std::map<std::string, Absence> absent_;
  std::optional<std::string> note_;
};

}  // namespace jobwarden
