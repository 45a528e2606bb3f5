#pragma once

#include <future>
#include <list>
#include <set>

#include "app/run/live_findings.hpp"
#include "app/steer/running_jobs.hpp"

namespace jobwarden {

/// Follows a user's running jobs. A run writes its status often only while it is asked to.
class Watcher {
 public:
  struct Options {
    Path spool_folder;
    std::optional<std::string> job;
    std::size_t most_tasks = 0;  ///< Of one job.
    Catalogue catalogue;
    Rules rules;
  };

  /// Waits a little for a fresh word from each job. Throws Failure if `job` is not running.
  explicit Watcher(Options options);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  /// Unless `awaits_findings`, those come in a later look.
  std::vector<WatchedJob> look(bool awaits_findings);

 private:
  struct Followed {
    RunningJob running;
    std::size_t all_tasks = 0;
    std::vector<Duration> heard_at;
    std::shared_ptr<LiveFindings> judge;
    std::future<std::optional<JobReport>> judging;
    std::vector<Finding> findings;
  };

  void follow(std::vector<RunningJob> jobs);
  void ask_all();
  void withdraw_all() const;
  bool all_have_answered();
  static void read_statuses(Followed& job);
  void update_findings(Followed& job, bool awaits) const;

  std::shared_ptr<const Options> options_;
  std::list<Followed> jobs_;
  std::set<std::string> runs_;  // Those that `job` stood for at first.
  std::string errand_;
  Duration list_due_{};
};

}  // namespace jobwarden
