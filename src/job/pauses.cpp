#include "job/pauses.hpp"

#include <algorithm>
#include <set>

namespace jobwarden {

std::vector<Span> pauses_of(const GuardHistory& guard, Span job) {
  std::vector<GuardEvent> events = guard.events;
  std::ranges::stable_sort(events, {}, &GuardEvent::time);
  std::vector<Span> pauses;
  std::set<decltype(GuardEvent::node)> held;
  for (const GuardEvent& event : events) {
    const Time time = std::max(job.start, std::min(event.time, job.end));
    if (event.kind == GuardEventKind::resume || event.kind == GuardEventKind::switch_to_cpu) {
      if (held.erase(event.node) > 0 && held.empty()) pauses.back().end = time;
    } else {
      if (held.empty()) pauses.push_back({time, job.end});
      held.insert(event.node);
    }
  }
  return pauses;
}

}  // namespace jobwarden
