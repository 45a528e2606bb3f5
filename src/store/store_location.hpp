#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "job/job.hpp"
#include "os/files.hpp"

namespace jobwarden {

/// Where a local store and the files around it are. Touches no file.
class StoreLocation {
 public:
  /// From the `store` option; by default under $XDG_STATE_HOME.
  static Result<StoreLocation> resolve(const std::optional<std::string>& option);

  const Path& database() const { return database_; }
  Path spool_folder() const { return database_.native() + ".raw"; }
  Path spool(const Job& job) const { return spool_folder() / (file_stem(job) + ".spool"); }
  Path json(const Job& job) const { return database_.parent_path() / (file_stem(job) + ".json"); }

 private:
  explicit StoreLocation(Path database) : database_(std::move(database)) {}

  Path database_;
};

}  // namespace jobwarden
