#include "cluster/publish/accounting.hpp"
#include "cluster/worker/setup.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

int db_migrate_command(const Settings& settings, const Operands& /*none*/) {
  const auto store = or_throw(StoreLocation::resolve(settings.text("store")));
  const auto accounting = accounting_from(settings);
  if (store.database().is_postgres()) {
    set_up_cluster_store(store.database(), log_line);
  } else {
    store.open();
    log_line(store.database().name() + " is up to date");
  }
  set_up_accounting(accounting.value_or(store.database()), log_line);
  share_leaders(*store.connect(), accounting);
  return 0;
}

}  // namespace jobwarden
