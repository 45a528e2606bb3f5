#pragma once

#include <memory>
#include <vector>

#include "cli/settings.hpp"
#include "store/store.hpp"

/// What the commands that read the store share. They create one only to hold a killed run.
namespace jobwarden {

struct StoredJobs {
  std::unique_ptr<Store> store;  ///< Null if there is none yet.
  JobFilter filter;              ///< With the options --cluster, --start and --end added.
};

StoredJobs open_stored_jobs(const Settings& settings, JobFilter filter);

/// The newest with that id, or of all for "last". Throws Failure if there is none.
JobReport find_stored_job(const Settings& settings, const std::string& id);

}  // namespace jobwarden
