#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "job/job_report.hpp"
#include "os/files.hpp"
#include "os/mailbox.hpp"

/// A run's journal lies beside its spool until the run is over. It has what a report needs beside
/// the readings, so that other commands can show a run that is still going or was killed.
namespace jobwarden {

/// The options that shape a run's figures.
struct RunOptions {
  std::optional<Duration> bucket;
  double base_power_w = 0;
  Peaks peaks;
  bool cluster_stores_it = false;
};

/// The run's end of it. No call waits for the file system, and a failure costs only the journal.
class RunJournal {
 public:
  RunJournal() = default;
  RunJournal(const RunJournal&) = delete;
  RunJournal& operator=(const RunJournal&) = delete;

  /// Removes the journal, so the job has to be stored by then.
  ~RunJournal();

  void open(const Path& spool, const RunOptions& options);
  void record(const GuardHistory& guard) { changes_->post(guard); }

 private:
  using Changes = Mailbox<std::optional<GuardHistory>>;  // Nothing ends the journal.

  std::shared_ptr<Changes> changes_ = std::make_shared<Changes>(2);
  std::future<void> writer_;
};

struct UnfinishedRun {
  Path spool;
  bool alive = false;
  RunOptions options;
  GuardHistory guard;  ///< Its total leaves out a pause that has not ended.
};

/// Nothing if it has no journal.
std::optional<UnfinishedRun> unfinished_run(const Path& spool);

std::vector<UnfinishedRun> unfinished_runs(const Path& spool_folder);

void remove_journal(const Path& spool);

}  // namespace jobwarden
