#pragma once

#include <memory>

#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

namespace jobwarden {

/// The store in a database whose schema is up to date.
/// `only_user` is the one whose jobs the database lets this connection see. It protects nothing:
/// saying so in each query lets an index find them.
std::unique_ptr<Store> make_sql_store(std::unique_ptr<SqlConnection> database,
                                      std::optional<std::string> only_user = std::nullopt);

}  // namespace jobwarden
