#pragma once

#include <memory>

#include "store/sql.hpp"
#include "store/store.hpp"

namespace jobwarden {

/// The store in a database whose schema is up to date.
std::unique_ptr<Store> make_sql_store(std::unique_ptr<SqlConnection> database);

}  // namespace jobwarden
