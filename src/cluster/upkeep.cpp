#include "cluster/upkeep.hpp"

#include "agent/shipper.hpp"
#include "cluster/node_readings.hpp"
#include "cluster/scheduled_job.hpp"
#include "core/text.hpp"
#include "os/clock.hpp"

namespace jobwarden {
namespace {

/// When its cgroup was last seen; else when the next job came to one of its nodes.
Time likeliest_end(PostgresConnection& store, const ScheduledJob& job, Time latest) {
  std::optional<Time> seen;
  store
      .query(
          "SELECT max(time) FROM sample WHERE scheduler_id = $2 AND time BETWEEN $3 AND $4"
          " AND node = (SELECT node FROM job_allocation WHERE scheduled_key = $1 AND position = 0)",
          job.key, job.scheduler_id, Timestamp{job.span.start}, Timestamp{latest})
      .next(seen);
  if (!seen) {
    store
        .query(
            "SELECT min(other.start_ns) FROM job_allocation own JOIN job_allocation other"
            " USING (node) WHERE own.scheduled_key = $1 AND other.start_ns > own.start_ns",
            job.key)
        .next(seen);
  }
  return std::clamp(seen.value_or(latest), job.span.start, latest);
}

}  // namespace

void end_forgotten_jobs(PostgresConnection& store, Duration longest_job, const Log& log) {
  auto open =
      store.query("SELECT scheduled_key FROM scheduled_job WHERE end_ns IS NULL AND start_ns < $1",
                  wall_now() - longest_job);
  for (const auto key : open.column<std::int64_t>()) {
    const ScheduledJob job = load_scheduled_job(store, key);
    const JobNotice guess{.witness = Witness::guess,
                          .cluster = job.cluster,
                          .scheduler_id = job.scheduler_id,
                          .start = job.span.start,
                          .end = likeliest_end(store, job, job.span.start + longest_job)};
    if (insert_notices(store, {&guess, 1}) > 0)
      log(fmt::format("job {}: no end was reported, so it is guessed", excerpt(job.id)));
  }
}

void expire_samples(PostgresConnection& store, Duration kept) {
  SqlTransaction transaction(store, Access::write);
  if (!store.try_lock("expiry") ||
      store.integer("SELECT count(*) FROM job_notice WHERE NOT taken_in AND failures < 100"
                    " AND arrived < now() - interval '1 minute'") > 0) {
    return;
  }
  std::optional<Time> needed_from;
  store
      .query(
          "SELECT least((SELECT min(start_ns) FROM scheduled_job WHERE end_ns IS NULL),"
          " (SELECT min(start_ns) FROM scheduled_job JOIN work_queue USING (scheduled_key)"
          " WHERE task = 'aggregate'))")
      .next(needed_from);
  const Timestamp before{
      std::min(wall_now() - kept, needed_from.value_or(Time::max()) - kSampleMargin)};
  // Agents would queue behind a lock that we wait for.
  store.execute_script("SET LOCAL lock_timeout = '5s'");
  store.query("UPDATE sample_expiry SET gone_before = greatest(gone_before, $1)", before);
  store.query("DELETE FROM sample_receipt WHERE arrived < $1::timestamptz - interval '7 days'",
              before);
  store.query("DELETE FROM sample_loss WHERE last_time < $1", before);
  store.query(
      "DELETE FROM job_notice old WHERE arrived < $1::timestamptz - interval '7 days'"
      " AND NOT EXISTS (SELECT FROM job_notice WHERE cluster = old.cluster AND scheduler_id = "
      "old.scheduler_id"
      " AND arrived >= $1::timestamptz - interval '7 days')",
      before);
  store.query("SELECT drop_samples($1)", before);
  transaction.commit();
}

void drop_unwanted_deliveries(PostgresConnection& store) {
  store.query(
      "DELETE FROM work_queue WHERE task IN ('file', 'comment') AND attempts = 0"
      " AND queued < now() - interval '7 days'");
}

Time samples_gone_before(PostgresConnection& store) {
  Time time;
  store.query("SELECT gone_before FROM sample_expiry").next(time);
  return time;
}

}  // namespace jobwarden
