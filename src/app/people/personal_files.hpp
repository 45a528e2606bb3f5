#pragma once

#include "base/core/log.hpp"
#include "storage/store/store_location.hpp"

/// Removing the files that jobwarden wrote of a person. Each returns their number, or throws
/// Failure.
namespace jobwarden {

/// Their reports under --publish-dir, and their folder there unless they keep more in it.
std::size_t remove_published_files(const Path& publish_dir, const std::string& name,
                                   const Log& say);

/// Their runs' spools and JSON beside a SQLite store. Refuses while one of their runs goes on.
std::size_t remove_run_files(const StoreLocation& location, const std::string& name);

}  // namespace jobwarden
