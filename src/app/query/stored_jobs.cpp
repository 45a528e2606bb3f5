#include "app/query/stored_jobs.hpp"

#include "app/query/layered_store.hpp"
#include "base/core/text.hpp"
#include "storage/cluster_store/requests.hpp"
#include "storage/store/postgres_migrations.hpp"

namespace jobwarden {

StoredJobs::StoredJobs(const StoreLocation& location, std::span<const JobReport> unsaved,
                       Remark remark)
    : database_(location.database()),
      store_(with_unsaved_jobs(location.open_existing(), unsaved)),
      remark_(std::move(remark)) {}

StoredJobs::StoredJobs(std::unique_ptr<Store> stored, std::span<const JobReport> unsaved,
                       Remark remark)
    : store_(with_unsaved_jobs(std::move(stored), unsaved)), remark_(std::move(remark)) {}

/// Workers compute the whole of a running job only on request. False if it is not one of theirs.
bool StoredJobs::refresh(const Job& job) const {
  if (job.state != JobState::running || !database_ || !database_->is_postgres()) return false;
  PostgresConnection server(*database_);
  if (!has_schema(server)) return false;
  if (!refresh_running_job(server, job, std::chrono::seconds(10)))
    remark_("no worker has brought this running job up to date yet");
  return true;
}

std::vector<JobReport> StoredJobs::records_called(const std::string& name, JobFilter scope) const {
  if (name == "last") {
    scope.limit = 1;
    return store_->find(scope);
  }
  std::vector<JobReport> found;
  const auto add_by = [&](auto JobFilter::* label) {
    JobFilter filter = scope;
    filter.*label = name;
    std::ranges::move(store_->find(filter), std::back_inserter(found));
  };
  add_by(&JobFilter::id);
  add_by(&JobFilter::part_of);
  if (found.empty()) add_by(&JobFilter::run);
  if (found.empty()) {
    // Unlike an id, a name is often that of many jobs.
    scope.limit = 2;
    add_by(&JobFilter::name);
    if (found.size() > 1) remark_(fmt::format("this is the newest job called {}", excerpt(name)));
    found.resize(std::min<std::size_t>(found.size(), 1));
  }
  std::ranges::stable_sort(found, std::greater{},
                           [](const JobReport& report) { return report.job.span.start; });
  return found;
}

std::vector<JobReport> StoredJobs::records_of(const std::string& name,
                                              const JobFilter& scope) const {
  auto found = records_called(name, scope);
  if (!found.empty() && refresh(found.front().job)) found = records_called(name, scope);
  if (found.empty() && name == "last") throw Failure(ErrorKind::not_found, "no job is stored yet");
  if (found.empty()) {
    throw Failure(ErrorKind::not_found, "no job {} is stored; `jobwarden jobs` lists them",
                  excerpt(name));
  }
  const auto is_another_job = [newest = found.front().job](const JobReport& report) {
    return report.job.cluster != newest.cluster ||
           (report.job.user && newest.user && report.job.user != newest.user);
  };
  if (std::erase_if(found, is_another_job) > 0) {
    remark_(
        fmt::format("this is the newest job with the id {}; --end TIME or --cluster picks another",
                    excerpt(name)));
  }
  return found;
}

}  // namespace jobwarden
