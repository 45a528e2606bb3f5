#include "cli/stored_jobs.hpp"

#include "cli/output.hpp"
#include "cluster/requests.hpp"
#include "core/text.hpp"
#include "run/unfinished_runs.hpp"
#include "store/postgres_migrations.hpp"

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

std::vector<JobReport> find_stored_jobs(const Settings& settings, JobFilter filter) {
  const StoredJobs stored = open_stored_jobs(settings, std::move(filter));
  return stored.store ? stored.store->find(stored.filter) : std::vector<JobReport>();
}

}  // namespace

StoredJobs open_stored_jobs(const Settings& settings, JobFilter filter) {
  filter.cluster = settings.text_for_this_call("cluster");
  filter.since = settings.parsed("start", parse_time);
  filter.until = settings.parsed("end", parse_time);
  if (filter.since && filter.until && filter.since > filter.until)
    throw Failure("--start is after --end");
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const RunRecovery recovery{settings.catalogue(), settings.rules(),
                             [](const std::string& text) { print_error(notice(text)); }};
  auto store = open_with_unfinished_runs(recovery, location, filter.id);
  return {std::move(store), std::move(filter)};
}

JobReport find_stored_job(const Settings& settings, const std::string& id) {
  const JobFilter filter = id == "last" ? JobFilter{.limit = 1} : JobFilter{.id = id, .limit = 2};
  auto found = find_stored_jobs(settings, filter);
  if (!found.empty() && refresh(settings, found.front().job))
    found = find_stored_jobs(settings, filter);
  if (found.empty() && id == "last") throw Failure("no job is stored yet");
  if (found.empty()) throw Failure("no job {} is stored; `jobwarden jobs` lists them", excerpt(id));
  if (found.size() > 1) {
    print_error(notice(
        fmt::format("this is the newest job with the id {}; --end TIME or --cluster picks another",
                    excerpt(id))));
  }
  return std::move(found.front());
}

}  // namespace jobwarden
