#include "analysis/report/health_text.hpp"
#include "analysis/report/json.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "storage/cluster_store/health_query.hpp"
#include "storage/shipping/shipper.hpp"

namespace jobwarden {

int health_command(const Settings& settings, const Operands& /*none*/) {
  const HealthOptions options = health_options_from(settings);
  const auto store = connect_to_cluster_store(cluster_store_from(settings));
  const SqlTransaction transaction(*store, Access::read);
  const Health health = examine_health(*store, options);
  const auto json = settings.text("json");
  if (json) or_throw(write_output(*json, to_json(health)));
  if (json != "-") or_throw(write_output("-", health_text(health)));
  return health.problems.empty() ? 0 : 1;
}

}  // namespace jobwarden
