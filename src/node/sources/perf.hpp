#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/samples/round.hpp"
#include "node/sources/perf_group.hpp"
#include "node/sources/topology.hpp"

namespace jobwarden {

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
  /// A group's members for each unit: one unit, or one for each kind of core.
  using Plan = std::map<std::string, std::vector<Member>>;

  /// What an event of a group adds to.
  struct Share {
    std::string counter;
    std::string id;
    std::uint64_t weight = 1;
    std::optional<std::size_t> total;  ///< Its place in `totals_`.
  };
  struct OpenGroup {
    PerfGroup events;
    std::vector<Share> shares;
  };
  /// One group; or, for a process on a hybrid processor, those that run in turn as it moves.
  struct Meter {
    std::vector<OpenGroup> groups;
    bool is_scaled = true;  ///< Whether time not run is time not counted.
    bool outside_cores = false;
  };
  using Meters = tl::expected<std::vector<Meter>, int>;

  struct Total {
    std::string counter;
    std::string id;
    std::uint64_t value = 0;
    const char* why_missing = nullptr;
  };

  void assign_totals();
  void open_everywhere(const Plan& plan);
  Meters open_on_cpus(const Plan& plan, const std::set<int>& cpus) const;
  Meters open_on_process(const Plan& plan, bool user_only) const;
  OpenGroup group_of(const std::vector<Member>& members, PerfGroup::Place place) const;
  void note_counting_the_job(const Plan& plan, bool user_only);
  std::string id_of(const Member& member, int cpu) const;
  Absence explain(int error, bool outside_cores) const;
  const char* advance(Meter& meter);
  void add_to_totals(const OpenGroup& group, const char* why_missing);

  Path sysroot_;
  Topology topology_;
  PerfTarget target_;
  PerfOpen open_;
  std::vector<Meter> meters_;
  std::vector<Total> totals_;
  std::map<std::string, Absence> absent_;
  std::optional<std::string> note_;
};

}  // namespace jobwarden
