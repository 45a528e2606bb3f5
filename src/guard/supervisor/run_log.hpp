#pragma once

#include "guard/supervisor/supervisor.hpp"

namespace jobwarden {

/// The record of a run as it grows: what was said, what the guard did, and how far the job got.
class RunLog {
 public:
  explicit RunLog(const Supervision& supervision) : supervision_(supervision) {}

  SupervisedRun& run() { return run_; }

  void say(const policy::Say& remark);
  void warn_once(const std::string& text);
  void record(const policy::Record& record, Time time);
  /// A program's fault on a card that may be another's. It counts only if the job fails at once.
  void suspect(const CardFault& found, Time time);
  /// A launch's faults of one kind on one card are one event. Returns it in words.
  std::string record(const CardFault& found, Time time);
  void note_launch() { latest_faults_ = {}; }
  void note_checkpoint(Time time, std::optional<std::string> path);
  /// Returns the checkpoint that it names, if that is new.
  std::optional<std::string> note(const HelperNews& news);

  /// Takes the policy's totals, and tells of the record if it has changed.
  void update(const Policy& policy);
  /// Of the present launch, if it ends in this way now.
  std::optional<JobCause> cause_of(std::optional<JobCause> known, JobState state, Time now);

 private:
  const Supervision& supervision_;
  SupervisedRun run_;
  GuardHistory told_;
  Fate told_fate_;
  std::optional<GuardEvent> suspect_;
  GuardHistory latest_faults_;  // Of this launch, each at its last time.
  bool starts_over_ = false;
  std::string helpers_checkpoint_;
};

}  // namespace jobwarden
