#include "storage/cluster_store/forgotten_users.hpp"

#include "base/os/clock.hpp"

namespace jobwarden {

void hold_off_forgetting(PostgresConnection& store) {
  // The shared form of store.lock("forgetting").
  store.query("SELECT pg_advisory_xact_lock_shared(hashtextextended('jobwarden forgetting', 0))");
}

void begin_forgetting(PostgresConnection& store) {
  // The whole cluster waits behind us, also if our host dies here.
  store.execute_script(
      "SET LOCAL lock_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '20s'");
  try {
    for (const char* name : {"forgetting", "expiry", "intake"}) store.lock(name);
  } catch (const Failure&) {
    if (store.is_lost()) throw;
    throw Failure(ErrorKind::refused, "a worker or a backfill kept the store busy; try again");
  }
}

void note_forgotten_user(PostgresConnection& store, const std::string& name, Forgetting how) {
  store.query(
      "INSERT INTO forgotten_user SELECT salt, sha256(convert_to(salt || $1, 'UTF8')), $2, $3"
      " FROM CAST(gen_random_uuid() AS TEXT) AS salt",
      name, wall_now(), how == Forgetting::name_only);
}

JobNotice NoticeSieve::passed(const JobNotice& notice) {
  if (!notice.user) return notice;
  const Forgettings& forgettings = forgettings_of(*notice.user);
  // Later jobs are recorded: the name may have been given to somebody else.
  for (const auto& [time, how] : forgettings) {
    if (notice.start.value_or(notice.end.value_or(Time())) <= time) return forgotten(notice, how);
  }
  // A later end may be that of an earlier start. Whose job it is, the start says.
  return forgettings.empty() || notice.start ? notice : forgotten(notice, Forgetting::name_only);
}

const NoticeSieve::Forgettings& NoticeSieve::forgettings_of(const std::string& name) {
  if (by_name_.empty()) hold_off_forgetting(store_);
  const auto [entry, is_new] = by_name_.try_emplace(name);
  if (!is_new) return entry->second;
  auto rows = store_.query("SELECT * FROM forgettings_of($1)", name);
  Time time;
  for (bool keeps_totals = false; rows.next(time, keeps_totals);)
    entry->second.emplace_back(time, keeps_totals ? Forgetting::name_only : Forgetting::wholly);
  return entry->second;
}

}  // namespace jobwarden
