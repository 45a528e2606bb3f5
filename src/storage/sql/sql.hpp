#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/core/time.hpp"

/// SQL that runs on SQLite and PostgreSQL alike. Parameters are $1, $2 and so on. Times and
/// durations are nanoseconds, and flags are 0 or 1. Errors throw Failure.
namespace jobwarden {

struct Blob {
  std::string bytes;
};

/// PostgreSQL's timestamptz, in whole microseconds.
struct Timestamp {
  Time time;
};

/// Timestamps and arrays are for PostgreSQL alone.
using SqlValue =
    std::variant<std::monostate, std::int64_t, double, std::string, Blob, Timestamp,
                 std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>>;
using SqlRow = std::vector<SqlValue>;

template <class Value>
SqlValue sql_value(const Value& value) {
  if constexpr (std::is_same_v<Value, std::nullopt_t>) {
    return {};
  } else if constexpr (requires { value.has_value(); }) {
    return value ? sql_value(*value) : SqlValue();
  } else if constexpr (std::is_integral_v<Value>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::is_same_v<Value, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<Value, Time>) {
    return value.time_since_epoch().count();
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    return std::string(value);
  } else {
    return value;
  }
}

template <class... Values>
SqlRow sql_row(const Values&... values) {
  return {sql_value(values)...};
}

/// The whole result of a statement.
class SqlRows {
 public:
  /// `count` is of the rows that it returned or changed.
  SqlRows(std::vector<SqlValue> cells, std::size_t columns, std::size_t count)
      : cells_(std::move(cells)), columns_(columns), count_(count) {}

  std::size_t count() const { return count_; }

  /// Moves to the next row and reads its columns into `values`, in order.
  template <class... Values>
  bool next(Values&... values) {
    if (at_ == cells_.size()) return false;
    [[maybe_unused]] std::size_t cell = std::exchange(at_, at_ + columns_);
    (read(cells_.at(cell++), values), ...);
    return true;
  }

  /// Reads the last columns of the row that next() moved to.
  template <class Value>
  void last_columns(std::span<Value> values) {
    std::size_t cell = at_ - values.size();
    for (Value& value : values) read(cells_.at(cell++), value);
  }

  /// The first column of the remaining rows.
  template <class Value>
  std::vector<Value> column() {
    std::vector<Value> values;
    for (Value value{}; next(value);) values.push_back(value);
    return values;
  }

 private:
  template <class Value>
  static void read(SqlValue& cell, Value& value) {
    if constexpr (std::is_same_v<Value, SqlValue>) {
      value = std::move(cell);
    } else if constexpr (requires { value.has_value(); }) {
      std::holds_alternative<std::monostate>(cell) ? value.reset() : read(cell, value.emplace());
    } else if constexpr (std::is_integral_v<Value> || std::is_same_v<Value, Duration>) {
      value = static_cast<Value>(take<std::int64_t>(cell));
    } else if constexpr (std::is_same_v<Value, Time>) {
      const auto* stamp = std::get_if<Timestamp>(&cell);
      value = stamp != nullptr ? stamp->time : Time(Duration(take<std::int64_t>(cell)));
    } else if constexpr (std::is_same_v<Value, double>) {
      const auto* whole = std::get_if<std::int64_t>(&cell);
      value = whole != nullptr ? static_cast<double>(*whole) : take<double>(cell);
    } else {
      value = take<Value>(cell);
    }
  }

  template <class Value>
  static Value take(SqlValue& cell) {
    if (auto* value = std::get_if<Value>(&cell)) return std::move(*value);
    fail_on_type();
  }

  [[noreturn]] static void fail_on_type();

  std::vector<SqlValue> cells_;
  std::size_t columns_;
  std::size_t count_;
  std::size_t at_ = 0;
};

enum class Access : std::uint8_t { read, write };

class SqlConnection {
 public:
  virtual ~SqlConnection() = default;

  virtual SqlRows run(const std::string& sql, std::span<const SqlValue> parameters) = 0;
  /// Runs an INSERT of one row, and gives the `key` that the row got.
  virtual std::int64_t add_row(const std::string& sql, std::span<const SqlValue> parameters,
                               std::string_view key);
  /// Several statements, without parameters.
  virtual void execute_script(const std::string& sql) = 0;
  virtual void begin(Access access) = 0;
  /// Until the transaction ends, other writers that ask for this name wait.
  virtual void lock(const std::string& name) = 0;

  template <class... Values>
  SqlRows query(const std::string& sql, const Values&... values) {
    return run(sql, sql_row(values...));
  }

  /// The first column of the first row; 0 without a row.
  template <class... Values>
  std::int64_t integer(const std::string& sql, const Values&... values) {
    std::int64_t value = 0;
    query(sql, values...).next(value);
    return value;
  }

  /// `target` is a table, with or without a list of columns.
  void insert(std::string_view target, const std::vector<SqlRow>& rows);
};

/// Rolls back unless committed. A reading one sees one state of the database throughout.
class SqlTransaction {
 public:
  SqlTransaction(SqlConnection& connection, Access access);
  SqlTransaction(const SqlTransaction&) = delete;
  SqlTransaction& operator=(const SqlTransaction&) = delete;
  ~SqlTransaction();

  void commit();

 private:
  SqlConnection& connection_;
  bool open_ = true;
};

}  // namespace jobwarden
