#pragma once

#include <string>
#include <vector>

#include "guard/checkpoint_folder.hpp"
#include "guard/command_line.hpp"
#include "guard/policy_messages.hpp"
#include "process/launch.hpp"

namespace jobwarden {

/// Works out the command line and the environment of each attempt.
class Launcher {
 public:
  Launcher(Arguments command, Environment environment, const GuardOptions& options);

  Path sentinel() const { return checkpoints_.sentinel(); }

  const std::string& registry_address() const { return registry_address_; }

  /// "NAME=value" that every process of this run, and of no other, inherits.
  std::string marker() const;

  /// `device` is what the job is told if it is not moved to the CPU. May read the checkpoint
  /// folder and so block, but only while no job runs.
  LaunchPlan plan(policy::Launch launch, const std::string& device,
                  std::vector<policy::Say>& remarks);

  void note_request();
  /// The job acknowledged, or exited with success: nothing that it wrote was cut short.
  void note_answer() { unanswered_since_.reset(); }

  /// Whether a checkpoint was written since a request that has had no answer.
  bool saved_unanswered() const {
    return unanswered_since_ && checkpoints_.written_since(*unanswered_since_);
  }

 private:
  Arguments resume_arguments(std::vector<policy::Say>& remarks);

  Arguments command_;
  Environment environment_;
  const GuardOptions& options_;
  CheckpointFolder checkpoints_;
  std::string registry_address_;
  int attempt_ = 0;
  std::optional<std::filesystem::file_time_type> unanswered_since_;
};

}  // namespace jobwarden
