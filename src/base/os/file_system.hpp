#pragma once

#include <optional>
#include <string_view>

#include "base/os/files.hpp"

namespace jobwarden {

/// "NFS", "Lustre" and so on, if the path is on a file system that other hosts may mount too.
std::optional<std::string_view> shared_file_system(const Path& path);

/// An error if the folder is read-only or its disk is full.
Result<void> check_room(const Path& folder);

}  // namespace jobwarden
