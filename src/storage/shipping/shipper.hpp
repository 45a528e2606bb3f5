#pragma once

#include <span>

#include "storage/shipping/host_spool.hpp"
#include "storage/sql/postgres_connection.hpp"

/// From a host's spool into the store. A file goes only once the store has confirmed it, and
/// shipping it again adds nothing. These need only an agent's rights, and throw Failure.
namespace jobwarden {

/// Throws unless the address is that of a PostgreSQL store of this version.
std::unique_ptr<PostgresConnection> connect_to_cluster_store(const DatabaseAddress& address);

/// In the caller's transaction, and without the people who were forgotten. Returns how many were
/// new.
std::size_t insert_notices(PostgresConnection& store, std::span<const JobNotice> notices);

void ship_notices(PostgresConnection& store, const HostSpool& spool, const Log& log);

/// Notices and samples, over a connection of its own. `spool_cap` is in bytes.
void ship_spool(const DatabaseAddress& address, const HostSpool& spool, std::uint64_t spool_cap,
                const Log& log);

}  // namespace jobwarden
