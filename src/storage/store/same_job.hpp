#pragma once

#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

/// Which of the stored records are of the same job as a new one. The caller holds the transaction.
namespace jobwarden {

struct StoredRecord {
  std::int64_t key = 0;
  std::optional<std::int64_t> scheduled_key;
  JobReport report;

  /// By a run or a worker, and so not to be made again from files.
  bool is_measured() const { return scheduled_key || report.job.run; }
  bool has_own_times() const {
    const JobState state = report.job.state;
    return is_measured() || (state != JobState::unknown && state != JobState::running);
  }
};

std::vector<StoredRecord> records_of_run(SqlConnection& database, const Job& job);

/// Its own earlier record comes first.
std::vector<StoredRecord> records_of_scheduled_job(SqlConnection& database, const Job& job,
                                                   std::int64_t scheduled_key);

/// Only for `replacing` can there be several. Refuses if it is open which is meant.
std::vector<StoredRecord> records_of_import(SqlConnection& database, const Job& job, Saving how);

}  // namespace jobwarden
