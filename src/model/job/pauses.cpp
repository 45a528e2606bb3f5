#include "model/job/pauses.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace jobwarden {
namespace {

/// Null if the job is not held.
const GuardEvent* last_hold(const GuardHistory& guard) {
  for (const GuardEvent& event : std::views::reverse(guard.events)) {
    if (!event.fault) return ends_a_pause(event) ? nullptr : &event;
  }
  return nullptr;
}

}  // namespace

bool ends_a_pause(const GuardEvent& event) {
  return event.kind == GuardEventKind::resume || event.kind == GuardEventKind::switch_to_cpu ||
         event.kind == GuardEventKind::user_resume;
}

std::vector<Span> join_spans(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::start);
  std::vector<Span> joined;
  for (const Span& span : spans) {
    if (joined.empty() || span.start > joined.back().end) joined.push_back(span);
    joined.back().end = std::max(joined.back().end, span.end);
  }
  return joined;
}

std::vector<Span> pauses_of(const GuardHistory& guard, Span job) {
  std::vector<GuardEvent> events = guard.events;
  std::ranges::stable_sort(events, {}, &GuardEvent::time);
  std::vector<Span> pauses;
  std::set<decltype(GuardEvent::node)> held;
  for (const GuardEvent& event : events) {
    if (event.fault) continue;
    const Time time = std::max(job.start, std::min(event.time, job.end));
    if (ends_a_pause(event)) {
      if (held.erase(event.node) > 0 && held.empty()) pauses.back().end = time;
    } else {
      if (held.empty()) pauses.push_back({time, job.end});
      held.insert(event.node);
    }
  }
  return pauses;
}

Duration open_pause(const GuardHistory& guard, Time now) {
  const GuardEvent* hold = last_hold(guard);
  if (hold == nullptr || hold->kind == GuardEventKind::user_pause) return {};
  return now - hold->time;
}

std::optional<Doing> held_as(const Job& job, const GuardHistory& guard) {
  const GuardEvent* hold = last_hold(guard);
  if (job.state != JobState::running || hold == nullptr) return std::nullopt;
  if (hold->kind == GuardEventKind::user_pause) return Doing::paused;
  return hold->kind == GuardEventKind::pause ? Doing::cooling : Doing::waiting;
}

std::vector<Span> pauses_by_user(GuardHistory guard, Span job) {
  std::erase_if(guard.events, [](const GuardEvent& event) {
    return event.kind != GuardEventKind::user_pause && event.kind != GuardEventKind::user_resume;
  });
  return pauses_of(guard, job);
}

Duration time_paused_by_user(const GuardHistory& guard, Span job) {
  return time_near(pauses_by_user(guard, job), {}, job);
}

std::optional<Duration> unsaved_work(const Job& job, const GuardHistory& guard) {
  if (!job.fate.last_checkpoint) return std::nullopt;
  if (const auto measured = job.fate.last_checkpoint->work_after) return measured;
  const Span since{std::min(job.fate.last_checkpoint->time, job.span.end), job.span.end};
  return since.length() - time_near(pauses_of(guard, job.span), {}, since);
}

std::vector<Span> times_not_to_judge(const GuardHistory& guard, Span job, Duration restart) {
  std::vector<Span> spans = pauses_of(guard, job);
  for (Span& span : spans) span.end += restart;
  for (const GuardEvent& event : guard.events) {
    if (event.kind == GuardEventKind::switch_to_cpu) spans.push_back({event.time, job.end});
  }
  return join_spans(std::move(spans));
}

Duration time_near(std::span<const Span> spans, Duration margin, Span job) {
  Duration total{};
  for (const Span& span : spans) {
    const Span widened{span.start - margin, std::min(span.end + margin, job.end)};
    total += widened.overlap(job);
    job.start = std::max(job.start, widened.end);
  }
  return total;
}

}  // namespace jobwarden
