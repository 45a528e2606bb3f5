#include "guard/supervisor/run_log.hpp"

#include <algorithm>

#include "model/job/faults.hpp"

namespace jobwarden {
namespace {

GuardEvent event_of(const CardFault& found, Time time) {
  return {.time = time,
          .kind = GuardEventKind::gpu_fault,
          .gpu = std::to_string(found.gpu),
          .fault = found.fault};
}

}  // namespace

void RunLog::say(const policy::Say& remark) {
  if (remark.warning && std::ranges::count(run_.warnings, remark.text) == 0)
    run_.warnings.push_back(remark.text);
  supervision_.say(remark);
}

void RunLog::warn_once(const std::string& text) {
  if (std::ranges::count(run_.warnings, text) == 0) say({text, true});
}

void RunLog::record(const policy::Record& record, Time time) {
  GuardEvent event{time, record.kind};
  if (record.kind != GuardEventKind::user_pause && record.kind != GuardEventKind::user_resume)
    run_.guard.active = true;
  const auto& reading = record.reading;
  if (reading) event.gpu = std::to_string(reading->gpu);
  if (reading && reading->temp_c) {
    event.temp_c = reading->temp_c;
    event.sensor = sensor_name(reading->sensor);
    event.threshold_c = reading->threshold_c;
  }
  run_.guard.events.push_back(std::move(event));
}

void RunLog::suspect(const CardFault& found, Time time) { suspect_ = event_of(found, time); }

std::string RunLog::record(const CardFault& found, Time time) {
  const GuardEvent event = event_of(found, time);
  const auto is_alike = [&](const GuardEvent& other) {
    return other.gpu == event.gpu && other.fault == event.fault;
  };
  const bool is_repeat = found.was_there ? std::ranges::any_of(run_.guard.events, is_alike)
                                         : std::erase_if(latest_faults_.events, is_alike) > 0;
  if (!found.was_there) latest_faults_.events.push_back(event);
  if (!is_repeat) {
    run_.guard.events.push_back(event);
    say({fault_in_words(event) + (found.was_there ? " before the job began" : "")});
  }
  return fault_in_words(event);
}

void RunLog::note_checkpoint(Time time, std::optional<std::string> path) {
  run_.fate.last_checkpoint = {time, std::move(path)};
  run_.made_progress = run_.made_progress || !starts_over_;
}

std::optional<std::string> RunLog::note(const HelperNews& news) {
  starts_over_ = news.starts_over;
  if (news.checkpoint.empty() ||
      std::exchange(helpers_checkpoint_, news.checkpoint) == news.checkpoint)
    return std::nullopt;
  return news.checkpoint;
}

void RunLog::update(const Policy& policy) {
  GuardHistory& guard = run_.guard;
  guard.total_pause_events = policy.pause_events();
  guard.total_paused = policy.paused();
  if (guard.active) {
    guard.total_saving = policy.saving();
    guard.total_restarting = policy.restarting();
  }
  guard.unacknowledged_kills = policy.unacknowledged_kills();
  run_.fate.retries = policy.retries();
  if (supervision_.progress && (guard != told_ || run_.fate != told_fate_))
    supervision_.progress(told_ = guard, told_fate_ = run_.fate);
}

std::optional<JobCause> RunLog::cause_of(std::optional<JobCause> known, JobState state, Time now) {
  if (suspect_ && with_faults(std::nullopt, state, {.events = {*suspect_}}, {Time(), now})) {
    latest_faults_.events.push_back(*suspect_);
    run_.guard.events.push_back(*suspect_);
    std::ranges::stable_sort(run_.guard.events, {}, &GuardEvent::time);
    suspect_.reset();
  }
  return with_faults(std::move(known), state, latest_faults_, {Time(), now});
}

}  // namespace jobwarden
