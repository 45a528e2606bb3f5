#pragma once

#include "base/core/log.hpp"
#include "storage/sql/database_address.hpp"

/// `db migrate`. Each can be repeated, says what it found, and throws Failure.
namespace jobwarden {

/// The roles, the schema and, where the server has TimescaleDB, the hypertable.
void set_up_cluster_store(const DatabaseAddress& address, const Log& say);

void set_up_accounting(const DatabaseAddress& address, const Log& say);

}  // namespace jobwarden
