#include "storage/cluster_store/health_query.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// A site that reads its scheduler's log less often than this has stopped reading it.
constexpr Duration kBackfillPatience = std::chrono::hours(1);

class HealthCheck {
 public:
  HealthCheck(SqlConnection& store, const HealthOptions& options)
      : store_(store), options_(options) {
    store.query("SELECT now()").next(health_.now);
  }

  Health examine() && {
    check_agents();
    check_losses();
    check_figures();
    check_tasks();
    check_notices();
    check_hooks();
    check_backfill();
    check_any_news();
    return std::move(health_);
  }

 private:
  std::string since(Time time) const { return format_duration(health_.now - time); }
  Time too_long_ago() const { return health_.now - options_.patience; }

  void check_agents() {
    std::vector<std::string> nodes = options_.nodes;
    if (nodes.empty())
      nodes = store_.query("SELECT node FROM agent_node UNION SELECT node FROM sample_arrival")
                  .column<std::string>();
    // The first look is at recent samples alone, which TimescaleDB has in one or two chunks.
    auto rows = store_.query(
        "SELECT name, (SELECT max(time) FROM sample WHERE node = name AND coalesce(cluster = $3, "
        "true))"
        " FROM unnest($1) AS name WHERE (SELECT time FROM sample WHERE node = name AND time > $2"
        " AND coalesce(cluster = $3, true) ORDER BY time DESC LIMIT 1) IS NULL ORDER BY 1",
        nodes, Timestamp{too_long_ago()}, options_.cluster);
    health_.agents = std::ssize(nodes);
    std::vector<std::string> names;
    for (Health::SilentAgent agent; rows.next(agent.node, agent.last_sample);) {
      // Its last samples have expired, or it is another cluster's.
      if (!agent.last_sample && options_.nodes.empty()) {
        --health_.agents;
        continue;
      }
      names.push_back(agent.node);
      health_.silent_agents.push_back(agent);
    }
    if (names.empty()) return;
    health_.problems.push_back(fmt::format("{} sent nothing for {}: {}",
                                           counted(names.size(), "agent"),
                                           format_duration(options_.patience), name_some(names)));
  }

  void check_losses() {
    auto rows = store_.query(
        "SELECT node, sum(samples)::bigint FROM sample_loss"
        " WHERE last_time > now() - interval '1 day' GROUP BY 1 ORDER BY 1");
    std::vector<std::string> names;
    for (Health::Loss loss; rows.next(loss.node, loss.samples);) {
      names.push_back(loss.node);
      health_.losses.push_back(loss);
    }
    if (!names.empty())
      health_.problems.push_back("a full spool dropped samples of the last day on " +
                                 name_some(names));
  }

  /// Agents that never started are not missed, and neither is a Prometheus that lacks the nodes.
  void check_figures() {
    constexpr std::int64_t kEnoughToTell = 5;
    std::int64_t jobs = 0;
    std::int64_t measured = 0;
    store_
        .query(
            "SELECT count(*), count((SELECT 1 FROM metric_summary WHERE job_key = latest.job_key "
            "LIMIT 1))"
            " FROM (SELECT job_key FROM job WHERE end_ns > $1 AND scheduled_key IS NOT NULL AND "
            "state <> 'running'"
            " AND duration_s + 0 >= 300 AND coalesce(cluster = $2, true) ORDER BY end_ns DESC "
            "LIMIT 20) AS latest",
            health_.now - std::chrono::days(1), options_.cluster)
        .next(jobs, measured);
    if (jobs >= kEnoughToTell && measured == 0)
      health_.problems.push_back(
          fmt::format("none of the latest {} has any samples", counted(jobs, "job")));
  }

  void check_tasks() {
    auto rows = store_.query(
        "SELECT task, (SELECT job_id FROM scheduled_job WHERE scheduled_key = "
        "oldest.scheduled_key), due,"
        " last_error, tasks FROM (SELECT *, count(*) OVER () AS tasks FROM (SELECT task, "
        "scheduled_key,"
        " last_error, greatest(queued, job_ended + make_interval(secs => $1)) AS due FROM "
        "work_queue) AS queue"
        " WHERE due <= now() ORDER BY due LIMIT 1) AS oldest",
        to_seconds(options_.settle));
    Health::Task task;
    std::optional<std::string> id;
    if (!rows.next(task.kind, id, task.due, task.error, health_.tasks_due)) return;
    task.job_id = id.value_or("?");
    health_.oldest_task = task;
    if (task.due >= too_long_ago()) return;
    health_.problems.push_back(fmt::format(
        "the task {} of job {} has waited for {}; {}", task.kind, task.job_id, since(task.due),
        task.error ? "it failed: " + *task.error : "no worker runs, or too few"));
  }

  void check_notices() {
    std::optional<Time> oldest;
    store_
        .query(
            "SELECT min(arrived) FROM (SELECT arrived FROM job_notice WHERE NOT taken_in"
            " ORDER BY position LIMIT 1) AS first")
        .next(oldest);
    if (oldest && *oldest < too_long_ago())
      health_.problems.push_back(
          fmt::format("no worker has taken in a job's record that came {} ago", since(*oldest)));
  }

  /// A quiet cluster has no hooks to hear, so only a job that they missed is a sign.
  void check_hooks() {
    auto rows = store_.query(
        "SELECT cluster, time FROM last_hook WHERE coalesce(cluster = $1, true) ORDER BY 1",
        options_.cluster);
    Time time;
    for (std::string cluster; rows.next(cluster, time);) {
      health_.last_hook = std::max(health_.last_hook, std::optional(time));
      const auto missed = store_.query(
          "SELECT 1 FROM job WHERE cluster = $1 AND start_ns > $2 AND start_ns < $3 AND "
          "scheduled_key IS NOT NULL LIMIT 1",
          cluster, time + options_.patience, too_long_ago());
      if (missed.count() > 0)
        health_.problems.push_back(fmt::format(
            "jobs have started on {}, but no hook has been heard for {}", cluster, since(time)));
    }
  }

  void check_backfill() {
    const Time limit = health_.now - std::max(kBackfillPatience, options_.patience);
    store_.query("SELECT time FROM last_backfill").next(health_.last_backfill);
    if (const auto last = health_.last_backfill) {
      if (*last < limit)
        health_.problems.push_back(fmt::format("the backfill last ran {} ago", since(*last)));
      return;
    }
    if (store_
            .query("SELECT 1 FROM scheduled_job WHERE awaits_log = 1 AND end_ns < $1 AND "
                   "coalesce(cluster = $2, true) LIMIT 1",
                   limit, options_.cluster)
            .count() > 0)
      health_.problems.emplace_back(
          "the backfill has never run, so jobs lack their states and requests");
  }

  void check_any_news() {
    if (health_.agents == 0 && !health_.last_hook && !health_.last_backfill &&
        store_.query("SELECT 1 FROM job LIMIT 1").count() == 0)
      health_.problems.emplace_back("no agent, hook or backfill has reached this store");
  }

  SqlConnection& store_;
  const HealthOptions& options_;
  Health health_;
};

}  // namespace

Health examine_health(SqlConnection& store, const HealthOptions& options) {
  return HealthCheck(store, options).examine();
}

void note_backfill(SqlConnection& store) { store.query("UPDATE last_backfill SET time = now()"); }

}  // namespace jobwarden
