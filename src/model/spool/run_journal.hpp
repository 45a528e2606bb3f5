#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "base/os/files.hpp"
#include "base/os/mailbox.hpp"
#include "model/job/job_report.hpp"

/// A run's journal lies beside its spool until the job is stored. It has what a report needs beside
/// the readings, so that other commands can show a run that is still going or was killed.
namespace jobwarden {

/// The options that shape a run's figures.
struct RunOptions {
  std::optional<Duration> bucket;
  double base_power_w = 0;
  bool base_power_is_stated = false;
  Peaks peaks;
  bool cluster_stores_it = false;
  std::optional<std::string> step_id;  ///< For the store, if another step ran beside it.
  std::optional<std::string> server;   ///< All servers' runs share a folder; this names its own.
};

/// How a job ended, while its run has yet to store it.
struct RunEnding {
  Time time;
  JobState state = JobState::unknown;
  std::optional<int> exit_code;
};

/// The run's end of it. No call waits for the file system, and a failure costs only the journal.
class RunJournal {
 public:
  RunJournal() = default;
  RunJournal(const RunJournal&) = delete;
  RunJournal& operator=(const RunJournal&) = delete;

  /// Removes the journal, unless keep() was called.
  ~RunJournal();

  void open(const Path& spool, const RunOptions& options);
  void record(const GuardHistory& guard);
  void record(const Fate& fate);
  void record(const RunEnding& ending, const std::vector<std::string>& warnings);
  /// The job could not be stored, and is left for a later command.
  void keep() { kept_ = true; }
  /// Likewise, with the report that is to be stored.
  void keep(const JobReport& report);

  struct State {
    GuardHistory guard;
    Fate fate;
    std::optional<RunEnding> ending;
    std::vector<std::string> warnings;
    std::optional<JobReport> report;
    bool closed = false;
    bool removed = false;
  };

 private:
  State state_;
  bool kept_ = false;
  std::shared_ptr<Mailbox<State>> changes_ = std::make_shared<Mailbox<State>>(1);
  std::future<void> writer_;
};

struct UnfinishedRun {
  Path spool;
  bool alive = false;
  bool is_of_later_format = false;  ///< Then it is not read, and counts as alive.
  RunOptions options;
  GuardHistory guard;  ///< Its total leaves out a pause that has not ended.
  Fate fate;
  std::optional<RunEnding> ending;
  std::vector<std::string> warnings;  ///< Known once it has ended.
};

/// Nothing if it has no journal.
std::optional<UnfinishedRun> unfinished_run(const Path& spool);

std::vector<UnfinishedRun> unfinished_runs(const Path& spool_folder);

Path journal_of(Path spool);
void remove_journal(const Path& spool);

}  // namespace jobwarden
