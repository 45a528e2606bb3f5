#pragma once

#include "store/sqlite_connection.hpp"

namespace jobwarden {

/// Brings the schema to the current version, in one transaction. A store of a later version, or
/// another program's database, is refused untouched.
void migrate_sqlite(SqlConnection& connection, const Path& path);

}  // namespace jobwarden
