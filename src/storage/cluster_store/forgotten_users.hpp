#pragma once

#include <map>

#include "model/job/forgetting.hpp"
#include "storage/sql/postgres_connection.hpp"

/// The table `forgotten_user`. The caller holds the transaction.
namespace jobwarden {

/// For whoever may write a name: nobody is forgotten until the transaction ends.
void hold_off_forgetting(PostgresConnection& store);

/// Waits for all of those and for the workers' upkeep, and keeps them waiting in turn.
void begin_forgetting(PostgresConnection& store);

/// From now on, NoticeSieve takes the name out of the jobs that have started by now.
void note_forgotten_user(PostgresConnection& store, const std::string& name, Forgetting how);

/// Keeps forgotten people from coming back with a backfill, or with a spool that was late.
class NoticeSieve {
 public:
  explicit NoticeSieve(PostgresConnection& store) : store_(store) {}

  JobNotice passed(const JobNotice& notice);

 private:
  using Forgettings = std::vector<std::pair<Time, Forgetting>>;

  const Forgettings& forgettings_of(const std::string& name);

  PostgresConnection& store_;
  std::map<std::string, Forgettings> by_name_;
};

}  // namespace jobwarden
