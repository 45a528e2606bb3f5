#pragma once

#include <optional>

#include "base/os/files.hpp"

namespace jobwarden {

/// In bytes, of one cgroup of either version. Nothing if it sets none.
std::optional<double> cgroup_memory_limit(const Path& cgroup);

/// The tightest limit of this process's cgroup and those above it.
std::optional<double> own_memory_limit(const Path& sysroot);

}  // namespace jobwarden
