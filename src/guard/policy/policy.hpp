#pragma once

#include <optional>
#include <vector>

#include "guard/policy/hang_watch.hpp"
#include "guard/policy/owners_pause.hpp"
#include "guard/policy/pause_log.hpp"
#include "guard/policy/peers.hpp"
#include "guard/policy/relaunches.hpp"
#include "guard/policy/save_schedule.hpp"
#include "guard/policy/sensor_watch.hpp"
#include "guard/policy/stopper.hpp"
#include "guard/policy/unsaved_work.hpp"

namespace jobwarden {

/// The guard's decisions. This finds the cause for a stop, the Stopper carries it out, and
/// Relaunches says whether to go on. It does no I/O and reads no clock: `now` counts from its
/// creation.
class Policy {
 public:
  explicit Policy(GuardOptions options) : options_(std::move(options)) {}
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;

  std::vector<policy::Action> on(const policy::Event& event, Duration now);

  /// When a Tick is due.
  policy::Deadline deadline() const;

  /// Set once the run is over.
  std::optional<Outcome> outcome() const { return done_ ? outcome_ : std::nullopt; }

  /// Whether it would act on EndsAt.
  bool heeds_the_end() const { return stopper_.is_known_to_save(); }
  Standing standing() const;
  /// The one that was last retried.
  const Outcome& last_failure() const { return last_failure_; }
  bool was_stopped_by_owner() const { return stopped_by_owner_; }
  bool is_paused_by_owner() const { return cause_ == Cause::owner && stands_still(); }
  bool holds_job() const { return !job_.is(State::running); }

  Duration unsaved_work() const { return unsaved_.total(); }
  int retries() const { return relaunches_.retries(); }
  int pause_events() const { return pauses_.pauses(); }
  int unacknowledged_kills() const { return stopper_.unacknowledged_kills(); }
  Duration paused() const { return pauses_.total(); }
  Duration saving() const { return pauses_.saving(); }
  std::optional<Duration> restarting() const { return pauses_.restarting(); }

 private:
  using Cause = policy::Cause;
  using State = policy::JobControl::State;

  struct OpenErrand {
    Errand errand;
    int saves_before = 0;
    bool work_was_safe = false;
    bool has_begun = false;
  };

  void handle(const policy::Heats& heats);
  void handle(policy::Unguarded event);
  void handle(policy::Cancel cancel);
  void handle(policy::Tick /*event*/) {}
  void handle(policy::PeersWait peers) { pauses_.note_peers(peers.patience); }
  void handle(policy::SignOfLife /*event*/) {
    pauses_.note_sign_of_life();
    unsaved_.note_end_of_start();
  }
  void handle(policy::ArgumentsRefused /*event*/) { relaunches_.note_refused_arguments(); }
  void handle(keeper::Gone /*event*/) { gone_ = true; }
  void handle(policy::EndsAt end) { schedule_.note_scheduled_end(end.at); }
  void handle(policy::Checkpointed checkpoint);
  void handle(policy::Worked /*event*/) { hang_.note_work(); }
  void handle(keeper::Pulse pulse) { hang_.note(pulse); }
  void handle(policy::HelperPresent helper);
  void handle(keeper::NoHandler event);
  void handle(keeper::Saved saved);
  void handle(policy::PeersKnown /*event*/) { peers_.note_known(); }
  void handle(policy::PeerProposes /*event*/) { stopper_.judge_for_peer(); }
  void handle(policy::PeersRestart restart);
  void handle(policy::PeersReady /*event*/) { peers_.note_ready(); }
  void handle(const policy::PeerEnded& peer) { peers_.note_ended(peer.outcome); }
  void handle(const Errand& errand);
  void handle(const policy::NeedsReset& card) { relaunches_.note_broken_card(card.text); }
  void handle(const auto& news_of_the_job) { stopper_.on(news_of_the_job); }

  void on_critical(const GpuHeat& hottest);
  void on_blind();
  void on_own_exit(int code);
  void check_deadlines();
  void follow_job();

  void check_time_limit();
  void end_for_time();
  void check_for_hang();
  void fail(const Outcome& failure);
  void judge_failure();
  void follow_peers();
  void pause_for_owner(std::optional<Duration> length);
  void end_owners_pause();
  void go_on_after_owners_pause(const GpuHeat* hottest);
  bool is_forbidden(const Errand& errand) const;
  bool owners_pause_is_over() const;
  void follow_errands();
  void answer_errands();
  std::optional<ErrandAnswer> answer_to(const OpenErrand& open) const;
  std::optional<ErrandAnswer> answer_to_pause(const OpenErrand& open) const;
  std::optional<ErrandAnswer> answer_to_resume() const;
  std::optional<ErrandAnswer> answer_to_save(const OpenErrand& open) const;
  std::optional<ErrandAnswer> answer_to_stop(const OpenErrand& open) const;
  void launch_when_due();

  void stop(Cause cause);
  void after_job_stopped();
  void go_on();

  bool is_watching() const { return guarding_ && !outcome_ && cause_ < Cause::owner; }
  bool stands_still() const { return job_.is(State::absent) || stopper_.holds_job(); }
  bool is_starting() const { return relaunches_.none_yet() && !cause_; }
  bool is_held() const;
  policy::Deadline save_at() const;
  policy::Deadline time_limit_at() const;
  policy::Deadline hung_at() const;
  policy::Deadline if_ahead(policy::Deadline due) const {
    return orders_.has_passed(due) ? std::nullopt : due;
  }
  policy::Deadline guard_returns_at() const;
  policy::Deadline blind_at() const;
  policy::Deadline cooling_limit_at() const;

  GuardOptions options_;
  policy::Orders orders_;
  policy::SensorWatch sensors_{options_.effective_telemetry_timeout()};
  policy::PauseLog pauses_{orders_, options_.on_hot};
  policy::JobControl job_{orders_};
  policy::Stopper stopper_{orders_, job_, options_};
  policy::Relaunches relaunches_{options_};
  policy::SaveSchedule schedule_{options_};
  policy::HangWatch hang_{orders_, options_};
  policy::UnsavedWork unsaved_;
  policy::Peers peers_{orders_};
  policy::OwnersPause owners_pause_;

  std::optional<Cause> cause_;
  std::optional<Outcome> outcome_;  // Once the job will not be launched again.
  std::optional<Outcome> failure_;  // While it is open whether it will.
  Outcome last_failure_;
  policy::Deadline failure_stands_at_;  // Until then, a peer's stop may explain it.
  policy::Deadline may_be_cancelled_until_;
  bool training_is_over_ = false;
  bool may_launch_ = false;  // Not before the first reading.
  bool launch_is_for_heat_ = true;
  std::string heat_text_;  // What keeps the job from going on, or from being resumed.
  std::vector<OpenErrand> errands_;
  int saves_ = 0;
  bool went_with_work_saved_ = false;
  bool stopped_by_owner_ = false;
  bool guarding_ = true;
  bool gone_ = false;  // The keeper has said so, and it is yet to be acted on.
  bool done_ = false;
};

}  // namespace jobwarden
