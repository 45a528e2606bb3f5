#include "cluster/worker/refresher.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "model/job/forgetting.hpp"
#include "storage/cluster_store/forgotten_users.hpp"

namespace jobwarden {
namespace {

/// An agent's samples are this late at most, by default: one interval, and one flush.
constexpr Duration kShippingDelay = std::chrono::minutes(3);

}  // namespace

void Refresher::look() {
  if (interval_ == Duration::zero() || !due_.empty() || monotonic_now() < next_look_) return;
  next_look_ = monotonic_now() + interval_ / 10;
  due_ =
      store_
          .query(
              "SELECT scheduled_key FROM job WHERE state = 'running' AND scheduled_key IS NOT NULL"
              " AND end_ns + 0 < $1 ORDER BY end_ns + 0 DESC",
              wall_now() - interval_)
          .column<std::int64_t>();
}

bool Refresher::step() {
  if (due_.empty()) return false;
  const std::int64_t key = due_.back();
  due_.pop_back();
  try {
    refresh(key);
  } catch (const std::exception& error) {
    if (store_.is_lost()) throw;
    // What fails for one, such as a source that is away, is likely to fail for the next.
    next_look_ = monotonic_now() + interval_;
    if (!std::exchange(has_failed_, true))
      log_(fmt::format("a running job was not refreshed: {}", error.what()));
  }
  if (due_.empty()) has_failed_ = false;
  return true;
}

void Refresher::refresh(std::int64_t key) {
  SqlTransaction transaction(store_, Access::write);
  // The next refresh makes up for one that a crash of the server loses.
  store_.execute_script(
      "SET LOCAL idle_in_transaction_session_timeout = '15min'; SET LOCAL synchronous_commit = "
      "off");
  hold_off_forgetting(store_);
  // The lock of the queue's task, which another worker may be doing just now.
  if (!store_.try_lock(fmt::format("aggregate {}", key))) return;
  Time stored_until;
  if (!store_
           .query("SELECT end_ns FROM job WHERE scheduled_key = $1 AND state = 'running' AND "
                  "end_ns + 0 < $2",
                  key, wall_now() - interval_)
           .next(stored_until))
    return;
  const ScheduledJob job = load_scheduled_job(store_, key);
  if (job.has_ended() || !job.attempt || is_placeholder(job.attempt->known)) return;
  if (const Time as_of = samples_reach(job); as_of > stored_until) refresh_(job, as_of);
  transaction.commit();
}

/// Up to now, the samples that are still on their way would count as a gap, and no rule would judge
/// a young job.
Time Refresher::samples_reach(const ScheduledJob& job) {
  const Time now = wall_now();
  std::optional<Time> reach;
  store_
      .query(
          "SELECT min(time) FROM job_allocation own, LATERAL (SELECT time FROM sample WHERE node = "
          "own.node"
          " AND time > $2 ORDER BY time DESC LIMIT 1) AS last WHERE scheduled_key = $1 AND "
          "position < 8",
          job.key, Timestamp{now - kShippingDelay})
      .next(reach);
  return std::min(reach.value_or(now), now);
}

}  // namespace jobwarden
