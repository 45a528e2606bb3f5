#pragma once

#include <memory>

#include "base/os/files.hpp"
#include "storage/sql/sql.hpp"

namespace jobwarden {

/// Uses the rollback journal, not WAL, which is unsafe on the NFS and Lustre homes of clusters.
std::unique_ptr<SqlConnection> connect_to_sqlite(const Path& path, bool create);

/// A nameless one, which goes with the connection.
std::unique_ptr<SqlConnection> copy_of_sqlite(const Path& path);

}  // namespace jobwarden
