#include "storage/store/postgres_migrations.hpp"

#include <array>

namespace jobwarden {
namespace {

// Step N leads from version N to N + 1. A step that was released never changes.
constexpr std::array kPostgresSteps = {
#include "storage/store/postgres_schema_1.sql.inc"
    "\n"
#include "storage/store/postgres_cluster_1.sql.inc"
    ,
#include "storage/store/schema_2.sql.inc"
    ,
#include "storage/store/schema_3.sql.inc"
    "\n"
#include "storage/store/postgres_schema_3.sql.inc"
    "\n"
#include "storage/store/centre_3.sql.inc"
    "\n"
#include "storage/store/postgres_centre_3.sql.inc"
    "\n"
#include "storage/store/views_3.sql.inc"
    "\n"
#include "storage/store/postgres_views_3.sql.inc"
    "\n"
#include "storage/store/mailed_3.sql.inc"
    "\n"
#include "storage/store/postgres_forgotten_3.sql.inc"
    "\n"
#include "storage/store/leaders_3.sql.inc"
    "\n"
#include "storage/store/postgres_leaders_3.sql.inc"
    "\n"
#include "storage/store/postgres_portal_3.sql.inc"
    "\n"
#include "storage/store/postgres_cluster_3.sql.inc"
};
constexpr auto kPostgresVersion = std::ssize(kPostgresSteps);

constexpr const char* kGrants =
#include "storage/store/postgres_grants.sql.inc"
    ;

std::int64_t schema_version(PostgresConnection& connection) {
  // Not to_regclass(), whose cache can miss a table that was made while we waited for a lock.
  if (connection.integer("SELECT count(*) FROM pg_class WHERE relname = 'jobwarden_schema'"
                         " AND relnamespace IN (SELECT oid FROM pg_namespace"
                         " WHERE nspname = ANY (current_schemas(false)))") == 0)
    return 0;
  const auto version = connection.integer("SELECT version FROM jobwarden_schema");
  if (version > kPostgresVersion) {
    throw later_format("store " + connection.name(), version, kPostgresVersion);
  }
  return version;
}

}  // namespace

bool has_schema(PostgresConnection& connection) {
  const auto version = schema_version(connection);
  if (version > 0 && version < kPostgresVersion) {
    throw Failure("store {} has format {}; `jobwarden db migrate` brings it to {}",
                  connection.name(), version, kPostgresVersion);
  }
  return version > 0;
}

void migrate_postgres(PostgresConnection& connection) {
  SqlTransaction transaction(connection, Access::write);
  connection.lock("migration");
  for (auto step = schema_version(connection); step < kPostgresVersion; ++step)
    connection.execute_script(kPostgresSteps.at(step));
  connection.query("UPDATE jobwarden_schema SET version = $1", kPostgresVersion);
  connection.execute_script(kGrants);
  transaction.commit();
}

}  // namespace jobwarden
