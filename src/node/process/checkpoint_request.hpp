#pragma once

#include <functional>
#include <optional>
#include <set>

#include "node/process/keeper_protocol.hpp"
#include "node/process/sentinel_watch.hpp"
#include "node/process/trainer_registry.hpp"
#include "node/process/trainers.hpp"

namespace jobwarden {

/// One request to this process's descendants to save their work, from the signal to its answer.
class CheckpointRequest {
 public:
  using Tell = std::function<void(const keeper::Event&)>;

  CheckpointRequest(const keeper::Setup& setup, keeper::RequestCheckpoint command,
                    TrainerRegistry& registry, Tell tell);
  CheckpointRequest(const CheckpointRequest&) = delete;
  CheckpointRequest& operator=(const CheckpointRequest&) = delete;
  ~CheckpointRequest();

  /// Asks the trainers that have become ready, unless the job is frozen, and looks for the answer.
  /// Never blocks for long.
  void advance(bool frozen);

  void skip_queue();

  /// Gives a sentinel made just before the job's exit the moment it needs to be noticed.
  void await_last_word();

  int descriptor() const { return watch_ ? watch_->descriptor() : -1; }

  /// Whether no save is to be expected any more.
  bool is_over() const { return answered_ || exited_ || (lacks_handler_ && asked_.empty()); }

  /// The shells that were stopped so that they cannot go on to their next command.
  const std::set<ProcessId>& held_shells() const { return held_shells_; }

 private:
  void ask_new_trainers();
  bool folder_is_ready();
  void hold_what_is_above(const std::vector<JobProcess>& job, const std::set<ProcessId>& trainers);
  void look_for_answer();
  void look_for_exit();

  const keeper::Setup& setup_;
  keeper::RequestCheckpoint command_;
  TrainerRegistry& registry_;
  Tell tell_;
  std::optional<SentinelWatch> watch_;
  bool asking_ = true;
  bool through_registry_ = false;
  bool lacks_handler_ = false;
  bool queued_ = false;
  bool folder_ready_ = false;
  bool answered_ = false;
  bool exited_ = false;
  std::set<ProcessId> asked_;
  std::set<ProcessId> awaited_;  // A helper's exit is not the job's, while its parent works on.
  std::set<ProcessId> held_shells_;
  std::set<ProcessId> not_ready_;  // There when the first was asked, but with no handler.
};

}  // namespace jobwarden
