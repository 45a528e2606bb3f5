#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "base/core/time.hpp"
#include "base/os/descriptor.hpp"
#include "node/sources/pmu.hpp"

namespace jobwarden {

/// The system call: a descriptor, or minus errno.
using PerfOpen = std::function<int(perf_event_attr& attributes, pid_t pid, int cpu, int leader)>;
int perf_event_open(perf_event_attr& attributes, pid_t pid, int cpu, int leader);

/// Events that the kernel counts at the same moments, on one CPU or process.
class PerfGroup {
 public:
  struct Place {
    pid_t process = -1;
    int cpu = -1;
    bool user_only = false;
  };
  /// In nanoseconds.
  struct Times {
    std::uint64_t enabled = 0;
    std::uint64_t running = 0;
  };

  explicit PerfGroup(Place place) : place_(place) {}

  void add(const PmuEvent& event) { events_.push_back({event.type, event.config}); }

  /// Opens the events, perhaps anew, and the counts go on. Gives errno if it fails, and then
  /// changes nothing.
  int open(const PerfOpen& open);
  /// Closes them and opens them again; the counts begin at zero.
  int restart(const PerfOpen& open);

  /// The times since the last take(). Nothing if it is closed or has stopped for good.
  std::optional<Times> read();
  /// Adds the increases that read() found to the counts, unless one is impossible.
  bool take(long double scale);

  std::uint64_t count(std::size_t event) const { return events_[event].scaled; }
  bool is_on_a_cpu() const { return place_.cpu >= 0; }
  Duration open_for() const { return std::chrono::nanoseconds(taken_.enabled); }

 private:
  struct Event {
    std::uint32_t type = 0;
    std::array<std::uint64_t, 3> config{};
    std::uint64_t raw = 0;
    std::uint64_t scaled = 0;
  };

  Place place_;
  std::vector<Event> events_;
  std::vector<Descriptor> descriptors_;  // The leader's first.
  std::vector<std::uint64_t> words_;     // What was read last.
  Times taken_;
};

}  // namespace jobwarden
