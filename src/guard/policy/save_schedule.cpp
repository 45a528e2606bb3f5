#include "guard/policy/save_schedule.hpp"

namespace jobwarden::policy {

void SaveSchedule::note_launch(Duration now) {
  begin_period(now);
  note_not_ready(now);
  trial_ends_ = trial_ > Duration{} ? Deadline(now + trial_) : std::nullopt;
  trial_ = {};
}

void SaveSchedule::note_exit_after_save(Duration age) {
  // If it had finished, it does so again in less time, unasked. Or it would be relaunched for ever.
  if (!trial_ends_) trial_ = age * 5 / 4 + std::chrono::seconds(1);
}

void SaveSchedule::note_asked(Duration now) {
  asked_at_ = now;
  begin_period(now);
}

void SaveSchedule::note_not_ready(Duration now) {
  asked_at_.reset();
  not_before_ = now + std::chrono::milliseconds(500);
}

Deadline SaveSchedule::warning_at() const {
  const Deadline ends = end();
  if (!ends) return std::nullopt;
  const Duration at =
      *ends - options_.save_before.value_or(2 * std::max(options_.checkpoint_grace, slowest_save_));
  // A short run must get some work done first.
  return at > Duration::zero() ? at : *ends / 2;
}

Deadline SaveSchedule::periodic_save_at() const {
  if (!options_.checkpoint_every) return std::nullopt;
  return std::max(period_began_ + *options_.checkpoint_every, trial_ends_.value_or(Duration{}));
}

Deadline SaveSchedule::last_save_at() const {
  const Deadline at = warning_at();
  if (!at || asked_at_ >= at) return std::nullopt;
  return std::max(*at, not_before_);
}

}  // namespace jobwarden::policy
