#include "storage/sql/sql.hpp"

#include "base/core/result.hpp"

namespace jobwarden {

void SqlRows::fail_on_type() { throw Failure("the store holds a value of an unexpected type"); }

std::int64_t SqlConnection::add_row(const std::string& sql, std::span<const SqlValue> parameters,
                                    std::string_view key) {
  return run(fmt::format("{} RETURNING {}", sql, key), parameters).column<std::int64_t>().at(0);
}

void SqlConnection::insert(std::string_view target, const std::vector<SqlRow>& rows) {
  // Few round trips, and far below either engine's limit.
  constexpr std::size_t kParametersAtOnce = 500;
  std::string tuples;
  SqlRow parameters;
  for (const SqlRow& row : rows) {
    for (const SqlValue& value : row) {
      parameters.push_back(value);
      tuples += fmt::format("{}${}", &value == row.data() ? ",(" : ",", parameters.size());
    }
    tuples += ')';
    if (parameters.size() < kParametersAtOnce && &row != &rows.back()) continue;
    run(fmt::format("INSERT INTO {} VALUES {}", target, tuples.substr(1)), parameters);
    tuples.clear();
    parameters.clear();
  }
}

SqlTransaction::SqlTransaction(SqlConnection& connection, Access access) : connection_(connection) {
  connection.begin(access);
}

SqlTransaction::~SqlTransaction() {
  try {
    if (open_) connection_.execute_script("ROLLBACK");
  } catch (const std::exception&) {
    return;  // The engine has rolled back already, or the connection is gone.
  }
}

void SqlTransaction::commit() {
  connection_.execute_script("COMMIT");
  open_ = false;
}

}  // namespace jobwarden
