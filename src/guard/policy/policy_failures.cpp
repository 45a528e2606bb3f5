// The policy's part for a job that fails or hangs, here or under another guard.

#include <csignal>

#include "guard/policy/policy.hpp"

namespace jobwarden {
namespace {

// Longer than the guards of one training take to hear from each other.
constexpr Duration kLatestWordOfPeers = std::chrono::seconds(2);
constexpr Outcome kHung{JobState::failed, 128 + SIGKILL, CauseKind::hang};

}  // namespace

policy::Deadline Policy::hung_at() const {
  const bool may_be_saving = stopper_.waited() && !stopper_.helper_present();
  if (outcome_ || failure_ || cause_ || may_be_saving || !job_.is(State::running))
    return std::nullopt;
  return hang_.deadline();
}

void Policy::check_for_hang() {
  if (!orders_.has_passed(hung_at()) || !hang_.give_up()) return;
  unsaved_.note_hang(hang_.length());
  fail(kHung);
  stopper_.kill();
}

void Policy::handle(policy::HelperPresent helper) {
  if (helper.present != stopper_.helper_present()) training_is_over_ = !helper.present;
  hang_.note_helper(helper.present);
  stopper_.on(helper);
}

void Policy::fail(const Outcome& failure) {
  if (outcome_ || (!relaunches_.has_retries_left() && !peers_.exist())) {
    outcome_ = failure;
    return;
  }
  failure_ = failure;
  if (peers_.exist()) failure_stands_at_ = orders_.now() + kLatestWordOfPeers;
}

void Policy::judge_failure() {
  const Outcome failure = std::exchange(failure_, std::nullopt).value_or(Outcome{});
  if (outcome_) return;
  if (relaunches_.retries_after(failure.exit_code, orders_)) {
    last_failure_ = failure;
    peers_.have_restart(true);
    after_job_stopped();
  } else {
    outcome_ = failure;
  }
}

void Policy::handle(policy::PeersRestart restart) {
  peers_.note_restart();
  if (outcome_) return;
  if (!restart.after_failure) {
    failure_.reset();
    if (restart.for_owner) relaunches_.excuse_next();
  } else if (!failure_ && !relaunches_.retry_at()) {
    fail({JobState::failed, 128 + SIGKILL});
  }
  failure_stands_at_.reset();
  if (job_.is_live()) {
    orders_.say("another task of the training has to restart, and this one restarts with it");
    stopper_.kill();
  }
}

void Policy::follow_peers() {
  if (const auto& theirs = peers_.ending(); theirs && !outcome_) {
    const bool they_finished = theirs->state == JobState::completed;
    const bool is_down = failure_ || !job_.is_live();
    if (is_down || (!they_finished && !training_is_over_)) {
      const bool has_own_reason = they_finished || theirs->state == JobState::failed;
      outcome_ = they_finished ? Outcome{JobState::failed, 1} : *theirs;
      if (failure_ && has_own_reason) outcome_ = failure_;
      if (!failure_ || !has_own_reason)
        orders_.say("another task of the training has ended, so this one ends too");
      stopper_.kill();
    }
  }
  if (job_.is_live() || job_.is(State::terminating) || relaunches_.none_yet()) return;
  if (outcome_) {
    peers_.leave(*outcome_);
  } else if (!failure_ && !relaunches_.repeats_as_typed()) {
    peers_.have_restart(false);
  }
}

}  // namespace jobwarden
