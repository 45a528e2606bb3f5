#include "storage/cluster_store/requests.hpp"

#include <thread>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "storage/cluster_store/sample_rows.hpp"
#include "storage/cluster_store/work_queue.hpp"

namespace jobwarden {

std::size_t request_recompute(PostgresConnection& store, const std::string& id,
                              const std::optional<std::string>& cluster) {
  auto attempts = store.query(
      "SELECT scheduled_key, start_ns, end_ns FROM scheduled_job WHERE job_id = $1"
      " AND coalesce(cluster = $2, true) AND record IS NOT NULL",
      id, cluster);
  if (attempts.count() == 0) throw Failure("no scheduler has reported a job {}", excerpt(id));
  const Time gone_before = samples_gone_before(store);
  std::size_t queued = 0;
  std::int64_t key = 0;
  Time start;
  for (std::optional<Time> end; attempts.next(key, start, end);) {
    if (start < gone_before) continue;
    enqueue(store, Task::aggregate, key, end);
    ++queued;
  }
  if (queued == 0)
    throw Failure("the samples of job {} have expired; its figures stay as they are", excerpt(id));
  return queued;
}

std::vector<std::string> unconfirmed_jobs(PostgresConnection& store,
                                          const std::optional<std::string>& cluster) {
  return store
      .query(
          "SELECT scheduler_id FROM scheduled_job WHERE awaits_log = 1 AND end_ns > $1"
          " AND coalesce(cluster = $2, true) AND scheduler_id ~ '^[1-9][0-9]{0,7}$'"
          " GROUP BY 1 ORDER BY random() LIMIT 1000",
          wall_now() - std::chrono::days(7), cluster)
      .column<std::string>();
}

bool refresh_running_job(PostgresConnection& store, const Job& job, Duration patience) {
  const auto key = store.integer(
      "SELECT scheduled_key FROM job WHERE cluster = $1 AND job_id = $2"
      " AND start_ns = $3 AND scheduled_key IS NOT NULL",
      job.cluster, job.id, job.span.start);
  if (key == 0) return true;
  store.query("SELECT refresh_running_job($1)", key);
  for (const Duration deadline = monotonic_now() + patience; monotonic_now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (store.integer("SELECT count(*) FROM job WHERE scheduled_key = $1 AND end_ns = $2", key,
                      job.span.end) == 0)
      return true;
  }
  return false;
}

}  // namespace jobwarden
