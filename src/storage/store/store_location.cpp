#include "storage/store/store_location.hpp"

#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "base/os/file_system.hpp"
#include "storage/sql/sqlite_connection.hpp"
#include "storage/store/postgres_migrations.hpp"
#include "storage/store/sql_store.hpp"
#include "storage/store/sqlite_migrations.hpp"

namespace jobwarden {
namespace {

/// We never ask for WAL mode, but it stays with a file once any tool has. Its index is shared
/// memory, which other hosts do not see.
void leave_wal_mode(SqlConnection& connection, const Path& file) {
  // With this, SQLite reads a log without that index.
  connection.execute_script("PRAGMA locking_mode = EXCLUSIVE");
  std::string mode;
  connection.query("PRAGMA journal_mode").next(mode);
  if (mode == "wal") {
    migrate_sqlite(connection, file);  // Refuses what is not ours to change.
    connection.execute_script("PRAGMA journal_mode = DELETE");
  }
  // The lock goes at the next read.
  connection.execute_script("PRAGMA locking_mode = NORMAL; PRAGMA user_version");
}

/// Up to format 2 of the store, everybody could read the state folder.
void close_state_folder(const Path& store) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const Path folder = state_folder().value_or(Path());
  if (!fs::equivalent(folder, store.parent_path(), ignored)) return;
  for (const Path& path : {folder, store}) {
    if ((fs::status(path, ignored).permissions() & fs::perms::others_read) != fs::perms::none) {
      fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                      ignored);
    }
  }
}

}  // namespace

Result<Path> state_folder() {
  if (const auto state = variable("XDG_STATE_HOME")) return Path(*state) / "jobwarden";
  if (const auto home = home_folder()) return Path(*home) / ".local/state/jobwarden";
  return because("there is no home folder for the store; give --store");
}

Result<StoreLocation> StoreLocation::resolve(const std::optional<std::string>& option) {
  const auto folder = state_folder();
  if (!option && !folder) return tl::unexpected(folder.error());
  return DatabaseAddress::parse(option ? *option : (*folder / "jobs.db").string())
      .map([&](const DatabaseAddress& database) {
        // Under another name, or the default store would take these spools for its own.
        return StoreLocation(database, database.is_postgres() ? folder.value_or(".") / "postgresql"
                                                              : database.file());
      });
}

bool StoreLocation::is_shared() const {
  using std::filesystem::perms;
  if (database_.is_postgres()) return true;
  std::error_code ignored;
  const perms mode = std::filesystem::status(database_.file(), ignored).permissions();
  return (mode & (perms::group_read | perms::others_read)) != perms::none;
}

std::optional<std::string> StoreLocation::server() const {
  return database_.is_postgres() ? std::optional(printable(database_.name())) : std::nullopt;
}

std::unique_ptr<Store> StoreLocation::open() const { return make_sql_store(connect()); }

std::unique_ptr<Store> StoreLocation::open_existing() const {
  auto connection = connect_existing();
  if (!connection) return nullptr;
  std::optional<std::string> only_user;
  if (database_.is_postgres()) {
    connection
        ->query(
            "SELECT CAST(current_user AS TEXT) WHERE NOT sees_every_job()"
            " AND NOT EXISTS (SELECT FROM project_leader WHERE user_name = current_user)")
        .next(only_user);
  }
  return make_sql_store(std::move(connection), only_user);
}

std::unique_ptr<SqlConnection> StoreLocation::connect() const {
  if (database_.is_postgres()) {
    auto connection = std::make_unique<PostgresConnection>(database_);
    if (!has_schema(*connection)) migrate_postgres(*connection);
    return connection;
  }
  auto connection = connect_to_sqlite(database_.file(), true);
  if (shared_file_system(database_.file())) leave_wal_mode(*connection, database_.file());
  if (is_outdated(*connection, database_.file())) {
    migrate_sqlite(*connection, database_.file());
    close_state_folder(database_.file());
  }
  return connection;
}

std::unique_ptr<SqlConnection> StoreLocation::connect_existing() const {
  if (database_.is_postgres()) {
    auto connection = std::make_unique<PostgresConnection>(database_);
    if (!has_schema(*connection)) return nullptr;
    return connection;
  }
  std::error_code error;
  // An empty one is what a full disk leaves of the first run's.
  const bool is_empty = std::filesystem::file_size(database_.file(), error) == 0;
  if (is_empty || error == std::errc::no_such_file_or_directory ||
      error == std::errc::not_a_directory)
    return nullptr;
  try {
    return connect();
  } catch (const Failure&) {
    if (!is_outdated(*connect_to_sqlite(database_.file(), false), database_.file())) throw;
  }
  // One that is read-only, or on a full disk, cannot be upgraded where it is.
  auto copy = copy_of_sqlite(database_.file());
  migrate_sqlite(*copy, database_.file());
  copy->execute_script("PRAGMA query_only = ON");
  return copy;
}

}  // namespace jobwarden
