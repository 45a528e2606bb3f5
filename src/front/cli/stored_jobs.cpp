#include "front/cli/stored_jobs.hpp"

#include "app/run/unfinished_runs.hpp"
#include "base/core/text.hpp"
#include "front/cli/output.hpp"
#include "storage/cluster_store/requests.hpp"
#include "storage/store/postgres_migrations.hpp"

namespace jobwarden {
namespace {

/// Workers bring a running job up to date only on request. False if it is not one of theirs.
bool refresh(const Settings& settings, const Job& job) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  if (job.state != JobState::running || !location.database().is_postgres()) return false;
  PostgresConnection store(location.database());
  if (!has_schema(store)) return false;
  if (!refresh_running_job(store, job, std::chrono::seconds(10)))
    print_error(notice("no worker has brought this running job up to date yet"));
  return true;
}

std::vector<JobReport> records_called(const Settings& settings, const std::string& name) {
  const StoredJobs stored =
      open_stored_jobs(settings, name == "last" ? JobFilter{.limit = 1} : JobFilter{.id = name});
  if (!stored.store) return {};
  auto found = stored.store->find(stored.filter);
  if (!stored.filter.id) return found;
  const auto add_by = [&](auto JobFilter::* label) {
    JobFilter filter = stored.filter;
    filter.*label = std::exchange(filter.id, std::nullopt);
    std::ranges::move(stored.store->find(filter), std::back_inserter(found));
  };
  add_by(&JobFilter::part_of);
  if (found.empty()) add_by(&JobFilter::run);
  std::ranges::stable_sort(found, std::greater{},
                           [](const JobReport& report) { return report.job.span.start; });
  return found;
}

}  // namespace

std::unique_ptr<Store> open_store_with_runs(const Settings& settings,
                                            const std::optional<std::string>& id) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const RunRecovery recovery{settings.catalogue(), settings.rules(),
                             [](const std::string& text) { print_error(notice(text)); }};
  return open_with_unfinished_runs(recovery, location, id);
}

StoredJobs open_stored_jobs(const Settings& settings, JobFilter filter) {
  filter.cluster = settings.text_for_this_call("cluster");
  filter.since = settings.parsed("start", parse_time);
  filter.until = settings.parsed("end", parse_time);
  if (filter.since && filter.until && filter.since > filter.until)
    throw Failure("--start is after --end");
  auto store = open_store_with_runs(settings, filter.id);
  return {std::move(store), std::move(filter)};
}

std::vector<JobReport> find_stored_runs(const Settings& settings, const std::string& id) {
  auto found = records_called(settings, id);
  if (!found.empty() && refresh(settings, found.front().job)) found = records_called(settings, id);
  if (found.empty() && id == "last") throw Failure("no job is stored yet");
  if (found.empty()) throw Failure("no job {} is stored; `jobwarden jobs` lists them", excerpt(id));
  const auto is_another_job = [newest = found.front().job](const JobReport& report) {
    return report.job.cluster != newest.cluster ||
           (report.job.user && newest.user && report.job.user != newest.user);
  };
  if (std::erase_if(found, is_another_job) > 0) {
    print_error(notice(
        fmt::format("this is the newest job with the id {}; --end TIME or --cluster picks another",
                    excerpt(id))));
  }
  return found;
}

JobReport find_stored_job(const Settings& settings, const std::string& id) {
  auto runs = find_stored_runs(settings, id);
  note_newest_only(runs, id);
  return std::move(runs.front());
}

void note_newest_only(std::span<const JobReport> runs, const std::string& id) {
  if (runs.size() < 2) return;
  print_error(notice(
      fmt::format("this is the newest of {} records with the id {}; `report` lists them, and a "
                  "run's name or --end TIME picks another",
                  runs.size(), excerpt(id))));
}

}  // namespace jobwarden
