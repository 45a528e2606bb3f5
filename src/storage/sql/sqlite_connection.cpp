#include "storage/sql/sqlite_connection.hpp"

#include <sqlite3.h>
#include <sys/stat.h>

#include "base/core/overloaded.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr int kLockWaitMilliseconds = 8000;
constexpr int kOldestSqlite = 3'034'000;

int bind_value(sqlite3_stmt* statement, int index, const SqlValue& value) {
  return std::visit(
      Overloaded{[&](std::monostate) { return sqlite3_bind_null(statement, index); },
                 [&](std::int64_t whole) { return sqlite3_bind_int64(statement, index, whole); },
                 [&](double number) { return sqlite3_bind_double(statement, index, number); },
                 [&](const std::string& text) {
                   return sqlite3_bind_text64(statement, index, text.data(), text.size(),
                                              SQLITE_STATIC, SQLITE_UTF8);
                 },
                 [&](const Blob& blob) {
                   return sqlite3_bind_blob64(statement, index, blob.bytes.data(),
                                              blob.bytes.size(), SQLITE_STATIC);
                 },
                 [](const auto&) -> int { throw Failure("SQLite has no arrays or timestamps"); }},
      value);
}

SqlValue column_value(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(statement, column)};
  if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  std::string bytes(data == nullptr ? "" : data, sqlite3_column_bytes(statement, column));
  if (type == SQLITE_BLOB) return Blob{std::move(bytes)};
  return bytes;
}

class SqliteConnection final : public SqlConnection {
 public:
  SqliteConnection(const Path& path, bool create) : database_(nullptr, sqlite3_close) {
    if (sqlite3_libversion_number() < kOldestSqlite)
      throw Failure("the store needs SQLite 3.34 or later, and this is {}", sqlite3_libversion());
    sqlite3* database = nullptr;
    // Readers also ask for write access: after a crash somebody has to roll the journal back.
    const int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);
    const int status = sqlite3_open_v2(path.c_str(), &database, flags, nullptr);
    database_.reset(database);
    if (status != SQLITE_OK) throw Failure("store {}: {}", path.string(), sqlite3_errstr(status));
    sqlite3_busy_timeout(database, kLockWaitMilliseconds);
    execute_script("PRAGMA foreign_keys = ON");
  }

  SqlRows run(const std::string& sql, std::span<const SqlValue> parameters) override {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    // To SQLite "$2" is a name, and its index depends on where it first appears.
    for (int index = sqlite3_bind_parameter_count(statement); index > 0; --index) {
      const auto number = parse_number<int>(sqlite3_bind_parameter_name(statement, index) + 1);
      check(bind_value(statement, index, parameters[number.value_or(index) - 1]));
    }
    const int columns = sqlite3_column_count(statement);
    std::vector<SqlValue> cells;
    while (check(sqlite3_step(statement)) == SQLITE_ROW) {
      for (int column = 0; column < columns; ++column)
        cells.push_back(column_value(statement, column));
    }
    const std::size_t count =
        columns > 0 ? cells.size() / columns : sqlite3_changes(database_.get());
    return {std::move(cells), static_cast<std::size_t>(columns), count};
  }

  void execute_script(const std::string& sql) override {
    check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  void begin(Access access) override {
    // A reader that turns into a writer fails at once on a lock, where IMMEDIATE waits its turn.
    execute_script(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
  }

  std::int64_t add_row(const std::string& sql, std::span<const SqlValue> parameters,
                       std::string_view /*key*/) override {
    run(sql, parameters);
    return sqlite3_last_insert_rowid(database_.get());
  }

  void copy_from(const SqliteConnection& source) {
    sqlite3_backup* copy =
        sqlite3_backup_init(database_.get(), "main", source.database_.get(), "main");
    const int status = sqlite3_backup_step(copy, -1);
    sqlite3_backup_finish(copy);
    if (status != SQLITE_DONE) throw Failure("cannot copy the store: {}", sqlite3_errstr(status));
  }

  // A writer has the whole file.
  void lock(const std::string& /*name*/) override {}

 private:
  int check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
    throw Failure("store {}: {}", sqlite3_db_filename(database_.get(), "main"),
                  sqlite3_errmsg(database_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace

std::unique_ptr<SqlConnection> connect_to_sqlite(const Path& path, bool create) {
  if (create) {
    or_throw(make_private_folder(path.parent_path()));
    // SQLite would let everybody read it. No descriptor is opened: closing one drops our locks.
    ::mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  }
  return std::make_unique<SqliteConnection>(path, create);
}

std::unique_ptr<SqlConnection> copy_of_sqlite(const Path& path) {
  auto copy = std::make_unique<SqliteConnection>("", true);
  copy->copy_from(SqliteConnection(path, false));
  return copy;
}

}  // namespace jobwarden
