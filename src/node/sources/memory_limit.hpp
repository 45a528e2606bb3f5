#pragma once

#include <optional>

#include "base/os/files.hpp"

namespace jobwarden {

/// In bytes, of one cgroup of either version. Nothing if it sets none.
std::optional<double> cgroup_memory_limit(const Path& cgroup);

/// The tightest limit of this process's cgroup and those above it.
std::optional<double> own_memory_limit(const Path& sysroot);

/// The file that counts the kills for lack of memory in this process's cgroup, of either version.
std::optional<Path> own_kill_counter(const Path& sysroot);
std::optional<std::uint64_t> count_kills(const Path& counter);

}  // namespace jobwarden
