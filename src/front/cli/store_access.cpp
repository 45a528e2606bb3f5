#include "front/cli/store_access.hpp"

#include "app/run/unfinished_runs.hpp"
#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "cluster/publish/user_folder.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/output.hpp"
#include "storage/cluster_store/requests.hpp"

namespace jobwarden {

namespace {

StoreLocation location_from(const Settings& settings) {
  return or_throw(StoreLocation::resolve(settings.text("store")));
}

std::vector<JobReport> unsaved_runs(const Settings& settings,
                                    const std::optional<std::string>& id) {
  return recover_runs({settings.catalogue(), settings.rules(), log_line, &settings.node_types()},
                      location_from(settings), id);
}

}  // namespace

StoredJobs recover_and_open(const Settings& settings, const std::optional<std::string>& id) {
  return {location_from(settings), unsaved_runs(settings, id), log_line};
}

bool depends_on_published(const Settings& settings) {
  return settings.text("publish-dir") && !location_from(settings).database().is_postgres();
}

StoredJobs open_with_published(const Settings& settings, const PublishedChoice& choice) {
  const auto folder = settings.text("publish-dir");
  if (!folder) return recover_and_open(settings, choice.id);
  const auto published = [&] {
    return read_published(
        Path(*folder) / folder_name(settings.text_for_this_call("user").value_or(user_name()),
                                    FolderOf::records),
        choice, log_line);
  };
  const StoreLocation location = location_from(settings);
  if (!location.database().is_postgres()) {
    auto jobs = published();
    std::ranges::move(unsaved_runs(settings, choice.id), std::back_inserter(jobs));
    return {location, jobs, log_line};
  }
  try {
    return recover_and_open(settings, choice.id);
  } catch (const Failure& failure) {
    const auto jobs = published();
    if (jobs.empty()) throw;
    log_line(fmt::format("these are only your published jobs: {}", failure.what()));
    return {nullptr, jobs, log_line};
  }
}

std::vector<JobReport> find_stored_runs(const Settings& settings, const std::string& id) {
  const JobFilter scope = job_scope_from(settings);
  PublishedChoice choice{.id = id};
  if (id == "last") choice = {.newest = chooses_jobs(scope) ? std::nullopt : std::optional(1)};
  try {
    return open_with_published(settings, choice).records_of(id, scope);
  } catch (const Failure& failure) {
    if (failure.kind() != ErrorKind::not_found || !depends_on_published(settings)) throw;
    throw Failure(ErrorKind::not_found,
                  "{}. The cluster publishes a job a few minutes after its end", failure.what());
  }
}

void note_mistyped_names(const Settings& settings, const JobFilter& filter, Store& store) {
  for (const auto& text : mistyped_names(filter, settings.catalogue(), settings.rules(), store))
    print_error(notice(text));
}

void note_newest_only(std::span<const JobReport> runs, const std::string& id) {
  if (runs.size() < 2) return;
  log_line(
      fmt::format("this is the newest of {} records with the id {}; `report` lists them, and a "
                  "run's name or --end TIME picks another",
                  runs.size(), excerpt(id)));
}

}  // namespace jobwarden
