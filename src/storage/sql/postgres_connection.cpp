#include "storage/sql/postgres_connection.hpp"

#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "storage/sql/libpq.hpp"
#include "storage/sql/postgres_binary.hpp"

namespace jobwarden {
namespace {

const Libpq& pq() { return Libpq::get(); }

PGconn* open_connection(const DatabaseAddress& address) {
  // libpq's own complaint would quote the part that it cannot parse, which may be the password.
  PQconninfoOption* options = pq().PQconninfoParse(address.url().c_str(), nullptr);
  if (options == nullptr) {
    throw Failure("{} is not a valid URL; check its options, and write % as %25", address.name());
  }
  pq().PQconninfoFree(options);
  // What comes before the URL is a default. These find a dead peer in about two minutes:
  // keep-alives while we wait for it, and the last while it leaves our data unacknowledged.
  const auto keywords = std::to_array<const char*>(
      {"connect_timeout", "keepalives_idle", "keepalives_interval", "keepalives_count",
       "tcp_user_timeout", "fallback_application_name", "dbname", "client_encoding", nullptr});
  const auto values =
      std::to_array<const char*>({variable("PGCONNECT_TIMEOUT") ? "" : "10", "60", "10", "6",
                                  "120000", "jobwarden", address.url().c_str(), "UTF8", nullptr});
  return pq().PQconnectdbParams(keywords.data(), values.data(), 1);
}

}  // namespace

PostgresConnection::PostgresConnection(const DatabaseAddress& address)
    : name_(address.name()), connection_(open_connection(address), pq().PQfinish) {
  if (is_lost()) fail(pq().PQerrorMessage(connection_.get()));
  // Earlier versions cannot have a view obey its reader's row-level security.
  if (pq().PQserverVersion(connection_.get()) < 150000) fail("it needs PostgreSQL 15 or later");
  pq().PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
}

bool PostgresConnection::is_lost() const {
  return pq().PQstatus(connection_.get()) != CONNECTION_OK;
}

void PostgresConnection::fail(const char* message) const {
  throw Failure("{}: {}", name_, trim(split(message, '\n').front()));
}

PostgresConnection::Outcome PostgresConnection::checked(pg_result* result) const {
  Outcome outcome(result, pq().PQclear);
  const ExecStatusType status = pq().PQresultStatus(result);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN)
    return outcome;
  const char* message = pq().PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  fail(message != nullptr ? message : pq().PQerrorMessage(connection_.get()));
}

SqlRows PostgresConnection::run(const std::string& sql, std::span<const SqlValue> parameters) {
  std::vector<std::string> encoded(parameters.size());
  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> sizes;
  for (const SqlValue& parameter : parameters) {
    std::string& bytes = encoded[types.size()];
    postgres::append_value(bytes, parameter);
    types.push_back(postgres::type_of(parameter));
    data.push_back(types.back() == 0 ? nullptr : bytes.data());
    sizes.push_back(static_cast<int>(bytes.size()));
  }
  const std::vector<int> binary(parameters.size(), 1);
  const Libpq& library = pq();
  const Outcome outcome = checked(
      library.PQexecParams(connection_.get(), sql.c_str(), static_cast<int>(parameters.size()),
                           types.data(), data.data(), sizes.data(), binary.data(), 1));

  PGresult* result = outcome.get();
  const int columns = library.PQnfields(result);
  std::vector<SqlValue> cells(static_cast<std::size_t>(library.PQntuples(result)) * columns);
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const auto row = static_cast<int>(at / columns);
    const auto column = static_cast<int>(at % columns);
    if (library.PQgetisnull(result, row, column) != 0) continue;
    cells[at] = postgres::decode_value(library.PQftype(result, column),
                                       std::string_view(library.PQgetvalue(result, row, column),
                                                        library.PQgetlength(result, row, column)));
  }
  return {std::move(cells), static_cast<std::size_t>(columns),
          parse_number<std::size_t>(library.PQcmdTuples(result)).value_or(0)};
}

void PostgresConnection::execute_script(const std::string& sql) {
  checked(pq().PQexec(connection_.get(), sql.c_str()));
}

void PostgresConnection::begin(Access access) {
  // Compiling would take longer than any of our queries runs.
  execute_script(fmt::format("BEGIN ISOLATION LEVEL {}; SET LOCAL jit = off",
                             access == Access::write ? "READ COMMITTED" : "REPEATABLE READ"));
}

void PostgresConnection::lock(const std::string& name) {
  query("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", "jobwarden " + name);
}

bool PostgresConnection::try_lock(const std::string& name) {
  return integer("SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))",
                 "jobwarden " + name) != 0;
}

void PostgresConnection::copy(std::string_view target, const std::vector<SqlRow>& rows) {
  const std::string bytes = postgres::copy_data(rows);
  execute_script(fmt::format("COPY {} FROM STDIN (FORMAT binary)", target));
  PGconn* connection = connection_.get();
  if (pq().PQputCopyData(connection, bytes.data(), static_cast<int>(bytes.size())) != 1 ||
      pq().PQputCopyEnd(connection, nullptr) != 1) {
    fail(pq().PQerrorMessage(connection));
  }
  PGresult* result = pq().PQgetResult(connection);
  pq().PQclear(pq().PQgetResult(connection));  // Back to taking commands.
  checked(result);
}

}  // namespace jobwarden
