#pragma once

#include <set>
#include <string>
#include <vector>

#include "guard/policy/guard_options.hpp"
#include "guard/relaunch/job_input.hpp"
#include "guard/relaunch/proof.hpp"
#include "guard/relaunch/read_watch.hpp"
#include "node/process/launch.hpp"

namespace jobwarden {

/// Follows each launch of the job, and works out the command line and environment of the next.
class Launcher {
 public:
  Launcher(Arguments command, Environment environment, const GuardOptions& options);

  Path sentinel() const { return facts_.checkpoints.folder() / ".supervisor_checkpoint_done"; }

  const std::string& registry_address() const { return registry_address_; }

  /// "NAME=value" that every process of this run, and of no other, inherits.
  std::string marker() const;

  /// `device` is what the job is told if it is not moved to the CPU. May read files and so block,
  /// but only while no job runs.
  LaunchPlan plan(policy::Launch launch, const std::string& device,
                  std::vector<policy::Say>& remarks);

  void note(const keeper::RequestCheckpoint& request);
  void note(const keeper::Asked& asked);
  void note(const keeper::Saved& saved);
  void note(const keeper::Surveyed& surveyed);
  void note_after_request(const keeper::Surveyed& surveyed);
  void note(const keeper::HandlerSeen& seen);
  void note(const HelperNews& news);
  void note(Inspection inspection);
  void note_exit(int code);
  void note_peers(bool reachable) { facts_.has_peers = reachable; }
  JobInput& input() { return input_; }

  /// Whether that exit is the job's answer to our arguments, and it can run without them instead.
  bool is_refusal(int exit_code);

  /// Once a launch is gone: a checkpoint that it has left in the folder without a word. Reads
  /// files.
  std::optional<FolderEntry> find_new_checkpoint();

  /// Once the run is over: whether a requeued job gave no sign that it had resumed.
  bool has_begun_anew() const;

  bool has_answered_the_signal() const { return has_answered_the_signal_; }
  bool is_on_helper() const { return facts_.is_on_helper(); }
  bool is_one_of_several_ranks() const { return facts_.is_one_of_several_ranks(); }
  /// Before a request, only a trainer that is not on a helper is inspected.
  LaunchFacts facts(bool after_request);

 private:
  bool looks_for_checkpoints() const { return options_.retries > 0 || options_.requeue; }
  void prepare_first_launch();
  void prepare_relaunch(std::vector<policy::Say>& remarks);
  Arguments resume_arguments(std::vector<policy::Say>& remarks);
  void watch_for_resume(const Arguments& argv);
  void add_variables(Environment& variables) const;

  Arguments typed_;
  Environment environment_;
  const GuardOptions& options_;
  std::string registry_address_;
  LaunchFacts facts_;
  JobInput input_;
  int attempt_ = -1;
  bool resumes_as_typed_ = false;
  bool has_checkpoint_ = false;  // Of this run.
  bool is_unproven_ = false;     // Nothing has shown that this retry takes the resume arguments.
  bool may_begin_anew_ = false;  // It is to resume, but the trainer has not been told so.
  std::optional<ReadWatch> earlier_checkpoint_;
  bool read_checkpoint_ = false;
  bool needs_arguments_ = false;  // One of several programs in its script would start from zero.
  bool may_be_refused_ = false;   // This launch has arguments of ours that it can do without.
  bool has_answered_the_signal_ = false;
  std::optional<std::string> named_checkpoint_;
  std::set<std::string> helpers_folders_;
  std::shared_ptr<FolderLock> reservation_;  // Until this job is asked again.
};

}  // namespace jobwarden
