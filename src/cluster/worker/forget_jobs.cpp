#include "cluster/worker/forget_jobs.hpp"

#include <set>

#include "base/os/clock.hpp"
#include "cluster/scheduler/scheduled_job.hpp"
#include "cluster/scheduler/sightings.hpp"
#include "model/spool/spool_format.hpp"
#include "storage/cluster_store/forgotten_users.hpp"
#include "storage/cluster_store/work_queue.hpp"

namespace jobwarden {
namespace {

/// `rows` are of a digest and a record. Each keeps its place in the order of arrival.
void forget_notices(PostgresConnection& store, SqlRows rows, Forgetting how, const auto& is_meant) {
  Blob digest;
  for (Blob record; rows.next(digest, record);) {
    const auto notices = decode_all<JobNotice>(record.bytes);
    if (notices.empty() || !is_meant(notices.front())) continue;
    const Blob rest{encode(forgotten(notices.front(), how))};
    if (rest.bytes == record.bytes) continue;
    store.query(
        "UPDATE job_notice SET record = $2, digest = sha256($2) WHERE digest = $1"
        " AND NOT EXISTS (SELECT FROM job_notice WHERE digest = sha256($2))",
        digest, rest);
    store.query("DELETE FROM job_notice WHERE digest = $1", digest);
  }
}

/// A notice that names no user may still have the job's name.
void forget_nameless_notices(PostgresConnection& store, const ScheduledJob& job) {
  const Span near{job.span.start - kHookDelay,
                  job.has_ended() ? job.span.end + kHookDelay : Time::max()};
  forget_notices(store,
                 store.query("SELECT digest, record FROM job_notice WHERE cluster = $1"
                             " AND scheduler_id IN ($2, $3)",
                             job.cluster, job.scheduler_id, job.id),
                 Forgetting::name_only, [&](const JobNotice& notice) {
                   return !notice.user &&
                          near.contains(notice.start.value_or(notice.end.value_or(Time())));
                 });
}

void forget_attempt(PostgresConnection& store, const ScheduledJob& job, Forgetting how) {
  if (job.attempt) {
    store.query("UPDATE scheduled_job SET record = $2 WHERE scheduled_key = $1", job.key,
                Blob{encode(forgotten(job.attempt->known, how))});
  }
  // Only the workers know for certain where the accounting rows are.
  if (job.has_ended()) enqueue(store, Task::accounting, job.key);
}

std::set<std::int64_t> scheduled_keys_of(PostgresConnection& store, const std::string& name) {
  const auto stored =
      store
          .query("SELECT scheduled_key FROM job WHERE user_name = $1 AND scheduled_key IS NOT NULL",
                 name)
          .column<std::int64_t>();
  std::set keys(stored.begin(), stored.end());
  auto rows = store.query(
      "SELECT scheduled_key, record FROM scheduled_job WHERE position($1 IN record) > 0",
      Blob{name});
  std::int64_t key = 0;
  for (Blob record; rows.next(key, record);) {
    for (const JobNotice& known : decode_all<JobNotice>(record.bytes)) {
      if (known.user == name) keys.insert(key);
    }
  }
  return keys;
}

void expire_scheduled_job(PostgresConnection& store, const ScheduledJob& job, Time before) {
  forget_attempt(store, job, Forgetting::wholly);
  if (store.integer("SELECT count(*) FROM published_file WHERE scheduled_key = $1", job.key) > 0)
    enqueue(store, Task::file, job.key);
  store.query(
      "DELETE FROM job_notice WHERE cluster = $1 AND scheduler_id IN ($2, $3) AND taken_in"
      " AND NOT EXISTS (SELECT FROM scheduled_job WHERE cluster = $1 AND scheduler_id = $2"
      " AND coalesce(end_ns >= $4, true))",
      job.cluster, job.scheduler_id, job.id, before);
}

/// False if there were none.
bool expire_some_jobs(PostgresConnection& store, Time before) {
  constexpr const char* kExpired =
      "SELECT job_key FROM job WHERE end_ns < $1 AND state <> 'running' ORDER BY end_ns LIMIT 500";
  if (store.query(kExpired, before).count() == 0) return false;
  SqlTransaction transaction(store, Access::write);
  begin_forgetting(store);
  auto gone = store.query(
      fmt::format("DELETE FROM job WHERE job_key IN ({}) RETURNING scheduled_key", kExpired),
      before);
  for (const auto key : gone.column<std::optional<std::int64_t>>()) {
    if (!key) continue;
    // A correction of its end may still wait in the queue, and will bring the job back.
    if (const auto job = load_scheduled_job(store, *key); job.span.end < before)
      expire_scheduled_job(store, job, before);
  }
  transaction.commit();
  return true;
}

}  // namespace

void forget_scheduled_jobs(PostgresConnection& store, const std::string& name, Forgetting how) {
  note_forgotten_user(store, name, how);
  for (const auto key : scheduled_keys_of(store, name)) {
    const ScheduledJob job = load_scheduled_job(store, key);
    forget_nameless_notices(store, job);
    forget_attempt(store, job, how);
  }
  forget_notices(store,
                 store.query("SELECT digest, record FROM job_notice"
                             " WHERE position($1 IN record) > 0 ORDER BY position",
                             Blob{name}),
                 how, [&](const JobNotice& notice) { return notice.user == name; });
  store.query("DELETE FROM published_file WHERE user_name = $1", name);
  store.query("UPDATE work_queue SET last_error = NULL WHERE strpos(last_error, $1) > 0", name);
}

void expire_jobs(PostgresConnection& store, Duration kept) {
  // In short turns, between which hooks' notices and other workers get through.
  constexpr int kMostTurns = 40;
  const Time before = wall_now() - kept;
  for (int turn = 0; turn < kMostTurns && expire_some_jobs(store, before); ++turn) {
  }
  store.query(
      "DELETE FROM mailed_job mailed WHERE end_ns < $1 AND NOT EXISTS (SELECT FROM job"
      " WHERE job_id = mailed.job_id AND cluster = mailed.cluster AND user_name = "
      "mailed.user_name)",
      before);
}

void drop_placeholders(PostgresConnection& store) {
  constexpr const char* kUnneeded =
      "SELECT scheduled_key FROM scheduled_job gone"
      " WHERE end_ns < (SELECT CAST(extract(epoch FROM gone_before) * 1e9 AS BIGINT)"
      "  FROM sample_expiry)"
      " AND NOT EXISTS (SELECT FROM job WHERE scheduled_key = gone.scheduled_key)"
      " AND NOT EXISTS (SELECT FROM work_queue WHERE scheduled_key = gone.scheduled_key)"
      " AND NOT EXISTS (SELECT FROM published_file WHERE scheduled_key = gone.scheduled_key)";
  constexpr const char* kHasNeighbour =
      "SELECT FROM job_allocation own JOIN job_allocation other USING (node)"
      " JOIN job ON job.scheduled_key = other.scheduled_key"
      " WHERE own.scheduled_key = unneeded.scheduled_key AND other.end_ns > own.start_ns"
      " AND other.start_ns < own.end_ns";
  // OFFSET 0 keeps the costly test to the few rows that pass the others.
  const auto keys =
      store
          .query(fmt::format("SELECT * FROM ({} OFFSET 0) AS unneeded WHERE NOT EXISTS"
                             " ({} OFFSET 0) LIMIT 20000",
                             kUnneeded, kHasNeighbour))
          .column<std::int64_t>();
  if (keys.empty()) return;
  SqlTransaction transaction(store, Access::write);
  begin_forgetting(store);
  store.query(fmt::format("DELETE FROM scheduled_job WHERE scheduled_key IN ({}"
                          " AND scheduled_key = ANY ($1))",
                          kUnneeded),
              keys);
  transaction.commit();
}

}  // namespace jobwarden
