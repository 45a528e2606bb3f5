#include "store/sqlite_store.hpp"

#include <algorithm>
#include <set>

#include "store/sqlite_connection.hpp"
#include "store/sqlite_migrations.hpp"

namespace jobwarden {
namespace {

using Key = std::int64_t;

bool share_a_node(const Job& one, const Job& other) {
  const std::set<std::string_view> nodes(one.nodes.begin(), one.nodes.end());
  return std::ranges::any_of(other.nodes, [&](const auto& node) { return nodes.contains(node); });
}

/// Samples alone say nothing of how a job ended, or of its guard.
void keep_what_is_known(const JobReport& stored, JobReport& later) {
  if (!later.guard.active) later.guard = stored.guard;
  if (!later.job.user) later.job.user = stored.job.user;
  if (!later.job.project) later.job.project = stored.job.project;
  if (later.job.state != JobState::unknown) return;
  later.job.state = stored.job.state;
  later.job.exit_code = stored.job.exit_code;
}

/// Uses SQLite's rollback journal, not WAL, which is unsafe on the NFS and Lustre homes of
/// clusters.
class SqliteStore final : public Store {
 public:
  SqliteStore(const Path& path, bool create) : database_(path, create) { migrate(database_, path); }

  Saved save(const JobReport& report) override {
    SqliteTransaction transaction(database_, SqliteTransaction::Mode::write);
    const Job& job = report.job;
    // Attempts that only touch are different jobs, unless they start together.
    const auto same_job = keys(
        "SELECT job_key FROM job WHERE cluster = ?1 AND job_id = ?2"
        " AND (start_ns = ?3 OR (start_ns < ?4 AND end_ns > ?3))",
        job.cluster, job.id, job.span.start, job.span.end);
    JobReport merged = report;
    bool replaced = false;
    for (const Key key : same_job) {
      const JobReport stored = load(key);
      if (!share_a_node(stored.job, job)) continue;
      replaced = true;
      keep_what_is_known(stored, merged);
      if (stored == merged) return Saved::unchanged;
      database_.execute("DELETE FROM job WHERE job_key = ?", key);
    }
    insert(merged);
    transaction.commit();
    return replaced ? Saved::replaced : Saved::added;
  }

  std::vector<JobReport> find(const JobFilter& filter) override {
    const SqliteTransaction transaction(database_, SqliteTransaction::Mode::read);
    // A condition that is always there would keep SQLite from using the index on the id.
    const std::string sql = fmt::format(
        "SELECT job_key FROM job WHERE {} AND (?2 IS NULL OR cluster = ?2)"
        " AND (?3 IS NULL OR user_name = ?3) AND (?4 IS NULL OR project = ?4)"
        " AND (?5 IS NULL OR state = ?5) AND (?6 IS NULL OR end_ns >= ?6)"
        " AND (?7 IS NULL OR start_ns <= ?7) ORDER BY start_ns DESC, job_key DESC LIMIT ?8",
        filter.id ? "job_id = ?1" : "?1 IS NULL");
    const auto state = filter.state ? std::optional(state_name(*filter.state)) : std::nullopt;
    std::vector<JobReport> reports;
    for (const Key key : keys(sql, filter.id, filter.cluster, filter.user, filter.project, state,
                              filter.since, filter.until, filter.limit.value_or(-1))) {
      reports.push_back(load(key));
    }
    return reports;
  }

 private:
  template <class... Values>
  std::vector<Key> keys(std::string_view sql, const Values&... values) {
    std::vector<Key> found;
    auto rows = database_.query(sql, values...);
    for (Key key = 0; rows.next(key);) found.push_back(key);
    return found;
  }

  void insert(const JobReport& report) {
    const auto& [job, metrics, unavailable, energy, guard, warnings] = report;
    database_.execute("INSERT INTO job VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      job.cluster, job.id, job.user, job.project, job.span.start, job.span.end,
                      state_name(job.state), job.exit_code, energy.cpu_j, energy.gpu_j,
                      energy.base_j, guard.active, guard.simulated, guard.total_pause_events,
                      guard.total_paused);
    const Key key = database_.integer("SELECT last_insert_rowid()");
    for (int position = 0; const auto& node : job.nodes) {
      database_.execute("INSERT INTO job_node VALUES (?, ?, ?)", key, position++, node);
    }
    for (int position = 0; const auto& metric : metrics) {
      const Statistics& figures = metric.statistics;
      database_.execute(
          "INSERT INTO metric_summary VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key,
          position++, metric.name, metric.unit, metric.json_unit, scope_name(metric.scope),
          metric.series, figures.median_avg, figures.median_stddev, figures.min_p10,
          figures.max_p90, figures.mean, metric.coverage, metric.bucket_s);
    }
    for (const auto& [metric, reason] : unavailable) {
      database_.execute("INSERT INTO unavailable_metric VALUES (?, ?, ?)", key, metric, reason);
    }
    for (int position = 0; const auto& event : guard.events) {
      database_.execute("INSERT INTO guard_event VALUES (?, ?, ?, ?, ?)", key, position++,
                        event.time, event_name(event.kind), event.temp_c);
    }
    for (int position = 0; const auto& message : warnings) {
      database_.execute("INSERT INTO job_warning VALUES (?, ?, ?)", key, position++, message);
    }
  }

  JobReport load(Key key) {
    JobReport report;
    auto& [job, metrics, unavailable, energy, guard, warnings] = report;
    std::string state;
    database_
        .query(
            "SELECT cluster, job_id, user_name, project, start_ns, end_ns, state, exit_code, cpu_j,"
            " gpu_j, base_j, guard_active, guard_simulated, pause_events, paused_ns"
            " FROM job WHERE job_key = ?",
            key)
        .next(job.cluster, job.id, job.user, job.project, job.span.start, job.span.end, state,
              job.exit_code, energy.cpu_j, energy.gpu_j, energy.base_j, guard.active,
              guard.simulated, guard.total_pause_events, guard.total_paused);
    job.state = known(state_name, state);
    job.nodes = texts("SELECT node FROM job_node WHERE job_key = ? ORDER BY position", key);
    warnings = texts("SELECT message FROM job_warning WHERE job_key = ? ORDER BY position", key);
    metrics = load_metrics(key);
    guard.events = load_events(key);
    auto rows =
        database_.query("SELECT metric, reason FROM unavailable_metric WHERE job_key = ?", key);
    for (std::string metric, reason; rows.next(metric, reason);) unavailable[metric] = reason;
    return report;
  }

  std::vector<std::string> texts(std::string_view sql, Key key) {
    std::vector<std::string> found;
    auto rows = database_.query(sql, key);
    for (std::string text; rows.next(text);) found.push_back(text);
    return found;
  }

  std::vector<MetricSummary> load_metrics(Key key) {
    std::vector<MetricSummary> metrics;
    auto rows = database_.query(
        "SELECT metric, unit, json_unit, scope, series, median_avg, median_stddev, min_p10,"
        " max_p90, mean, coverage, bucket_s FROM metric_summary WHERE job_key = ? ORDER BY "
        "position",
        key);
    MetricSummary metric;
    Statistics& figures = metric.statistics;
    std::string scope;
    while (rows.next(metric.name, metric.unit, metric.json_unit, scope, metric.series,
                     figures.median_avg, figures.median_stddev, figures.min_p10, figures.max_p90,
                     figures.mean, metric.coverage, metric.bucket_s)) {
      metric.scope = known(scope_name, scope);
      metrics.push_back(metric);
    }
    return metrics;
  }

  std::vector<GuardEvent> load_events(Key key) {
    std::vector<GuardEvent> events;
    auto rows = database_.query(
        "SELECT time_ns, kind, temp_c FROM guard_event WHERE job_key = ? ORDER BY position", key);
    GuardEvent event;
    for (std::string kind; rows.next(event.time, kind, event.temp_c);) {
      event.kind = known(event_name, kind);
      events.push_back(event);
    }
    return events;
  }

  template <class Enum, std::size_t Count>
  static Enum known(const EnumNames<Enum, Count>& names, const std::string& name) {
    if (const auto value = names.parse(name)) return *value;
    throw Failure("the store holds '{}', which this version does not know", name);
  }

  SqliteConnection database_;
};

}  // namespace

std::unique_ptr<Store> open_sqlite_store(const Path& path) {
  or_throw(make_folder(path.parent_path()));
  return std::make_unique<SqliteStore>(path, true);
}

std::unique_ptr<Store> open_existing_sqlite_store(const Path& path) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) return nullptr;
  return std::make_unique<SqliteStore>(path, false);
}

}  // namespace jobwarden
