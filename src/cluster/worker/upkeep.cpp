#include "cluster/worker/upkeep.hpp"

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "cluster/scheduler/scheduled_job.hpp"
#include "cluster/worker/node_readings.hpp"
#include "storage/shipping/shipper.hpp"

namespace jobwarden {
namespace {

/// What the agents have said of a job that has no end.
struct LastWord {
  std::optional<Time> of_job;   ///< When its cgroup was last seen.
  std::optional<Time> of_node;  ///< The last sample of the node on which that was.
};

LastWord last_word_on(PostgresConnection& store, const ScheduledJob& job) {
  // A few nodes are enough, and the first has the batch script.
  LastWord word;
  store
      .query(
          "SELECT seen, (SELECT max(time) FROM sample WHERE node = own.node"
          " AND coalesce(cluster = $2, true)) FROM job_allocation own"
          " JOIN scheduled_job job USING (scheduled_key), LATERAL (SELECT max(time) AS seen"
          " FROM sample WHERE node = own.node AND time >= $3 AND coalesce(cluster = $2, true)"
          " AND scheduler_id = ANY (coalesce(cgroups, ARRAY[job.scheduler_id]))) AS last"
          " WHERE scheduled_key = $1 AND position < 8 ORDER BY seen DESC NULLS LAST LIMIT 1",
          job.key, job.cluster, Timestamp{job.span.start})
      .next(word.of_job, word.of_node);
  return word;
}

/// An agent that has fallen silent may only be cut off from the store.
bool may_still_run(const LastWord& word, Duration longest_job) {
  if (!word.of_job) return false;
  const Duration patience =
      word.of_node > *word.of_job + kSampleMargin
          ? Duration::zero()
          : std::clamp<Duration>(longest_job, kSampleMargin, std::chrono::hours(24));
  return wall_now() < *word.of_job + patience;
}

/// When the next job came to one of its nodes, but no later than `latest`.
Time arrival_of_next_job(PostgresConnection& store, const ScheduledJob& job, Time latest) {
  std::optional<Time> next;
  store
      .query(
          "SELECT min(other.start_ns) FROM job_allocation own JOIN job_allocation other"
          " USING (node) JOIN scheduled_job ON scheduled_job.scheduled_key = other.scheduled_key"
          " WHERE own.scheduled_key = $1 AND other.start_ns > own.start_ns AND cluster = $2",
          job.key, job.cluster)
      .next(next);
  return std::min(next.value_or(latest), latest);
}

}  // namespace

void end_forgotten_jobs(PostgresConnection& store, Duration longest_job, const Log& log) {
  auto open =
      store.query("SELECT scheduled_key FROM scheduled_job WHERE end_ns IS NULL AND start_ns < $1",
                  wall_now() - longest_job);
  for (const auto key : open.column<std::int64_t>()) {
    const ScheduledJob job = load_scheduled_job(store, key);
    const LastWord word = last_word_on(store, job);
    if (may_still_run(word, longest_job)) continue;
    const Time end = word.of_job ? std::max(*word.of_job, job.span.start)
                                 : arrival_of_next_job(store, job, job.span.start + longest_job);
    const JobNotice guess{.witness = Witness::guess,
                          .cluster = job.cluster,
                          .scheduler_id = job.scheduler_id,
                          .start = job.span.start,
                          .end = end};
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

}  // namespace jobwarden
