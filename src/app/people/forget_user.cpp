#include "app/people/forget_user.hpp"

#include "app/people/personal_files.hpp"
#include "base/core/text.hpp"
#include "cluster/publish/accounting.hpp"
#include "cluster/publish/user_folder.hpp"
#include "cluster/worker/forget_jobs.hpp"
#include "storage/cluster_store/forgotten_users.hpp"
#include "storage/store/forget_reports.hpp"

namespace jobwarden {
namespace {

/// Afterwards nothing would tell that there are files left.
void require_publish_dir(PostgresConnection& store, const ForgetRequest& request) {
  if (store.integer("SELECT count(*) FROM published_file WHERE user_name = $1", request.user) == 0)
    return;
  if (!request.publish_dir) {
    throw Failure(ErrorKind::refused, "{} has published files; give the workers' --publish-dir",
                  excerpt(request.user));
  }
  const Path records = *request.publish_dir / folder_name(request.user, FolderOf::records);
  if (std::error_code error; !std::filesystem::is_directory(records, error))
    throw Failure(ErrorKind::not_found,
                  "there is no folder {}; give the workers' --publish-dir, or make that folder if "
                  "you have removed it",
                  records.string());
}

std::unique_ptr<SqlConnection> existing_accounting(const DatabaseAddress& address) {
  std::error_code ignored;
  if (address.is_postgres() || std::filesystem::exists(address.file(), ignored)) {
    auto database = connect_to_accounting(address);
    if (has_accounting_table(*database, address.is_postgres())) return database;
  }
  throw Failure(ErrorKind::not_found, "{} has no table job_accounting", address.name());
}

/// The free space of a SQLite file can still hold rows that were deleted at any time.
void wipe_free_space(SqlConnection& database, const DatabaseAddress& address) {
  if (!address.is_postgres()) database.execute_script("VACUUM");
}

}  // namespace

void forget_user(const ForgetRequest& request) {
  const auto& [location, user, how, apart, publish_dir, confirm, say] = request;
  const auto store = location.connect_existing();
  if (!store)
    throw Failure(ErrorKind::not_found, "there is no store at {}", location.database().name());
  auto* server = dynamic_cast<PostgresConnection*>(store.get());
  if (server != nullptr) require_publish_dir(*server, request);
  const auto accounting = apart ? existing_accounting(*apart) : nullptr;
  confirm(store->integer("SELECT count(*) FROM job WHERE user_name = $1", user));

  // Files go before the commit, while the store still says that there are some.
  std::size_t files = server == nullptr ? remove_run_files(location, user) : 0;
  SqlTransaction transaction(*store, Access::write);
  if (server != nullptr) {
    begin_forgetting(*server);
    // Many files on a shared file system take their time.
    server->execute_script("SET LOCAL idle_in_transaction_session_timeout = '15min'");
    require_publish_dir(*server, request);  // A worker may have published meanwhile.
    forget_scheduled_jobs(*server, user, how);
  }
  const std::size_t jobs = forget_reports(*store, user, how);
  if (has_accounting_table(*store, server != nullptr)) forget_accounting(*store, user, how);
  if (publish_dir) files += remove_published_files(*publish_dir, user, say);
  transaction.commit();
  wipe_free_space(*store, location.database());

  if (apart) {
    forget_accounting(*accounting, user, how);
    wipe_free_space(*accounting, *apart);
    share_leaders(*store, apart);
  }
  say(fmt::format("{} {}, and removed {}", how == Forgetting::wholly ? "deleted" : "anonymized",
                  counted(jobs, "job"), counted(files, "file")));
  if (server != nullptr &&
      server->integer("SELECT count(*) FROM pg_roles WHERE rolname = $1", user) > 0)
    say("the server still has a login of that name, which a superuser can drop with DROP USER");
}

}  // namespace jobwarden
