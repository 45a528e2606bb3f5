#include "cli/stored_jobs.hpp"

#include "store/store_location.hpp"

namespace jobwarden {

std::vector<JobReport> find_stored_jobs(const Settings& settings, JobFilter filter) {
  filter.cluster = settings.text_for_this_call("cluster");
  filter.since = settings.parsed("start", parse_time);
  filter.until = settings.parsed("end", parse_time);
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const auto store = location.open_existing();
  return store ? store->find(filter) : std::vector<JobReport>();
}

}  // namespace jobwarden
