#pragma once

#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

namespace jobwarden {

/// See Store::nodes(). The caller holds the transaction.
NodeRanking node_totals(SqlConnection& database, JobFilter filter);

}  // namespace jobwarden
