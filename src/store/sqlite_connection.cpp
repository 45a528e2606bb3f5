#include "store/sqlite_connection.hpp"

#include <sqlite3.h>

namespace jobwarden {
namespace {

constexpr int kLockWaitMilliseconds = 8000;

[[noreturn]] void fail(sqlite3* database) {
  throw Failure("store {}: {}", sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
}

}  // namespace

SqliteRows::SqliteRows(sqlite3* database, std::string_view sql)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  check(
      sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  statement_.reset(statement);
}

void SqliteRows::check(int status) const {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) fail(database_);
}

bool SqliteRows::step() {
  const int status = sqlite3_step(statement_.get());
  check(status);
  return status == SQLITE_ROW;
}

void SqliteRows::bind(std::nullopt_t /*null*/) {
  check(sqlite3_bind_null(statement_.get(), ++bound_));
}

void SqliteRows::bind(std::int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), ++bound_, value));
}

void SqliteRows::bind(double value) {
  check(sqlite3_bind_double(statement_.get(), ++bound_, value));
}

void SqliteRows::bind(std::string_view value) {
  // A null pointer would bind NULL instead of the empty text.
  const char* text = value.empty() ? "" : value.data();
  check(sqlite3_bind_text64(statement_.get(), ++bound_, text, value.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8));
}

bool SqliteRows::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

std::int64_t SqliteRows::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

void SqliteRows::read(int column, double& value) const {
  value = sqlite3_column_double(statement_.get(), column);
}

void SqliteRows::read(int column, std::string& value) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  value.assign(text == nullptr ? "" : text, sqlite3_column_bytes(statement_.get(), column));
}

SqliteConnection::SqliteConnection(const Path& path, bool create)
    : database_(nullptr, sqlite3_close) {
  sqlite3* database = nullptr;
  // Readers also ask for write access: after a crash somebody has to roll the journal back.
  const int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);
  const int status = sqlite3_open_v2(path.c_str(), &database, flags, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) throw Failure("store {}: {}", path.string(), sqlite3_errstr(status));
  sqlite3_busy_timeout(database, kLockWaitMilliseconds);
  execute("PRAGMA foreign_keys = ON");
}

void SqliteConnection::execute_script(const std::string& sql) {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    fail(database_.get());
  }
}

SqliteTransaction::SqliteTransaction(SqliteConnection& connection, Mode mode)
    : connection_(connection) {
  // A reader that turns into a writer fails at once on a lock, where IMMEDIATE waits its turn.
  connection.execute(mode == Mode::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

SqliteTransaction::~SqliteTransaction() {
  try {
    if (open_) connection_.execute("ROLLBACK");
  } catch (const std::exception&) {
    return;  // After some errors SQLite has rolled back already.
  }
}

void SqliteTransaction::commit() {
  connection_.execute("COMMIT");
  open_ = false;
}

}  // namespace jobwarden
