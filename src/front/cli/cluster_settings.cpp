#include "front/cli/cluster_settings.hpp"

#include "base/core/host_list.hpp"

namespace jobwarden {

DatabaseAddress cluster_store_from(const Settings& settings) {
  const auto store = settings.parsed("store", DatabaseAddress::parse);
  if (!store || !store->is_postgres()) throw Failure("this command needs --store postgresql://...");
  return *store;
}

std::optional<DatabaseAddress> accounting_from(const Settings& settings) {
  if (settings.text("accounting") == settings.text("store")) return std::nullopt;
  return settings.parsed("accounting", DatabaseAddress::parse);
}

std::string cluster_from(const Settings& settings, const std::string& schedulers) {
  return settings.text("cluster").value_or(schedulers.empty() ? "local" : schedulers);
}

HealthOptions health_options_from(const Settings& settings) {
  return {.patience = settings.seconds("silent-seconds").value_or(std::chrono::minutes(10)),
          .settle = settle_time_from(settings),
          .cluster = settings.text_for_this_call("cluster"),
          .nodes = settings.parsed("nodes", expand_host_list).value_or(std::vector<std::string>())};
}

Duration settle_time_from(const Settings& settings) {
  return from_seconds(settings.non_negative("settle-seconds").value_or(180));
}

}  // namespace jobwarden
