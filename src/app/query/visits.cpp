#include "app/query/visits.hpp"

#include "base/core/on_exit.hpp"
#include "storage/store/sql_store.hpp"

namespace jobwarden {
namespace {

/// A borrowed connection. On PostgreSQL each transaction says for whom it is, and nothing of that
/// outlasts it, so neither the next visitor nor PgBouncer can be given another's rights.
class VisitorsConnection final : public SqlConnection {
 public:
  VisitorsConnection(SqlConnection& lent, bool is_postgres, Visitor visitor)
      : lent_(lent), is_postgres_(is_postgres), visitor_(std::move(visitor)) {}

  SqlRows run(const std::string& sql, std::span<const SqlValue> parameters) override {
    return lent_.run(sql, parameters);
  }
  void execute_script(const std::string& sql) override { lent_.execute_script(sql); }
  void lock(const std::string& name) override { lent_.lock(name); }

  void begin(Access access) override {
    lent_.begin(access);
    if (!is_postgres_) return;
    const std::string limit = fmt::format("SELECT set_config('statement_timeout', '{}s', true)",
                                          to_seconds(Visits::kPatience));
    if (!visitor_.name) {
      lent_.query(limit);
      return;
    }
    lent_.query(limit +
                    ", set_config('jobwarden.viewer', $1, true), set_config('jobwarden.sees_all', "
                    "$2, true),"
                    " set_config('role', 'jobwarden_portal', true)",
                visitor_.name, visitor_.sees_all ? "on" : "off");
  }

 private:
  SqlConnection& lent_;
  bool is_postgres_;
  Visitor visitor_;
};

bool still_answers(SqlConnection& connection) {
  try {
    connection.execute_script("SELECT 1");
    return true;
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace

Visit::Visit(SqlConnection* database, bool is_postgres, Visitor visitor,
             std::span<const JobReport> unsaved)
    : database_(database),
      is_postgres_(is_postgres),
      visitor_(std::move(visitor)),
      viewer_(find_viewer()),
      jobs_(open_store(), unsaved, [](const std::string& /*remark*/) {}) {}

std::unique_ptr<SqlConnection> Visit::as_visitor() const {
  return std::make_unique<VisitorsConnection>(*database_, is_postgres_, visitor_);
}

std::optional<Viewer> Visit::find_viewer() const {
  std::optional<std::string> name = visitor_.sees_all ? std::nullopt : visitor_.name;
  if (database_ == nullptr) return name ? std::optional(Viewer{*name}) : std::nullopt;
  const bool is_the_login = is_postgres_ && !visitor_.name;
  if (!name && !is_the_login) return std::nullopt;
  const auto database = as_visitor();
  const SqlTransaction transaction(*database, Access::read);
  if (is_the_login)
    database->query("SELECT CAST(current_user AS TEXT) WHERE NOT sees_every_job()").next(name);
  if (!name) return std::nullopt;
  return Viewer{*name,
                database->query("SELECT project FROM project_leader WHERE user_name = $1", name)
                    .column<std::string>()};
}

std::unique_ptr<Store> Visit::open_store() const {
  if (database_ == nullptr) return nullptr;
  return make_sql_store(as_visitor(), viewer_ && viewer_->projects.empty()
                                          ? std::optional(viewer_->user)
                                          : std::nullopt);
}

JobFilter Visit::confined(JobFilter filter) const {
  filter.viewer = viewer_;
  return filter;
}

void Visit::in_cluster_store(const std::function<void(SqlConnection&)>& ask) const {
  if (database_ == nullptr || !is_postgres_) return;
  const auto database = as_visitor();
  SqlTransaction transaction(*database, Access::write);
  ask(*database_);
  transaction.commit();
}

std::unique_ptr<SqlConnection> Visits::begin_turn() {
  std::unique_lock lock(mutex_);
  if (!turn_ended_.wait_for(lock, kPatience, [&] { return at_work_ < kAtOnce; }))
    throw Failure("the store is too busy");
  ++at_work_;
  if (kept_.empty()) return nullptr;
  auto connection = std::move(kept_.back());
  kept_.pop_back();
  return connection;
}

void Visits::end_turn(std::unique_ptr<SqlConnection> connection) {
  const std::lock_guard lock(mutex_);
  if (connection) kept_.push_back(std::move(connection));
  --at_work_;
  turn_ended_.notify_one();
}

void Visits::visit(const Visitor& visitor, const std::function<void(const Visit&)>& look) {
  const bool is_postgres = location_.database().is_postgres();
  auto connection = begin_turn();
  // A file is opened quickly, and may have been replaced by the next time.
  const OnExit finish([&] { end_turn(is_postgres ? std::move(connection) : nullptr); });
  // Before the store is read, so that a run which ends meanwhile is in one of the two.
  const auto unsaved = unsaved_();
  if (connection && !still_answers(*connection)) connection.reset();
  if (!connection) connection = location_.connect_existing();
  try {
    look(Visit(connection.get(), is_postgres, visitor, unsaved));
  } catch (const Failure& failure) {
    if (failure.kind() == ErrorKind::broken) connection.reset();
    throw;
  }
}

}  // namespace jobwarden
