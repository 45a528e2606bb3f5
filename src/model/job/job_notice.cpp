#include "model/job/job_notice.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>

#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

struct GuardedRun {
  GuardHistory totals;
  std::map<std::pair<Time, GuardEventKind>, GuardEvent> events;
  Time last_heard;
};

using GuardedRuns = std::map<std::pair<std::string, std::optional<Time>>, GuardedRun>;

/// When any run was held back for its GPUs, if it were not for events of these kinds.
std::vector<Span> pauses_without(const GuardedRuns& runs,
                                 std::initializer_list<GuardEventKind> kinds) {
  std::vector<Span> pauses;
  for (const auto& [key, run] : runs) {
    GuardHistory rest;
    for (const auto& [order, event] : run.events) {
      if (std::ranges::count(kinds, event.kind) > 0) continue;
      // What the owner asked for was not lost to heat.
      if (rest.events.emplace_back(event).kind == GuardEventKind::user_pause)
        rest.events.back().kind = GuardEventKind::resume;
    }
    std::ranges::copy(pauses_of(rest, {Time(), run.last_heard}), std::back_inserter(pauses));
  }
  return join_spans(std::move(pauses));
}

/// As one guard counts: the wait for a lost sensor is time paused but no pause, and the last save
/// at a critical temperature is neither.
void count_once(const GuardedRuns& runs, GuardHistory& history) {
  using enum GuardEventKind;
  history.total_pause_events =
      static_cast<int>(pauses_without(runs, {critical, telemetry_lost}).size());
  history.total_paused = {};
  for (const Span& pause : pauses_without(runs, {critical})) history.total_paused += pause.length();
  // The events do not say when a save ended, so that time is divided as the guards' own totals are.
  double saving = 0;
  double cooling = 0;
  std::optional<double> restarting;
  double pauses = 0;
  for (const auto& [key, run] : runs) {
    saving += to_seconds(run.totals.total_saving.value_or(Duration{}));
    cooling += to_seconds(run.totals.total_paused);
    if (!run.totals.total_restarting) continue;
    restarting = restarting.value_or(0) + to_seconds(*run.totals.total_restarting);
    pauses += run.totals.total_pause_events;
  }
  if (saving > 0) {
    history.total_saving =
        from_seconds(to_seconds(history.total_paused) * saving / (saving + cooling));
    history.total_paused -= *history.total_saving;
  }
  if (restarting)
    history.total_restarting =
        capped_seconds(*restarting * history.total_pause_events / std::max(1.0, pauses));
}

}  // namespace

Result<void> check_notice(const JobNotice& notice) {
  constexpr std::size_t kLongest = 255;
  const auto is_plausible = [](Time time) { return kPlausibleTimes.contains(time); };
  if (notice.scheduler_id.empty()) return because("the job has no id");
  for (const std::string& text :
       {notice.cluster, notice.scheduler_id, notice.id, notice.node, notice.sluid,
        notice.user.value_or(""), notice.project.value_or(""),
        notice.request.partition.value_or("")}) {
    if (text.size() > kLongest) return because("an id or name has over {} bytes", kLongest);
  }
  if (auto fit = check_tags(notice.tags); !fit) return fit;
  if (!is_plausible(notice.start.value_or(Time())) ||
      !is_plausible(notice.request.submitted.value_or(Time())) ||
      !is_plausible(notice.end.value_or(Time())) ||
      !std::ranges::all_of(notice.guard.events, is_plausible, &GuardEvent::time)) {
    return because("a time is not between 1970 and 2200");
  }
  if (const double bytes = notice.request.memory_bytes.value_or(1);
      std::isnan(bytes) || bytes <= 0 || bytes >= 1e20)
    return because("the memory that it asked for is no possible size");
  if (notice.start && notice.end && *notice.end < *notice.start)
    return because("the job ends before it starts");
  return {};
}

GuardHistory join_guards(std::span<const JobNotice> runs) {
  GuardedRuns by_run;
  for (const JobNotice& notice : runs) {
    if (!notice.guard.says_anything()) continue;
    GuardedRun& run = by_run[{notice.node, notice.start}];
    const auto progress = [](const GuardHistory& guard) {
      Duration capped{};
      for (const PowerCapping& capping : guard.cappings) capped = std::max(capped, capping.time);
      return std::tuple(guard.total_pause_events, guard.total_paused, guard.unacknowledged_kills,
                        guard.total_lost(), capped);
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
  history.cappings.clear();
  std::int64_t kills = 0;
  for (const auto& [key, run] : by_run) {
    history.active = history.active || run.totals.active;
    history.simulated = history.simulated || run.totals.simulated;
    kills += run.totals.unacknowledged_kills;
    const auto node = by_run.size() > 1 ? std::optional(key.first) : std::nullopt;
    for (const auto& [order, event] : run.events) history.events.emplace_back(event).node = node;
    for (const auto& capping : run.totals.cappings)
      history.cappings.emplace_back(capping).node = node;
  }
  // Any user can send a notice, with any count.
  history.unacknowledged_kills = static_cast<int>(std::clamp<std::int64_t>(kills, 0, INT_MAX));
  std::ranges::stable_sort(history.events, {}, &GuardEvent::time);
  if (by_run.size() > 1) count_once(by_run, history);
  return history;
}

}  // namespace jobwarden
