#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/job/job.hpp"
#include "model/spool/spool_names.hpp"
#include "storage/sql/database_address.hpp"
#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

namespace jobwarden {

/// $XDG_STATE_HOME/jobwarden.
Result<Path> state_folder();

/// Where a store and a user's files around it are.
class StoreLocation {
 public:
  /// From the `store` option; by default in the state folder. Touches no file.
  static Result<StoreLocation> resolve(const std::optional<std::string>& option);

  const DatabaseAddress& database() const { return database_; }
  /// For a journal. Nothing for a file, whose spool folder is its own.
  std::optional<std::string> server() const;
  /// Whether anybody but its owner may read it. Looks at the file.
  bool is_shared() const;
  Path spool_folder() const { return beside_.native() + ".raw"; }
  Path spool(const Job& job) const { return spool_folder() / (run_stem(job) + kSpoolExtension); }
  Path json(const Job& job) const { return beside_.parent_path() / (run_stem(job) + ".json"); }

  /// Creates the store if need be. Throws Failure.
  std::unique_ptr<Store> open() const;
  /// Null if there is no store yet.
  std::unique_ptr<Store> open_existing() const;

  /// The same two, for the tables that are not of reports.
  std::unique_ptr<SqlConnection> connect() const;
  std::unique_ptr<SqlConnection> connect_existing() const;

 private:
  StoreLocation(DatabaseAddress database, Path beside)
      : database_(std::move(database)), beside_(std::move(beside)) {}

  static std::string run_stem(const Job& job) {
    return file_stem(job) + "-" + job.run.value_or("");
  }

  DatabaseAddress database_;
  Path beside_;
};

}  // namespace jobwarden
