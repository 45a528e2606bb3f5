#pragma once

#include <memory>
#include <vector>

#include "front/cli/settings.hpp"
#include "storage/store/store.hpp"

/// What the commands that read the store share. They create one only to hold a killed run.
namespace jobwarden {

struct StoredJobs {
  std::unique_ptr<Store> store;  ///< Null if there is none yet.
  JobFilter filter;              ///< With the options --cluster, --start and --end added.
};

/// With the runs of that id, or all, that are not stored yet. Null if there is nothing.
std::unique_ptr<Store> open_store_with_runs(const Settings& settings,
                                            const std::optional<std::string>& id);

StoredJobs open_stored_jobs(const Settings& settings, JobFilter filter);

/// The records of the job with that id, the newest first; or one run; or for "last" the newest of
/// all. Throws Failure if there is none.
std::vector<JobReport> find_stored_runs(const Settings& settings, const std::string& id);

/// The first of those.
JobReport find_stored_job(const Settings& settings, const std::string& id);

/// Tells the user if only the first of several is shown.
void note_newest_only(std::span<const JobReport> runs, const std::string& id);

}  // namespace jobwarden
