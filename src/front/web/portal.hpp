#pragma once

#include <set>

#include "analysis/findings/rules.hpp"
#include "app/query/visits.hpp"
#include "base/core/log.hpp"
#include "model/samples/node_types.hpp"
#include "storage/cluster_store/health_query.hpp"

namespace jobwarden {

/// Behind a site's sign-in proxy.
struct ProxyOptions {
  Path socket;
  std::string user_header;
  std::set<std::string> auditors;
};

struct PortalOptions {
  StoreLocation store;
  const Catalogue& catalogue;
  const Rules& rules;
  const NodeTypes& node_types;
  TimeZone zone;
  Tariff tariff;
  HealthOptions health;
  std::optional<std::uint16_t> port;
  std::optional<ProxyOptions> proxy;
  Visits::Unsaved unsaved_runs;
  /// The figures and plots of a part of a job's time, if its raw readings are at hand.
  std::function<std::optional<JobReport>(const Visit&, const Job&, Span)> stretch_of;
  Log announce;  ///< Of the address to open.
  Log log;
};

/// Serves until SIGINT or SIGTERM. Throws Failure if it cannot start.
void run_portal(const PortalOptions& options);

}  // namespace jobwarden
