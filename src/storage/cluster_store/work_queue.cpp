#include "storage/cluster_store/work_queue.hpp"

#include "storage/cluster_store/forgotten_users.hpp"

namespace jobwarden {
namespace {

constexpr const char* kHasSettled =
    "coalesce(job_ended + make_interval(secs => $1) <= now(), true)";

}  // namespace

void enqueue(PostgresConnection& store, Task task, std::int64_t scheduled_key,
             std::optional<Time> job_ended) {
  store.query("INSERT INTO work_queue (task, scheduled_key, job_ended) VALUES ($1, $2, $3)",
              task_name(task), scheduled_key,
              job_ended ? std::optional(Timestamp{*job_ended}) : std::nullopt);
}

std::optional<Work> claim_work(PostgresConnection& store, const WorkWanted& wanted) {
  // The first of each kind comes from the index, however many wait that nobody here wants.
  auto claimed = store.query(
      fmt::format("UPDATE work_queue SET attempts = attempts + 1, not_before = retry_time(attempts)"
                  " WHERE work_key = (SELECT work_key FROM unnest($2) AS kind, LATERAL ("
                  "  SELECT work_key, attempts FROM work_queue WHERE task = kind AND {}"
                  "  AND coalesce(work_key <> ALL ($3::bigint[]), not_before <= now())"
                  "  ORDER BY attempts, work_key LIMIT 1 FOR UPDATE SKIP LOCKED) AS first"
                  " ORDER BY attempts, work_key LIMIT 1)"
                  " RETURNING work_key, task, scheduled_key, attempts",
                  kHasSettled),
      to_seconds(wanted.settle), wanted.tasks, wanted.all_but);
  Work work;
  std::string task;
  if (!claimed.next(work.key, task, work.scheduled_key, work.attempts)) return std::nullopt;
  work.task = task_name.parse(task).value_or(Task::aggregate);
  return work;
}

void complete_work(PostgresConnection& store, const Work& work, Duration settle,
                   const std::function<void()>& perform) {
  SqlTransaction transaction(store, Access::write);
  // So that the task of a worker whose host died goes to another.
  store.execute_script("SET LOCAL idle_in_transaction_session_timeout = '15min'");
  hold_off_forgetting(store);
  // Waits out another worker's claim, which can lock a task that it then passes over.
  if (store.query("DELETE FROM work_queue WHERE work_key = $1", work.key).count() == 0) return;
  store.lock(fmt::format("{} {}", task_name(work.task), work.scheduled_key));
  // Before the work reads anything, so that it answers all of these.
  store.query(
      fmt::format("DELETE FROM work_queue WHERE work_key IN (SELECT work_key FROM work_queue"
                  " WHERE {} AND scheduled_key = $2 AND task = $3 FOR UPDATE SKIP LOCKED)",
                  kHasSettled),
      to_seconds(settle), work.scheduled_key, task_name(work.task));
  perform();
  transaction.commit();
}

std::int64_t postpone(PostgresConnection& store, const Work& work, std::string_view reason) {
  return store.integer(
      "INSERT INTO work_queue (task, scheduled_key, attempts, last_error, not_before)"
      " VALUES ($1, $2, $3, $4, retry_time($3)) RETURNING work_key",
      task_name(work.task), work.scheduled_key, work.attempts, reason);
}

void note_failure(PostgresConnection& store, const Work& work, std::string_view reason) {
  store.query(
      "UPDATE work_queue SET last_error = $2 WHERE work_key ="
      " (SELECT work_key FROM work_queue WHERE work_key = $1 FOR UPDATE SKIP LOCKED)",
      work.key, reason);
}

}  // namespace jobwarden
