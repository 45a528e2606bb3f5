#pragma once

#include "model/job/health.hpp"
#include "storage/sql/postgres_connection.hpp"

namespace jobwarden {

struct HealthOptions {
  Duration patience{};  ///< For an agent's samples, and for a task that is due.
  Duration settle{};    ///< As the workers have it.
  std::optional<std::string> cluster;
  std::vector<std::string>
      nodes;  ///< Those that should have an agent. Empty: all that have had one.
};

/// In the caller's transaction.
Health examine_health(SqlConnection& store, const HealthOptions& options);

/// Notes for examine_health() that the backfill has run.
void note_backfill(SqlConnection& store);

}  // namespace jobwarden
