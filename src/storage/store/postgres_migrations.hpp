#pragma once

#include "storage/sql/postgres_connection.hpp"

namespace jobwarden {

/// Whether the database is a store. One of another version throws Failure: a shared database is
/// upgraded by its administrator, not by whoever comes first.
bool has_schema(PostgresConnection& connection);

/// Brings the schema to the current version, in one transaction, and grants the roles that exist
/// their rights. A store of a later version is refused untouched.
void migrate_postgres(PostgresConnection& connection);

}  // namespace jobwarden
