#include "cluster/publish/accounting.hpp"

#include <fcntl.h>

#include "base/os/descriptor.hpp"
#include "storage/sql/postgres_connection.hpp"
#include "storage/sql/sqlite_connection.hpp"
#include "storage/store/project_leaders.hpp"

namespace jobwarden {
namespace {

// Sites query this: it only gains columns.
constexpr const char* kAccountingTable = R"(
CREATE TABLE IF NOT EXISTS job_accounting (
  cluster TEXT NOT NULL, job_id TEXT NOT NULL, start_time {0} NOT NULL, end_time {0} NOT NULL,
  user_name TEXT, project TEXT, state TEXT NOT NULL,
  metric TEXT NOT NULL, unit TEXT NOT NULL, scope TEXT NOT NULL, series BIGINT NOT NULL,
  median_avg DOUBLE PRECISION NOT NULL, median_stddev DOUBLE PRECISION,
  min_p10 DOUBLE PRECISION NOT NULL, max_p90 DOUBLE PRECISION NOT NULL,
  mean DOUBLE PRECISION NOT NULL, coverage DOUBLE PRECISION NOT NULL, bucket_s DOUBLE PRECISION,
  nodes BIGINT NOT NULL, accounting_key TEXT NOT NULL,
  PRIMARY KEY (accounting_key, metric)
);
CREATE INDEX IF NOT EXISTS job_accounting_by_id ON job_accounting (job_id, start_time);
CREATE INDEX IF NOT EXISTS job_accounting_by_start ON job_accounting (start_time);)";

constexpr const char* kLeadersTable =
#include "storage/store/leaders_3.sql.inc"
    ;

// Its own test of the roles, since a database apart from the store lacks the store's functions.
constexpr const char* kAccountingPolicies = R"(
ALTER TABLE job_accounting ENABLE ROW LEVEL SECURITY;
DROP POLICY IF EXISTS own_jobs ON job_accounting;
CREATE POLICY own_jobs ON job_accounting USING (user_name = current_user OR {0}
  OR project IN (SELECT project FROM project_leader WHERE user_name = current_user));
ALTER TABLE project_leader ENABLE ROW LEVEL SECURITY;
DROP POLICY IF EXISTS own_grants ON project_leader;
CREATE POLICY own_grants ON project_leader USING (user_name = current_user OR {0});)";

constexpr const char* kHasFullRole =
    "EXISTS (SELECT FROM pg_roles WHERE rolname IN ('jobwarden_worker', 'jobwarden_auditor')"
    " AND pg_has_role(oid, 'USAGE'))";

}  // namespace

std::unique_ptr<SqlConnection> connect_to_accounting(const DatabaseAddress& address) {
  if (address.is_postgres()) return std::make_unique<PostgresConnection>(address);
  // SQLite has no row-level security, so a new file is its maker's alone.
  if (make_folder(address.file().parent_path()))
    const Descriptor made(
        ::open(address.file().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  auto file = connect_to_sqlite(address.file(), true);
  // Or the rows of people who were forgotten would stay in its free space.
  file->execute_script("PRAGMA secure_delete = ON");
  return file;
}

bool has_accounting_table(SqlConnection& database, bool is_postgres) {
  return database.integer(
             is_postgres ? "SELECT count(*) FROM pg_class WHERE relname = 'job_accounting'"
                           " AND relnamespace IN (SELECT oid FROM pg_namespace"
                           " WHERE nspname = ANY (current_schemas(false)))"
                         : "SELECT count(*) FROM sqlite_master WHERE name = 'job_accounting'") > 0;
}

void create_accounting_table(SqlConnection& database, bool is_postgres) {
  if (!is_postgres) {
    database.execute_script(fmt::format(kAccountingTable, "TEXT"));
    return;
  }
  if (has_accounting_table(database, true)) return;
  database.lock("accounting table");
  if (has_accounting_table(database, true)) return;
  database.execute_script(fmt::format(kAccountingTable, "TIMESTAMPTZ"));
  set_accounting_policies(database);
}

void set_accounting_policies(SqlConnection& server) {
  server.execute_script(kLeadersTable + fmt::format(kAccountingPolicies, kHasFullRole));
}

void share_leaders(SqlConnection& store, const std::optional<DatabaseAddress>& accounting) {
  if (!accounting || !accounting->is_postgres()) return;
  PostgresConnection server(*accounting);
  if (has_accounting_table(server, true)) copy_leaders(store, server);
}

void write_accounting(SqlConnection& database, bool is_postgres, const std::string& key,
                      const std::optional<JobReport>& report) {
  create_accounting_table(database, is_postgres);
  database.query("DELETE FROM job_accounting WHERE accounting_key = $1", key);
  if (!report) return;
  // As in job_metrics, so that the two join.
  const auto time_of = [&](Time time) {
    return is_postgres ? SqlValue(Timestamp{std::chrono::floor<std::chrono::seconds>(time)})
                       : SqlValue(format_utc(time));
  };
  const Job& job = report->job;
  std::vector<SqlRow> rows;
  for (const MetricSummary& metric : report->metrics) {
    const Statistics& figures = metric.statistics;
    rows.push_back(sql_row(job.cluster, job.id, time_of(job.span.start), time_of(job.span.end),
                           job.user, job.project, state_name(job.state), metric.name, metric.unit,
                           scope_name(metric.scope), metric.series, figures.median_avg,
                           figures.median_stddev, figures.min_p10, figures.max_p90, figures.mean,
                           metric.coverage, metric.bucket_s, job.nodes.size(), key));
  }
  database.insert(
      "job_accounting (cluster, job_id, start_time, end_time, user_name, project, state, metric,"
      " unit, scope, series, median_avg, median_stddev, min_p10, max_p90, mean, coverage,"
      " bucket_s, nodes, accounting_key)",
      rows);
}

void forget_accounting(SqlConnection& database, const std::string& user, Forgetting how) {
  database.query(how == Forgetting::wholly ? "DELETE FROM job_accounting WHERE user_name = $1"
                                           : "UPDATE job_accounting SET user_name = NULL, project "
                                             "= nullif(project, $1) WHERE user_name = $1",
                 user);
}

}  // namespace jobwarden
