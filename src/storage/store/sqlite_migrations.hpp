#pragma once

#include "storage/sql/sqlite_connection.hpp"

namespace jobwarden {

/// A store of a later version, or another program's database, throws Failure.
bool is_outdated(SqlConnection& connection, const Path& path);

/// Brings the schema to the current version, in one transaction. What is_outdated() refuses stays
/// untouched.
void migrate_sqlite(SqlConnection& connection, const Path& path);

}  // namespace jobwarden
