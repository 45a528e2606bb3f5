#include "node/sources/memory_limit.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

std::optional<double> cgroup_memory_limit(const Path& cgroup) {
  // Version 1 writes "none" as nearly the largest number.
  constexpr std::uint64_t kUnlimited = 1ULL << 60U;
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto bytes = read_count(cgroup / file); bytes && *bytes < kUnlimited)
      return static_cast<double>(*bytes);
  }
  return std::nullopt;
}

std::optional<double> own_memory_limit(const Path& sysroot) {
  const std::string memberships = read_file(sysroot / "proc/self/cgroup").value_or("");
  std::optional<double> tightest;
  for (const auto line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    Path cgroup = sysroot / "sys/fs/cgroup" / fields[1];
    for (const auto part : split(fields[2], '/')) {
      const auto limit = cgroup_memory_limit(cgroup /= part);
      if (limit && (!tightest || limit < tightest)) tightest = limit;
    }
  }
  return tightest;
}

}  // namespace jobwarden
