#include "model/job/faults.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace jobwarden {

const GuardEvent* gravest_fault(const GuardHistory& guard, Span span) {
  const GuardEvent* gravest = nullptr;
  int gravity = -1;
  for (const GuardEvent& event : guard.events) {
    if (!event.fault || !span.contains(event.time) || event.fault->gravity() <= gravity) continue;
    gravity = event.fault->gravity();
    gravest = &event;
  }
  return gravest;
}

std::string card_of(const GuardEvent& event) {
  return fmt::format("{}GPU {}", event.node ? *event.node + " " : "", event.gpu.value_or("?"));
}

std::string fault_in_words(const GuardEvent& event) {
  return fmt::format("{} had {}", card_of(event), event.fault.value_or(GpuFault{}).in_words());
}

std::optional<JobCause> with_faults(std::optional<JobCause> known, JobState state,
                                    const GuardHistory& guard, Span launch) {
  // Ranks wait for a dead card for up to half an hour, but a faulty kernel ends its program at
  // once.
  constexpr Duration kLongestAgony = std::chrono::minutes(35);
  constexpr Duration kLongestExit = std::chrono::minutes(2);
  const auto is = [&](CauseKind kind) { return known && known->kind == kind; };
  if ((state != JobState::failed && state != JobState::telemetry_lost) ||
      is(CauseKind::out_of_memory) || is(CauseKind::gpu_out_of_memory))
    return known;
  const auto in_last = [&](Duration time) {
    return gravest_fault(guard, {std::max(launch.start, launch.end - time), launch.end});
  };
  const GuardEvent* event = in_last(kLongestAgony);
  if (event != nullptr && event->fault.value_or(GpuFault{}).blame() != Blame::card &&
      !is(CauseKind::hang))
    event = in_last(kLongestExit);
  if (event == nullptr) return known;
  return JobCause{CauseKind::gpu_fault, fault_in_words(*event),
                  known ? known->message : std::nullopt};
}

}  // namespace jobwarden
