#pragma once

#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// Counts and times the pauses, and keeps the user told while the job is held.
class PauseLog {
 public:
  PauseLog(Orders& orders, OnHot on_hot) : orders_(orders), on_hot_(on_hot) {}

  void note_hot(const GpuHeat& hottest, bool before_launch);
  void note_still_hot(const GpuHeat& hottest);
  void note_cool(const GpuHeat& hottest, bool before_launch);
  std::optional<Duration> peers_patience() const { return peers_patience_; }
  void note_peers(Duration patience) { peers_patience_ = patience; }

  /// To be called after every event, before update(). Saving is from the decision until it is held.
  void note_saving(bool saving);
  /// Only a relaunch for a pause is timed.
  void note_launch(bool for_pause);
  /// The relaunched job has come a step nearer to its work. The last such sign ends the restart.
  void note_sign_of_life();

  /// To be called after every event. Held is frozen or killed, and waiting to go on.
  void update(bool held, bool frozen, bool blind);
  Deadline deadline() const { return earliest({blind_notice_at_, warn_of_peers_at()}); }

  /// Whether a relaunch has once cost much, and more than the cooling before it.
  bool relaunch_is_dear() const { return relaunch_is_dear_; }
  Deadline held_since() const { return held_since_; }
  int pauses() const { return pauses_; }
  Duration total() const { return total_; }
  Duration saving() const { return saving_; }
  /// Nothing if the job was relaunched, but never gave a sign.
  std::optional<Duration> restarting() const { return restarting_; }

 private:
  Duration held_for() const { return orders_.now() - held_since_.value_or(orders_.now()); }
  Deadline warn_of_peers_at() const;

  Orders& orders_;
  OnHot on_hot_;
  int pauses_ = 0;
  Duration total_{};
  Duration saving_{};
  std::optional<Duration> restarting_ = Duration{};
  Deadline saving_since_;
  Deadline restarting_since_;
  Duration relaunched_at_{};
  Duration last_cooling_{};
  bool relaunch_is_dear_ = false;
  Deadline held_since_;
  Duration said_cooling_at_{};
  Deadline blind_notice_at_;
  std::optional<Duration> peers_patience_;
  bool frozen_ = false;
  bool warned_of_peers_ = false;
};

}  // namespace jobwarden::policy
