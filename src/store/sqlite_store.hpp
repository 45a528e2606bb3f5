#pragma once

#include <memory>

#include "os/files.hpp"
#include "store/store.hpp"

namespace jobwarden {

/// Creates the store and its folder if need be.
std::unique_ptr<Store> open_sqlite_store(const Path& path);

/// Null if there is no store yet.
std::unique_ptr<Store> open_existing_sqlite_store(const Path& path);

}  // namespace jobwarden
