#include "front/cli/cluster_settings.hpp"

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

}  // namespace jobwarden
