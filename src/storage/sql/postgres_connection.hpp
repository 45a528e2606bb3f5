#pragma once

#include <memory>

#include "storage/sql/database_address.hpp"
#include "storage/sql/sql.hpp"

struct pg_conn;
struct pg_result;

namespace jobwarden {

/// Keeps no state beyond a transaction, so that it works through PgBouncer.
class PostgresConnection final : public SqlConnection {
 public:
  /// libpq's variables, password file and service files apply.
  explicit PostgresConnection(const DatabaseAddress& address);

  SqlRows run(const std::string& sql, std::span<const SqlValue> parameters) override;
  void execute_script(const std::string& sql) override;
  void begin(Access access) override;
  void lock(const std::string& name) override;

  /// Like lock(), but returns false rather than wait.
  bool try_lock(const std::string& name);
  /// Like insert(), in bulk. Each value must have exactly its column's type.
  void copy(std::string_view target, const std::vector<SqlRow>& rows);

  const std::string& name() const { return name_; }
  bool is_lost() const;

 private:
  using Outcome = std::unique_ptr<pg_result, void (*)(pg_result*)>;
  Outcome checked(pg_result* result) const;
  [[noreturn]] void fail(const char* message) const;

  std::string name_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace jobwarden
