#include "job/job_notice.hpp"

#include <algorithm>
#include <map>

namespace jobwarden {
namespace {

struct GuardedRun {
  GuardHistory totals;
  std::map<std::pair<Time, GuardEventKind>, GuardEvent> events;
  Time last_heard;
};

std::vector<Span> pauses_of(const GuardedRun& run) {
  std::vector<Span> pauses;
  bool paused = false;
  for (const auto& [key, event] : run.events) {
    const bool goes_on =
        event.kind == GuardEventKind::resume || event.kind == GuardEventKind::switch_to_cpu;
    if (event.kind == GuardEventKind::pause && !std::exchange(paused, true))
      pauses.push_back({event.time, run.last_heard});
    if (goes_on && std::exchange(paused, false)) pauses.back().end = event.time;
  }
  return pauses;
}

void count_once(std::vector<Span> pauses, GuardHistory& history) {
  std::ranges::sort(pauses, {}, &Span::start);
  history.total_pause_events = 0;
  history.total_paused = {};
  Time counted_until = Time::min();
  for (const Span& pause : pauses) {
    if (pause.start > counted_until) ++history.total_pause_events;
    history.total_paused += pause.overlap({std::max(counted_until, pause.start), pause.end});
    counted_until = std::max(counted_until, pause.end);
  }
}

}  // namespace

Result<void> check_notice(const JobNotice& notice) {
  constexpr std::size_t kLongest = 255;
  const Time latest = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);
  const auto is_plausible = [&](Time time) { return time >= Time() && time < latest; };
  if (notice.scheduler_id.empty()) return because("the job has no id");
  for (const std::string& text : {notice.cluster, notice.scheduler_id, notice.id, notice.node,
                                  notice.user.value_or(""), notice.project.value_or("")}) {
    if (text.size() > kLongest) return because("an id or name has over {} bytes", kLongest);
  }
  if (!is_plausible(notice.start.value_or(Time())) || !is_plausible(notice.end.value_or(Time())) ||
      !std::ranges::all_of(notice.guard.events, is_plausible, &GuardEvent::time)) {
    return because("a time is not between 1970 and 2200");
  }
  if (notice.start && notice.end && *notice.end < *notice.start)
    return because("the job ends before it starts");
  return {};
}

GuardHistory join_guards(std::span<const JobNotice> runs) {
  std::map<std::pair<std::string, std::optional<Time>>, GuardedRun> by_run;
  for (const JobNotice& notice : runs) {
    if (!notice.guard.active) continue;
    GuardedRun& run = by_run[{notice.node, notice.start}];
    const auto progress = [](const GuardHistory& guard) {
      return std::tuple(guard.total_pause_events, guard.total_paused, guard.unacknowledged_kills);
    };
    if (progress(notice.guard) >= progress(run.totals)) run.totals = notice.guard;
    run.last_heard = std::max(run.last_heard, notice.end.value_or(Time()));
    for (const GuardEvent& event : notice.guard.events) {
      run.events[{event.time, event.kind}] = event;
      run.last_heard = std::max(run.last_heard, event.time);
    }
  }
  if (by_run.empty()) return {};

  GuardHistory history = by_run.begin()->second.totals;
  history.events.clear();
  history.unacknowledged_kills = 0;
  std::vector<Span> pauses;
  for (const auto& [key, run] : by_run) {
    history.simulated = history.simulated || run.totals.simulated;
    history.unacknowledged_kills += run.totals.unacknowledged_kills;
    std::ranges::copy(pauses_of(run), std::back_inserter(pauses));
    for (const auto& [order, event] : run.events) {
      history.events.push_back(event);
      history.events.back().node = by_run.size() > 1 ? std::optional(key.first) : std::nullopt;
    }
  }
  std::ranges::stable_sort(history.events, {}, &GuardEvent::time);
  if (by_run.size() > 1) count_once(std::move(pauses), history);
  return history;
}

}  // namespace jobwarden
