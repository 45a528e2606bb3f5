#include "storage/cluster_store/requests.hpp"

#include <thread>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "storage/cluster_store/sample_rows.hpp"
#include "storage/store/job_query.hpp"

namespace jobwarden {

namespace {

/// Without `id`, of every job that passes.
Recomputing queue_again(PostgresConnection& store, const std::optional<std::string>& id,
                        JobFilter filter) {
  JobQuery query;
  // A share without sessions is of a node from Prometheus, whose retention only a worker can tell.
  std::string sql = fmt::format(
      "WITH chosen AS (SELECT scheduled_key, end_ns, start_ns >= {} OR EXISTS (SELECT FROM "
      "job_share"
      " WHERE scheduled_key = scheduled_job.scheduled_key AND sessions = '{{}}') AS is_kept FROM "
      "scheduled_job WHERE record IS NOT NULL",
      query.parameter(samples_gone_before(store)));
  if (id) sql += " AND job_id = " + query.parameter(id);
  if (filter.cluster)
    sql += " AND cluster = " + query.parameter(std::exchange(filter.cluster, std::nullopt));
  // By its id alone, a job can be asked for that no worker has stored yet.
  if (chooses_jobs(filter))
    sql += fmt::format(" AND scheduled_key IN (SELECT scheduled_key FROM job {})",
                       query.where(filter));
  sql +=
      "), queued AS (INSERT INTO work_queue (task, scheduled_key, job_ended)"
      " SELECT 'aggregate', scheduled_key, to_timestamp(end_ns / 1e9) FROM chosen WHERE is_kept)"
      " SELECT count(*) FILTER (WHERE is_kept), count(*) FILTER (WHERE NOT is_kept) FROM chosen";
  Recomputing counts;
  store.run(sql, query.parameters).next(counts.queued, counts.expired);
  return counts;
}

}  // namespace

bool chooses_jobs(const JobFilter& filter) { return !JobQuery().tests(filter).empty(); }

Recomputing request_recompute(PostgresConnection& store, const std::vector<std::string>& ids,
                              const JobFilter& filter) {
  if (ids.empty()) return queue_again(store, std::nullopt, filter);
  Recomputing all;
  for (const std::string& id : ids) {
    const auto [queued, expired] = queue_again(store, id, filter);
    if (queued + expired == 0) throw Failure("no scheduler has reported a job {}", excerpt(id));
    if (queued == 0)
      throw Failure("the samples of job {} have expired; its figures stay as they are",
                    excerpt(id));
    all = {all.queued + queued, all.expired + expired};
  }
  return all;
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

std::int64_t scheduled_key_of(SqlConnection& store, const Job& job) {
  return store.integer(
      "SELECT scheduled_key FROM job WHERE cluster = $1 AND job_id = $2"
      " AND start_ns = $3 AND scheduled_key IS NOT NULL",
      job.cluster, job.id, job.span.start);
}

std::int64_t ask_for_refresh(SqlConnection& store, const Job& job) {
  const auto key = scheduled_key_of(store, job);
  if (key != 0) store.query("SELECT refresh_running_job($1)", key);
  return key;
}

bool refresh_running_job(PostgresConnection& store, const Job& job, Duration patience) {
  const auto key = ask_for_refresh(store, job);
  if (key == 0) return true;
  for (const Duration deadline = monotonic_now() + patience; monotonic_now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (store.integer("SELECT count(*) FROM job WHERE scheduled_key = $1 AND end_ns = $2", key,
                      job.span.end) == 0)
      return true;
  }
  return false;
}

}  // namespace jobwarden
