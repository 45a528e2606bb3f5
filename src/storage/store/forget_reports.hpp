#pragma once

#include "model/job/forgetting.hpp"
#include "storage/sql/sql.hpp"

namespace jobwarden {

/// Takes a person out of the tables that both engines have, in the caller's transaction. Returns
/// how many jobs were theirs.
std::size_t forget_reports(SqlConnection& store, const std::string& name, Forgetting how);

}  // namespace jobwarden
