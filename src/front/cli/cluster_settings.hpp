#pragma once

#include "front/cli/settings.hpp"
#include "storage/cluster_store/health_query.hpp"
#include "storage/shipping/host_spool.hpp"
#include "storage/sql/database_address.hpp"

/// What the commands of a cluster share.
namespace jobwarden {

/// Throws Failure unless --store is a PostgreSQL database.
DatabaseAddress cluster_store_from(const Settings& settings);

/// Nothing if it is the store.
std::optional<DatabaseAddress> accounting_from(const Settings& settings);

/// --cluster, else the scheduler's name for it, else "local".
std::string cluster_from(const Settings& settings, const std::string& schedulers);

Duration settle_time_from(const Settings& settings);

HealthOptions health_options_from(const Settings& settings);

}  // namespace jobwarden
