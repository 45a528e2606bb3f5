#include "storage/store/sqlite_migrations.hpp"

#include <array>

namespace jobwarden {
namespace {

constexpr std::int64_t kApplicationId = 0x4a4f4257;  // "JOBW"

// Step N leads from version N to N + 1. A step that was released never changes.
constexpr std::array kSteps = {
#include "storage/store/sqlite_schema_1.sql.inc"
    ,
#include "storage/store/schema_2.sql.inc"
    ,
#include "storage/store/schema_3.sql.inc"
    "\n"
#include "storage/store/centre_3.sql.inc"
    "\n"
#include "storage/store/sqlite_views_3.sql.inc"
    "\n"
#include "storage/store/views_3.sql.inc"
    "\n"
#include "storage/store/mailed_3.sql.inc"
    "\n"
#include "storage/store/leaders_3.sql.inc"
};
constexpr auto kCurrentVersion = std::ssize(kSteps);

std::int64_t checked_version(SqlConnection& connection, const Path& path) {
  const auto version = connection.integer("PRAGMA user_version");
  const bool blank = version == 0 && connection.integer("SELECT count(*) FROM sqlite_master") == 0;
  if (version < 0 || (!blank && connection.integer("PRAGMA application_id") != kApplicationId)) {
    throw Failure("{} is another program's database, not a jobwarden store", path.string());
  }
  if (version > kCurrentVersion) {
    throw later_format("store " + path.string(), version, kCurrentVersion);
  }
  return version;
}

void take_steps(SqlConnection& connection, const Path& path) {
  SqlTransaction writing(connection, Access::write);
  // Another process may have migrated while this one waited for the lock.
  for (auto step = checked_version(connection, path); step < kCurrentVersion; ++step) {
    connection.execute_script(kSteps.at(step));
  }
  connection.execute_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                        kApplicationId, kCurrentVersion));
  writing.commit();
}

}  // namespace

bool is_outdated(SqlConnection& connection, const Path& path) {
  const SqlTransaction reading(connection, Access::read);
  return checked_version(connection, path) < kCurrentVersion;
}

void migrate_sqlite(SqlConnection& connection, const Path& path) {
  if (is_outdated(connection, path)) take_steps(connection, path);
}

}  // namespace jobwarden
