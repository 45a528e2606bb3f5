#include "store/store_location.hpp"

#include "os/environment.hpp"
#include "store/postgres_migrations.hpp"
#include "store/sql_store.hpp"
#include "store/sqlite_connection.hpp"
#include "store/sqlite_migrations.hpp"

namespace jobwarden {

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

std::unique_ptr<Store> StoreLocation::open() const {
  if (database_.is_postgres()) {
    auto connection = std::make_unique<PostgresConnection>(database_);
    if (!has_schema(*connection)) migrate_postgres(*connection);
    return make_sql_store(std::move(connection));
  }
  auto connection = connect_to_sqlite(database_.file(), true);
  migrate_sqlite(*connection, database_.file());
  return make_sql_store(std::move(connection));
}

std::unique_ptr<Store> StoreLocation::open_existing() const {
  if (database_.is_postgres()) {
    auto connection = std::make_unique<PostgresConnection>(database_);
    if (!has_schema(*connection)) return nullptr;
    std::optional<std::string> only_user;
    connection->query("SELECT CAST(current_user AS TEXT) WHERE NOT sees_every_job()")
        .next(only_user);
    return make_sql_store(std::move(connection), only_user);
  }
  std::error_code error;
  return std::filesystem::exists(database_.file(), error) || error ? open() : nullptr;
}

}  // namespace jobwarden
