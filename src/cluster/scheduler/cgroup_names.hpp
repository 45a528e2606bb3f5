#pragma once

#include <vector>

#include "base/core/text.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// What an agent may have called the job's cgroup. Under cgroup v2, PBS gives 9025.server the
/// folder 9025 or 9025.1, and 9025[1].server the folder 9025.2.
inline std::vector<std::string> cgroup_names(const JobNotice& job) {
  std::vector<std::string> names{job.scheduler_id};
  if (!job.sluid.empty()) names.push_back(job.sluid);
  const std::string_view id = split(job.scheduler_id, '.').front();
  if (id == job.scheduler_id && !id.ends_with(']')) return names;
  const auto parts = split(id.substr(0, id.find(']')), '[');
  const auto index = parts.size() == 2 ? parse_number<std::uint32_t>(parts[1]) : std::nullopt;
  names.emplace_back(id);
  names.push_back(fmt::format("{}.{}", parts[0], std::uint64_t{index.value_or(0)} + 1));
  return names;
}

}  // namespace jobwarden
