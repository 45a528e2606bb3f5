#include "cluster/worker/setup.hpp"

#include "base/core/text.hpp"
#include "cluster/publish/accounting.hpp"
#include "storage/store/postgres_migrations.hpp"

namespace jobwarden {
namespace {

constexpr auto kRoleRights = std::to_array<std::pair<const char*, const char*>>({
    {"jobwarden_agent", nullptr},
    {"jobwarden_worker", "SELECT, INSERT, UPDATE, DELETE"},
    {"jobwarden_reader", "SELECT"},
    {"jobwarden_auditor", "SELECT"},
    {"jobwarden_portal", nullptr},
});

bool has_role(SqlConnection& database, const char* role) {
  return database.integer("SELECT count(*) FROM pg_roles WHERE rolname = $1", role) > 0;
}

void create_roles(SqlConnection& database, const Log& say) {
  std::vector<std::string> lacking;
  for (const auto& [role, rights] : kRoleRights) {
    try {
      if (!has_role(database, role)) database.execute_script(fmt::format("CREATE ROLE {}", role));
    } catch (const Failure&) {
      // Roles are the server's, so another database's migration may have been faster.
      if (!has_role(database, role)) lacking.emplace_back(role);
    }
  }
  if (!lacking.empty())
    say(fmt::format("this user may not create the roles {}; have them made, and migrate again",
                    join(lacking, ", ")));
}

/// Returns what the samples are kept in.
std::string use_timescale(PostgresConnection& store) {
  // A setting that exists once the server has loaded the extension's library.
  if (store.integer("SELECT count(*) FROM pg_settings WHERE name = 'timescaledb.disable_load'") ==
      0)
    return "a plain table: the server has not loaded TimescaleDB";
  store.execute_script("CREATE EXTENSION IF NOT EXISTS timescaledb");
  SqlTransaction transaction(store, Access::write);
  store.lock("migration");
  std::string version;
  std::string schema;
  store
      .query(
          "SELECT extversion, extnamespace::regnamespace::text FROM pg_extension WHERE extname = "
          "'timescaledb'")
      .next(version, schema);
  store.execute_script(fmt::format(
      "SELECT {}.create_hypertable('sample', 'time', chunk_time_interval => interval '6 hours',"
      " create_default_indexes => false, migrate_data => true, if_not_exists => true)",
      schema));
  const bool can_compress =
      store.integer("SELECT (current_setting('timescaledb.license') <> 'apache')::int") != 0;
  if (can_compress &&
      store.integer(
          "SELECT count(*) FROM timescaledb_information.hypertables WHERE compression_enabled"
          " AND hypertable_schema = current_schema AND hypertable_name = 'sample'") == 0) {
    store.execute_script(fmt::format(
        "ALTER TABLE sample SET (timescaledb.compress, timescaledb.compress_segmentby = 'node',"
        " timescaledb.compress_orderby = 'time');"
        "SELECT {}.add_compression_policy('sample', interval '2 days', if_not_exists => true)",
        schema));
  }
  transaction.commit();
  return fmt::format(
      "a hypertable of TimescaleDB {}, {}", version,
      can_compress ? "compressed after 2 days" : "whose Apache edition cannot compress");
}

}  // namespace

void set_up_cluster_store(const DatabaseAddress& address, const Log& say) {
  PostgresConnection store(address);
  create_roles(store, say);
  migrate_postgres(store);
  say(fmt::format("{} is up to date; samples go in {}", store.name(), use_timescale(store)));
}

void set_up_accounting(const DatabaseAddress& address, const Log& say) {
  const auto database = connect_to_accounting(address);
  if (address.is_postgres())
    create_roles(*database, [](const std::string& /*said of the store*/) {});
  SqlTransaction transaction(*database, Access::write);
  database->lock("migration");
  create_accounting_table(*database, address.is_postgres());
  if (address.is_postgres()) set_accounting_policies(*database);
  for (const auto& [role, rights] : kRoleRights) {
    if (address.is_postgres() && rights != nullptr && has_role(*database, role))
      database->execute_script(
          fmt::format("GRANT {} ON job_accounting, project_leader TO {}", rights, role));
  }
  transaction.commit();
  say(fmt::format("job_accounting is in {}", address.name()));
}

}  // namespace jobwarden
