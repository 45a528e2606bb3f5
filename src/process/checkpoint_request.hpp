#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "process/keeper_protocol.hpp"
#include "process/sentinel_watch.hpp"
#include "process/trainer_registry.hpp"
#include "process/trainers.hpp"

namespace jobwarden {

/// One request to this process's descendants to save their work, from the signal to its answer.
class CheckpointRequest {
 public:
  enum class Progress : std::uint8_t {
    preparing,
    no_room,
    no_handler,
    waiting,
    acknowledged,
    trainers_ended
  };

  CheckpointRequest(const keeper::Setup& setup, TrainerRegistry& registry, bool only_with_room);

  /// Asks the trainers that have become ready, and looks for the answer. Never blocks for long.
  Progress advance();

  /// Asks nobody else. A late answer is still noticed.
  void stop_asking() { asking_ = false; }

  /// Gives a sentinel made just before the job's exit the moment it needs to be noticed.
  void await_last_word();

  /// Whether all that were asked, and the programs above them, have ended.
  bool all_ended() const;

  /// Whether those of them that can still be seen exited with success.
  bool ended_well() const;

  int descriptor() const { return watch_.descriptor(); }
  bool is_asking() const { return asking_; }
  bool was_sent() const { return !asked_.empty(); }
  std::optional<std::string> take_problem() { return watch_.take_problem(); }

  /// The shells that were stopped so that they cannot go on to their next command.
  const std::set<ProcessId>& held_shells() const { return held_shells_; }
  void forget_shells() { held_shells_.clear(); }

 private:
  void ask_new_trainers();
  std::set<ProcessId> unregistered_trainers(const std::vector<JobProcess>& job);

  SentinelWatch watch_;
  int signal_;
  TrainerRegistry& registry_;
  bool only_with_room_;
  bool through_registry_ = false;
  bool asking_ = true;
  std::set<ProcessId> asked_;
  std::set<ProcessId> awaited_;  // A helper's exit is not the job's, while its parent works on.
  std::set<ProcessId> held_shells_;
  std::set<ProcessId> present_when_asked_;
};

}  // namespace jobwarden
