#pragma once

#include "model/job/forgetting.hpp"
#include "model/job/job_report.hpp"
#include "storage/sql/database_address.hpp"
#include "storage/sql/sql.hpp"

/// `job_accounting`: a row for each published metric of each job, in the store or elsewhere.
namespace jobwarden {

std::unique_ptr<SqlConnection> connect_to_accounting(const DatabaseAddress& address);

bool has_accounting_table(SqlConnection& database, bool is_postgres);

/// Unless it is there. In the caller's transaction.
void create_accounting_table(SqlConnection& database, bool is_postgres);

/// Lets readers see their own rows and those of the projects that they lead. Needs the owner's
/// rights.
void set_accounting_policies(SqlConnection& server);

/// A policy cannot read another database, so one that is apart gets a copy of the store's grants.
void share_leaders(SqlConnection& store, const std::optional<DatabaseAddress>& accounting);

/// Replaces the rows with this key by those of the report, if any. In the caller's transaction.
void write_accounting(SqlConnection& database, bool is_postgres, const std::string& key,
                      const std::optional<JobReport>& report);

void forget_accounting(SqlConnection& database, const std::string& user, Forgetting how);

}  // namespace jobwarden
