#include "node/sources/memory_limit.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// This process's memory cgroup and those above it, the outermost first.
std::vector<Path> own_memory_cgroups(const Path& sysroot) {
  const std::string memberships = read_file(sysroot / "proc/self/cgroup").value_or("");
  std::vector<Path> cgroups;
  for (const auto line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    Path cgroup = sysroot / "sys/fs/cgroup" / fields[1];
    for (const auto part : split(fields[2], '/')) cgroups.push_back(cgroup /= part);
  }
  return cgroups;
}

}  // namespace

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
  std::optional<double> tightest;
  for (const Path& cgroup : own_memory_cgroups(sysroot)) {
    const auto limit = cgroup_memory_limit(cgroup);
    if (limit && (!tightest || limit < tightest)) tightest = limit;
  }
  return tightest;
}

std::optional<Path> own_kill_counter(const Path& sysroot) {
  std::optional<Path> innermost;
  for (const Path& cgroup : own_memory_cgroups(sysroot)) {
    for (const char* file : {"memory.events", "memory.oom_control"}) {
      if (count_kills(cgroup / file)) innermost = cgroup / file;
    }
  }
  return innermost;
}

std::optional<std::uint64_t> count_kills(const Path& counter) {
  const std::string text = read_file(counter).value_or("");
  for (const auto line : split(text, '\n')) {
    if (const auto word = words(line); word.size() == 2 && word[0] == "oom_kill")
      return parse_number<std::uint64_t>(word[1]);
  }
  return std::nullopt;
}

}  // namespace jobwarden
