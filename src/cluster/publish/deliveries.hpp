#pragma once

#include <set>

#include "base/core/log.hpp"
#include "cluster/publish/published_files.hpp"
#include "cluster/scheduler/scheduled_job.hpp"
#include "storage/cluster_store/work_queue.hpp"
#include "storage/sql/database_address.hpp"

namespace jobwarden {

struct Publishing {
  std::set<std::string> metrics;
  std::optional<DatabaseAddress> accounting;  ///< Nothing for the store.
  std::optional<Path> folder;
  bool admin_comment = false;
  std::set<FileFormat> formats{FileFormat::json, FileFormat::record};
  const Catalogue* catalogue = &Catalogue::built_in();
  TimeZone zone = TimeZone::utc();
};

JobReport published_part(JobReport report, const std::set<std::string>& metrics);

/// Takes the published part of a stored job to the accounting database, its owner and Slurm. Each
/// can be repeated, and replaces what it left before.
class Deliveries {
 public:
  Deliveries(const Publishing& options, Log log) : options_(options), log_(std::move(log)) {}

  /// Leaves out an accounting database that could not be reached a moment ago.
  std::vector<Task> possible() const;

  /// In the transaction that completes the task. Returns what is left for later, if anything.
  /// Throws Failure.
  std::optional<std::string> deliver(PostgresConnection& store, const Work& work,
                                     const ScheduledJob& job);

 private:
  void to_accounting(PostgresConnection& store, const ScheduledJob& job,
                     const std::optional<JobReport>& report);
  Result<void> to_file(PostgresConnection& store, const Path& folder, const ScheduledJob& job,
                       const std::optional<JobReport>& report) const;

  const Publishing& options_;
  Log log_;
  Duration accounting_rest_{};
  Duration accounting_rests_until_{};
};

}  // namespace jobwarden
