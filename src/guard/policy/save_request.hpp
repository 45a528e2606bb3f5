#pragma once

#include <algorithm>
#include <cstdint>

#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// Our request for a checkpoint. It stays open for a while after a thaw, because a trainer that
/// was frozen in the act may still answer, or exit because of it.
class SaveRequest {
 public:
  enum class State : std::uint8_t { none, pending, queued, sent, saved };

  SaveRequest(Orders& orders, Duration grace) : orders_(orders), grace_(grace) {}

  bool is(State state) const { return state_ == state; }
  bool has_reached_job() const { return state_ >= State::sent; }
  bool on_helper() const { return on_helper_; }
  /// Whether the job has ever answered the checkpoint signal.
  bool signal_works() const { return signal_works_; }

  /// Whether the job was only meant to save, and go on.
  bool is_casual() const { return casual_; }
  void set_casual(bool casual) { casual_ = casual; }
  /// Whether the job has been seen to go on after a save.
  bool job_goes_on() const { return on_helper_ || job_goes_on_; }

  /// One that is under way is kept: a second signal could interrupt the save.
  void open(keeper::RequestCheckpoint command) {
    closes_at_.reset();
    if (!is(State::none) && !is(State::saved)) return;
    orders_.give(command);
    state_ = State::pending;
  }

  void withdraw() {
    if (!is(State::none)) orders_.give(keeper::Withdraw{});
    forget();
  }

  void forget() {
    state_ = State::none;
    closes_at_.reset();
  }

  void keep_open() { closes_at_.reset(); }

  void note_queued(bool queued) { state_ = queued ? State::queued : State::pending; }

  void note_sent(bool on_helper) {
    state_ = State::sent;
    on_helper_ = on_helper;
  }

  void note_saved() {
    state_ = State::saved;
    signal_works_ = signal_works_ || !on_helper_;
    if (std::exchange(launch_has_saved_, true)) job_goes_on_ = true;
  }

  void note_gone() {
    forget();
    launch_has_saved_ = false;
  }

  /// The job is frozen, and is going to go on. Only a signal can have more consequences.
  void shelve() {
    closes_at_.reset();
    if (!has_reached_job() || on_helper_ || (casual_ && job_goes_on_ && is(State::saved)))
      withdraw();
  }

  void note_thaw() {
    shelve();
    if (is(State::none)) return;
    constexpr Duration kLatestAnswer = std::chrono::minutes(5);
    closes_at_ = orders_.now() + (is(State::saved) ? grace_ : std::max(grace_, kLatestAnswer));
  }

  Deadline deadline() const { return closes_at_; }
  void check_deadline() {
    if (!orders_.has_passed(closes_at_)) return;
    job_goes_on_ = job_goes_on_ || is(State::saved);
    withdraw();
  }

 private:
  Orders& orders_;
  Duration grace_;
  State state_ = State::none;
  bool on_helper_ = false;
  bool signal_works_ = false;
  bool casual_ = false;
  bool launch_has_saved_ = false;
  bool job_goes_on_ = false;
  Deadline closes_at_;
};

}  // namespace jobwarden::policy
