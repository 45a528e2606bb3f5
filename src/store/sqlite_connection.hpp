#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"
#include "os/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace jobwarden {

/// A running statement. Errors throw Failure.
class SqliteRows {
 public:
  template <class... Values>
  SqliteRows(sqlite3* database, std::string_view sql, const Values&... values)
      : SqliteRows(database, sql) {
    (bind(values), ...);
  }
  SqliteRows(sqlite3* database, std::string_view sql);

  /// Moves to the next row and reads its columns into `values`, in order.
  template <class... Values>
  bool next(Values&... values) {
    if (!step()) return false;
    [[maybe_unused]] int column = 0;
    (read(column++, values), ...);
    return true;
  }

 private:
  bool step();
  void check(int status) const;

  void bind(std::nullopt_t /*null*/);
  void bind(std::int64_t value);
  void bind(double value);
  void bind(std::string_view value);
  void bind(int value) { bind(std::int64_t{value}); }
  void bind(Duration value) { bind(value.count()); }
  void bind(Time value) { bind(value.time_since_epoch()); }
  template <class Value>
  void bind(const std::optional<Value>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  void read(int column, double& value) const;
  void read(int column, std::string& value) const;
  void read(int column, std::integral auto& value) const {
    value = static_cast<std::remove_reference_t<decltype(value)>>(integer(column));
  }
  void read(int column, Duration& value) const { value = Duration(integer(column)); }
  void read(int column, Time& value) const { value = Time(Duration(integer(column))); }
  template <class Value>
  void read(int column, std::optional<Value>& value) const {
    is_null(column) ? value.reset() : read(column, value.emplace());
  }

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

class SqliteConnection {
 public:
  SqliteConnection(const Path& path, bool create);

  template <class... Values>
  SqliteRows query(std::string_view sql, const Values&... values) {
    return SqliteRows(database_.get(), sql, values...);
  }

  template <class... Values>
  void execute(std::string_view sql, const Values&... values) {
    for (auto rows = query(sql, values...); rows.next();) {
    }
  }

  /// The first column of the first row.
  template <class... Values>
  std::int64_t integer(std::string_view sql, const Values&... values) {
    std::int64_t value = 0;
    query(sql, values...).next(value);
    return value;
  }

  void execute_script(const std::string& sql);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

/// Rolls back unless committed.
class SqliteTransaction {
 public:
  enum class Mode : std::uint8_t { read, write };

  SqliteTransaction(SqliteConnection& connection, Mode mode);
  SqliteTransaction(const SqliteTransaction&) = delete;
  SqliteTransaction& operator=(const SqliteTransaction&) = delete;
  ~SqliteTransaction();

  void commit();

 private:
  SqliteConnection& connection_;
  bool open_ = true;
};

}  // namespace jobwarden
