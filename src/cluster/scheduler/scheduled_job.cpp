#include "cluster/scheduler/scheduled_job.hpp"

#include "model/spool/spool_format.hpp"
#include "storage/store/report_rows.hpp"

namespace jobwarden {

ScheduledJob load_scheduled_job(PostgresConnection& store, std::int64_t key) {
  ScheduledJob job{key};
  std::optional<Time> end;
  std::optional<Blob> record;
  auto row = store.query(
      "SELECT cluster, scheduler_id, job_id, accounting_key, start_ns, end_ns,"
      " record FROM scheduled_job WHERE scheduled_key = $1",
      key);
  if (!row.next(job.cluster, job.scheduler_id, job.id, job.accounting_key, job.span.start, end,
                record))
    throw Failure("scheduled_job has no row {}", key);
  job.span.end = end.value_or(Time::max());
  if (!record) return job;
  auto notices = decode_all<JobNotice>(record->bytes);
  if (notices.size() != 1) throw Failure("its record in scheduled_job is damaged");
  Attempt& attempt = job.attempt.emplace(Attempt{std::move(notices.front())});
  auto grants = store.query(
      "SELECT node, cpu_count, gpus, gpus_by_position FROM job_allocation"
      " WHERE scheduled_key = $1 ORDER BY position",
      key);
  for (NodeGrant grant;
       grants.next(grant.node, grant.cpu_count, grant.gpus, grant.gpus_by_position);)
    attempt.grants.push_back(grant);
  return job;
}

std::int64_t save_attempt(PostgresConnection& store, const Attempt& attempt,
                          std::optional<std::int64_t> key) {
  const JobNotice& known = attempt.known;
  const Blob record{encode(known)};
  const bool awaits_log = known.end && known.witness != Witness::scheduler_log;
  if (key) {
    store.query(
        "UPDATE scheduled_job SET job_id = $2, start_ns = $3, end_ns = $4, record = $5,"
        " cgroups = $6, awaits_log = $7 WHERE scheduled_key = $1",
        key, known.id, known.start, known.end, record, cgroup_names(known), awaits_log);
    store.query("DELETE FROM job_allocation WHERE scheduled_key = $1", key);
  } else {
    key = store.integer(
        "INSERT INTO scheduled_job (cluster, scheduler_id, job_id, start_ns, end_ns,"
        " record, cgroups, awaits_log) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING "
        "scheduled_key",
        known.cluster, known.scheduler_id, known.id, known.start, known.end, record,
        cgroup_names(known), awaits_log);
  }
  std::vector<SqlRow> rows;
  rows.reserve(attempt.grants.size());
  for (const auto& [node, cpus, gpus, by_position] : attempt.grants)
    rows.push_back(sql_row(key, rows.size(), node, known.start, known.end.value_or(Time::max()),
                           cpus, gpus, by_position));
  store.insert("job_allocation", rows);
  return *key;
}

void withdraw_scheduled_job(PostgresConnection& store, const ScheduledJob& job) {
  store.query(
      "UPDATE scheduled_job SET record = NULL, end_ns = start_ns, awaits_log = 0 WHERE "
      "scheduled_key = $1",
      job.key);
  store.query("DELETE FROM job_allocation WHERE scheduled_key = $1", job.key);
}

std::optional<JobReport> load_scheduled_report(PostgresConnection& store, std::int64_t key) {
  // The lock keeps it whole while its parts are read. One that was replaced meanwhile has a new
  // key.
  for (int turn = 0; turn < 2; ++turn) {
    if (const auto job_key =
            store.integer("SELECT job_key FROM job WHERE scheduled_key = $1 FOR KEY SHARE", key))
      return load_report(store, job_key);
  }
  return std::nullopt;
}

}  // namespace jobwarden
