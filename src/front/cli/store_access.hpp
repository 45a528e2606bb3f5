#pragma once

#include "app/query/stored_jobs.hpp"
#include "cluster/publish/published_files.hpp"
#include "front/cli/settings.hpp"

/// What the commands that read the store share.
namespace jobwarden {

/// First stores the runs that were killed: those with that id, or all.
StoredJobs recover_and_open(const Settings& settings, const std::optional<std::string>& id);

/// Whether the cluster's jobs reach this user only as files.
bool depends_on_published(const Settings& settings);

/// As recover_and_open(), and for somebody who has no login to the cluster's store, with their
/// published jobs.
StoredJobs open_with_published(const Settings& settings, const PublishedChoice& choice);

/// See StoredJobs::records_of().
std::vector<JobReport> find_stored_runs(const Settings& settings, const std::string& id);

/// Tells the user if only the first of several is shown.
void note_newest_only(std::span<const JobReport> runs, const std::string& id);

void note_mistyped_names(const Settings& settings, const JobFilter& filter, Store& store);

}  // namespace jobwarden
