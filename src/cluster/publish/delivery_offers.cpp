#include "cluster/publish/delivery_offers.hpp"

#include "base/os/clock.hpp"

namespace jobwarden {
namespace {

constexpr Duration kOfferLife = std::chrono::days(7);

bool renew_offer(PostgresConnection& store, Task task) {
  return store.query("UPDATE delivery_offer SET renewed = now() WHERE task = $1", task_name(task))
             .count() > 0;
}

}  // namespace

void offer_delivery(PostgresConnection& store, Task task) {
  if (renew_offer(store, task)) return;
  SqlTransaction transaction(store, Access::write);
  // Waits for the jobs that are being stored by workers who saw no offer.
  store.execute_script(
      "SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL lock_timeout = '20s';"
      " LOCK delivery_offer");
  if (renew_offer(store, task)) return;
  store.query("INSERT INTO delivery_offer (task) VALUES ($1)", task_name(task));
  store.query(
      "INSERT INTO work_queue (task, scheduled_key, job_ended)"
      " SELECT $1, scheduled_key, to_timestamp(end_ns / 1e9) FROM job"
      " WHERE end_ns > $2 AND scheduled_key IS NOT NULL AND state <> 'running' AND ($1 <> 'file'"
      " OR NOT EXISTS (SELECT FROM published_file WHERE scheduled_key = job.scheduled_key))",
      task_name(task), wall_now() - kOfferLife);
  transaction.commit();
}

void enqueue_deliveries(PostgresConnection& store, std::int64_t scheduled_key, Time job_ended) {
  enqueue(store, Task::accounting, scheduled_key, job_ended);
  store.query(
      "INSERT INTO work_queue (task, scheduled_key, job_ended)"
      " SELECT task, $1, $2 FROM delivery_offer ORDER BY task DESC",
      scheduled_key, Timestamp{job_ended});
}

void drop_unwanted_deliveries(PostgresConnection& store) {
  const Timestamp before{wall_now() - kOfferLife};
  store.query("DELETE FROM delivery_offer WHERE renewed < $1", before);
  store.query(
      "DELETE FROM work_queue WHERE task IN ('file', 'comment') AND attempts = 0 AND queued < $1",
      before);
}

}  // namespace jobwarden
