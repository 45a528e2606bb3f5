#include "cluster/worker/intake.hpp"

#include <map>
#include <set>

#include "base/core/text.hpp"
#include "cluster/scheduler/scheduled_job.hpp"
#include "cluster/scheduler/sightings.hpp"
#include "model/spool/spool_format.hpp"
#include "storage/cluster_store/work_queue.hpp"

namespace jobwarden {
namespace {

constexpr const char* kQueueAggregation =
    "INSERT INTO work_queue (task, scheduled_key, job_ended)"
    " SELECT DISTINCT 'aggregate', other.scheduled_key, to_timestamp(other.end_ns / 1e9)";

Span span_of(const Attempt& attempt) {
  return {attempt.known.start.value_or(Time()), attempt.known.end.value_or(Time::max())};
}

bool are_one_attempt(Span one, Span other) {
  return one.start == other.start || one.overlap(other) > Duration::zero();
}

/// What a job had of a node depends on who else was there.
void redo_neighbours(PostgresConnection& store, std::int64_t key, Span changed) {
  if (changed.length() == Duration::zero()) return;
  store.query(fmt::format("{} FROM job_allocation own JOIN job_allocation other USING (node)"
                          " WHERE own.scheduled_key = $1 AND other.scheduled_key <> $1"
                          " AND other.end_ns > $2 AND other.start_ns < $3 AND other.end_ns < $4",
                          kQueueAggregation),
              key, changed.start, changed.end, Time::max());
}

void record_attempt(PostgresConnection& store, const Attempt& attempt, const ScheduledJob* before) {
  const bool was_known = before != nullptr && before->attempt;
  const bool same_nodes = was_known && before->attempt->grants == attempt.grants;
  if (same_nodes && encode(before->attempt->known) == encode(attempt.known)) return;
  const auto key =
      save_attempt(store, attempt, was_known ? std::optional(before->key) : std::nullopt);
  const Span span = span_of(attempt);
  if (same_nodes && before->attempt->known.sluid == attempt.known.sluid) {
    for (const auto edge : {&Span::start, &Span::end}) {
      const auto [early, late] = std::minmax(span.*edge, before->span.*edge);
      redo_neighbours(store, key, {early, late});
    }
  } else {
    redo_neighbours(store, key, span);
  }
  // A running job is listed once, and after that refreshed from time to time.
  if (attempt.known.end || !was_known || before->has_ended() || before->id != attempt.known.id)
    enqueue(store, Task::aggregate, key, attempt.known.end);
}

std::vector<JobNotice> notices_of(PostgresConnection& store, const std::string& cluster,
                                  const std::string& id) {
  std::vector<JobNotice> notices;
  auto records = store.query(
      "SELECT record FROM job_notice WHERE cluster = $1"
      " AND scheduler_id = $2 AND taken_in ORDER BY position",
      cluster, id);
  for (Blob record; records.next(record);) {
    for (JobNotice& notice : decode_all<JobNotice>(record.bytes)) {
      if (notice.cluster == cluster && notice.scheduler_id == id && check_notice(notice))
        notices.push_back(std::move(notice));
    }
  }
  return notices;
}

/// The raw id of the job that such a notice is about, if another witness has given it.
std::optional<std::string> raw_id_of(PostgresConnection& store, const JobNotice& notice) {
  const Time start = notice.start.value_or(Time());
  auto rows = store.query(
      "SELECT scheduler_id FROM scheduled_job WHERE job_id = $2 AND cluster = $1 AND scheduler_id "
      "<> $2"
      " AND record IS NOT NULL AND start_ns BETWEEN $3 AND $4",
      notice.cluster, notice.id, start - kHookDelay, start + kHookDelay);
  std::string id;
  return rows.next(id) ? std::optional(id) : std::nullopt;
}

/// Takes over what a log without raw ids has said of the same attempts. Ids are used again.
void adopt_by_shown_id(PostgresConnection& store, std::vector<JobNotice>& notices) {
  std::set<std::pair<std::string, Time>> attempts;
  for (const JobNotice& notice : notices) {
    if (notice.witness != Witness::run && notice.start && !notice.id.empty() &&
        notice.id != notice.scheduler_id)
      attempts.emplace(notice.id, *notice.start);
  }
  for (const auto& [shown, start] : attempts) {
    const JobNotice own = notices.front();
    const Span near{start - kHookDelay, start + kHookDelay};
    for (JobNotice& other : notices_of(store, own.cluster, shown)) {
      if (!lacks_raw_id(other) || !near.contains(other.start.value_or(Time()))) continue;
      store.query(
          "UPDATE scheduled_job SET scheduler_id = $3 WHERE cluster = $1 AND scheduler_id = $2 AND "
          "start_ns = $4",
          own.cluster, shown, own.scheduler_id, other.start);
      other.scheduler_id = own.scheduler_id;
      notices.insert(notices.begin(), std::move(other));
    }
  }
}

void record_attempts(PostgresConnection& store, const std::string& cluster, const std::string& id,
                     const std::vector<JobNotice>& notices) {
  std::vector<ScheduledJob> rows;
  for (const auto key :
       store
           .query("SELECT scheduled_key FROM scheduled_job WHERE cluster = $1"
                  " AND scheduler_id = $2 AND record IS NOT NULL ORDER BY start_ns",
                  cluster, id)
           .column<std::int64_t>()) {
    rows.push_back(load_scheduled_job(store, key));
  }
  const std::vector<Attempt> attempts = find_attempts(notices);
  for (const Attempt& attempt : attempts) {
    const auto row = std::ranges::find_if(
        rows, [&](const ScheduledJob& job) { return are_one_attempt(job.span, span_of(attempt)); });
    record_attempt(store, attempt, row == rows.end() ? nullptr : &*row);
    if (row != rows.end()) rows.erase(row);
  }
  // The other rows are of earlier jobs with this id, whose notices have expired.
  for (const ScheduledJob& row : rows) {
    const auto covers_it = [&](const Attempt& attempt) {
      const Span span = span_of(attempt);
      return are_one_attempt(row.span, span) ||
             std::chrono::abs(row.span.start - span.start) < kHookDelay;
    };
    if (std::ranges::none_of(attempts, covers_it)) continue;
    withdraw_scheduled_job(store, row);
    enqueue(store, Task::aggregate, row.key);
  }
}

void reconcile(PostgresConnection& store, const std::string& cluster, const std::string& id) {
  std::map<std::string, std::vector<JobNotice>> by_raw_id{{id, {}}};
  for (JobNotice& notice : notices_of(store, cluster, id)) {
    if (lacks_raw_id(notice)) notice.scheduler_id = raw_id_of(store, notice).value_or(id);
    by_raw_id[notice.scheduler_id].push_back(notice);
  }
  for (auto& [raw_id, notices] : by_raw_id) {
    if (raw_id == id) {
      adopt_by_shown_id(store, notices);
    } else {
      std::ranges::move(notices_of(store, cluster, raw_id), std::back_inserter(notices));
    }
    record_attempts(store, cluster, raw_id, notices);
  }
}

/// One job at a time in all workers, so that neighbours see each other.
void lock_intake(PostgresConnection& store) {
  // A worker whose host dies here must not stop the others.
  store.execute_script("SET LOCAL idle_in_transaction_session_timeout = '20s'");
  store.lock("intake");
}

std::size_t mark_taken_in(PostgresConnection& store, const std::string& cluster,
                          const std::string& id) {
  auto taken = store.query(
      "UPDATE job_notice SET taken_in = true WHERE cluster = $1"
      " AND scheduler_id = $2 AND NOT taken_in RETURNING record, arrived",
      cluster, id);
  std::optional<Time> hook_heard;
  Time arrived;
  for (Blob record; taken.next(record, arrived);) {
    for (const JobNotice& notice : decode_all<JobNotice>(record.bytes)) {
      if (notice.witness == Witness::hook || notice.witness == Witness::node_hook)
        hook_heard = std::max(hook_heard, std::optional(arrived));
    }
  }
  if (hook_heard) {
    store.query(
        "INSERT INTO last_hook VALUES ($1, $2) ON CONFLICT (cluster)"
        " DO UPDATE SET time = greatest(last_hook.time, excluded.time)",
        cluster, Timestamp{*hook_heard});
  }
  return taken.count();
}

}  // namespace

bool take_in_notices(PostgresConnection& store, const Log& log) {
  auto jobs = store.query(
      "SELECT cluster, scheduler_id FROM (SELECT * FROM job_notice"
      " WHERE NOT taken_in AND not_before <= now() ORDER BY position LIMIT 200) AS waiting"
      " GROUP BY 1, 2 ORDER BY min(position)");
  std::string cluster;
  for (std::string id; jobs.next(cluster, id);) {
    try {
      SqlTransaction transaction(store, Access::write);
      lock_intake(store);
      if (mark_taken_in(store, cluster, id) > 0) reconcile(store, cluster, id);
      transaction.commit();
    } catch (const Failure& failure) {
      if (store.is_lost()) throw;
      store.query(
          "UPDATE job_notice SET failures = failures + 1, not_before = retry_time(failures + 1)"
          " WHERE cluster = $1 AND scheduler_id = $2 AND NOT taken_in",
          cluster, id);
      log(fmt::format("job {}: its records were not taken in, and will be tried again: {}",
                      excerpt(id), failure.what()));
    }
  }
  return jobs.count() > 0;
}

void take_in_samples(PostgresConnection& store) {
  SqlTransaction transaction(store, Access::write);
  lock_intake(store);
  store.query(
      fmt::format(
          "WITH arrival AS (DELETE FROM sample_arrival RETURNING *), known AS (INSERT INTO "
          "agent_node"
          " SELECT DISTINCT node FROM arrival ON CONFLICT DO NOTHING) {} FROM arrival,"
          " LATERAL (SELECT * FROM job_allocation WHERE node = arrival.node"
          " AND end_ns >= first_ns AND end_ns < $1 AND start_ns <= last_ns OFFSET 0) AS other",
          kQueueAggregation),
      Time::max());
  transaction.commit();
}

}  // namespace jobwarden
