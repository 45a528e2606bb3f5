#include "store/store_location.hpp"

#include "os/environment.hpp"

namespace jobwarden {

Result<StoreLocation> StoreLocation::resolve(const std::optional<std::string>& option) {
  Path database;
  if (option) {
    // The URL itself stays out of the message: it may hold a password.
    if (option->find("://") != std::string::npos) {
      return because("--store takes the path of a SQLite file; this version cannot use a URL");
    }
    database = *option;
  } else if (const auto state = variable("XDG_STATE_HOME")) {
    database = Path(*state) / "jobwarden/jobs.db";
  } else if (const auto home = home_folder()) {
    database = Path(*home) / ".local/state/jobwarden/jobs.db";
  } else {
    return because("there is no home folder for the store; give --store");
  }
  // Absolute, so that SQLite cannot take it for ":memory:" or a "file:" URI.
  std::error_code error;
  database = std::filesystem::absolute(database, error);
  if (error) return because("cannot locate the store: {}", error.message());
  return StoreLocation(database);
}

}  // namespace jobwarden
