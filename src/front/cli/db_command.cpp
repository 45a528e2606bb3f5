#include <iostream>

#include "app/people/forget_user.hpp"
#include "base/core/text.hpp"
#include "cluster/publish/accounting.hpp"
#include "cluster/worker/setup.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"
#include "front/cli/store_access.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

/// A config file must not answer for the person at the terminal.
bool is_on_for_this_call(const Settings& settings, OptionName name) {
  return settings.text_for_this_call(name) && settings.is_on(name);
}

void require_yes(const std::string& question) {
  print_error(printable(question) + " This cannot be undone. [y/N] ");
  std::string answer;
  if (!std::getline(std::cin, answer)) print_error("\n");
  answer = lower_case(trim(answer));
  if (answer != "y" && answer != "yes")
    throw Failure(ErrorKind::refused, "nothing was changed; answer y, or give --yes");
}

}  // namespace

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

int db_forget_command(const Settings& settings, const Operands& /*none*/) {
  const auto user = settings.text_for_this_call("user");
  if (!user) throw Failure("say whom to forget with --user");
  const bool anonymizes = settings.is_on("anonymize");
  const auto store = or_throw(StoreLocation::resolve(settings.text("store")));
  const auto confirm = [&](std::size_t jobs) {
    if (is_on_for_this_call(settings, "yes")) return;
    require_yes(fmt::format("Forget {} in {}, and {} their {}?", excerpt(*user),
                            store.database().name(), anonymizes ? "anonymize" : "delete",
                            counted(jobs, "job")));
  };
  // Killed runs are stored first, so that they are forgotten with the others.
  recover_and_open(settings, {});
  forget_user({.store = store,
               .user = *user,
               .how = anonymizes ? Forgetting::name_only : Forgetting::wholly,
               .accounting = accounting_from(settings),
               .publish_dir = settings.text("publish-dir"),
               .confirm = confirm,
               .say = log_line});
  return 0;
}

}  // namespace jobwarden
