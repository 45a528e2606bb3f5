#include "guard/policy/pause_log.hpp"

namespace jobwarden::policy {
namespace {

constexpr Duration kCoolingNoticeEvery = std::chrono::seconds(30);
constexpr Duration kCheapRelaunch = std::chrono::seconds(10);
constexpr Duration kBlindNoticeEvery = std::chrono::minutes(5);

}  // namespace

void PauseLog::note_hot(const GpuHeat& hottest, bool before_launch) {
  ++pauses_;
  orders_.give(Record{GuardEventKind::pause, hottest});
  orders_.say("{}: {} until it is below {:g} °C", hottest.text,
              before_launch ? "waiting with the launch" : "pausing the job", hottest.resume_c);
  said_cooling_at_ = orders_.now();
}

void PauseLog::note_still_hot(const GpuHeat& hottest) {
  if (orders_.now() - said_cooling_at_ < kCoolingNoticeEvery) return;
  said_cooling_at_ = orders_.now();
  orders_.say("still cooling after {}: {}, and must be below {:g} °C", format_duration(held_for()),
              hottest.text, hottest.resume_c);
}

void PauseLog::note_cool(const GpuHeat& hottest, bool before_launch) {
  last_cooling_ = held_for();
  orders_.give(Record{GuardEventKind::resume, hottest});
  orders_.say("{}: {} the job after {}", hottest.text, before_launch ? "launching" : "resuming",
              format_duration(held_for()));
}

void PauseLog::note_saving(bool saving) {
  if (saving) {
    restarting_since_.reset();
    if (!saving_since_) saving_since_ = orders_.now();
  } else if (const auto since = std::exchange(saving_since_, std::nullopt)) {
    saving_ += orders_.now() - *since;
  }
}

void PauseLog::note_launch(bool for_pause) {
  restarting_since_.reset();
  if (!for_pause) return;
  restarting_since_ = relaunched_at_ = orders_.now();
  if (restarting_ == Duration{}) restarting_.reset();
}

void PauseLog::note_sign_of_life() {
  if (!restarting_since_) return;
  restarting_ = restarting_.value_or(Duration{}) + orders_.now() - *restarting_since_;
  restarting_since_ = orders_.now();
  const Duration cost = orders_.now() - relaunched_at_;
  if (on_hot_ != OnHot::automatic || last_cooling_ == Duration{} ||
      cost <= std::max(kCheapRelaunch, last_cooling_) || std::exchange(relaunch_is_dear_, true))
    return;
  orders_.say(
      "the relaunch took {} and the cooling only {}, so later pauses save and freeze the job",
      format_duration(cost), format_duration(last_cooling_));
}

void PauseLog::update(bool held, bool frozen, bool blind) {
  frozen_ = held && frozen;
  if (held && !held_since_) held_since_ = orders_.now();
  if (!held) {
    total_ += held_for();
    held_since_.reset();
    warned_of_peers_ = false;
  }
  if (!frozen_ || !blind) {
    blind_notice_at_.reset();
  } else if (!blind_notice_at_ || orders_.has_passed(blind_notice_at_)) {
    orders_.say(
        "the job stays frozen until the sensors return; --max-cooling-seconds sets a limit");
    blind_notice_at_ = orders_.now() + kBlindNoticeEvery;
  }
  if (orders_.has_passed(warn_of_peers_at())) {
    warned_of_peers_ = true;
    orders_.warn(
        "the job's other ranks are waiting for this frozen one, and may time out after {}; raise "
        "the timeout of their process group",
        format_duration(peers_patience_.value_or(Duration{})));
  }
}

Deadline PauseLog::warn_of_peers_at() const {
  if (!frozen_ || !held_since_ || !peers_patience_ || warned_of_peers_) return std::nullopt;
  return *held_since_ + *peers_patience_ * 4 / 5;
}

}  // namespace jobwarden::policy
