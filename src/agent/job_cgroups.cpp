#include "agent/job_cgroups.hpp"

#include <map>

#include "core/text.hpp"
#include "sources/memory_limit.hpp"

namespace jobwarden {
namespace {

/// By scheduler's id.
std::map<std::string, Path> job_folders(const Sysroot& sysroot, const std::string& hierarchy,
                                        const std::string& node) {
  std::map<std::string, Path> folders;
  if (!sysroot.has(hierarchy)) return folders;
  const auto add_named = [&](const std::string& parent, std::string_view prefix) {
    for (const std::string& name : sysroot.list(parent)) {
      // The last slash asks for a folder.
      if (name.starts_with(prefix) && sysroot.has(fmt::format("{}/{}/", parent, name)))
        folders[name.substr(prefix.size())] = sysroot.path() / parent / name;
    }
  };
  // A slurmd that was built to share its host with others adds its node's name.
  for (const std::string& start : {node + "_", std::string()})
    add_named(fmt::format("{}/system.slice/{}slurmstepd.scope", hierarchy, start), "job_");
  for (const std::string& top :
       {fmt::format("{}/slurm_{}", hierarchy, node), hierarchy + "/slurm"}) {
    for (const std::string& user : sysroot.list(top)) {
      if (user.starts_with("uid_")) add_named(fmt::format("{}/{}", top, user), "job_");
    }
  }
  add_named(hierarchy + "/pbs_jobs.service/jobid", "");
  return folders;
}

/// The sum of these keys in a file of "key value" lines, if it has the first.
std::optional<std::uint64_t> stat_sum(const Path& file,
                                      std::initializer_list<std::string_view> keys) {
  const std::string text = read_file(file).value_or("");
  const auto all = words(text);
  std::uint64_t sum = 0;
  for (const auto& key : keys) {
    const auto found = std::ranges::find(all, key);
    const auto value = all.end() - found > 1 ? parse_number<std::uint64_t>(found[1]) : std::nullopt;
    if (!value && &key == keys.begin()) return std::nullopt;
    sum += value.value_or(0);
  }
  return sum;
}

/// Each controller's files say which version it is. Memory is what processes hold, without the
/// cache.
void read_cgroup(const Path& folder, CgroupSample& sample) {
  for (const char* file : {"cpuset.cpus.effective", "cpuset.effective_cpus"}) {
    if (sample.cpus.empty()) sample.cpus = read_value(folder / file);
  }
  auto cpu_us = stat_sum(folder / "cpu.stat", {"usage_usec"});
  if (const auto nanos = read_count(folder / "cpuacct.usage")) cpu_us = *nanos / 1000;
  if (cpu_us && sample.round.counters.empty()) sample.round.add_counter("job_cpu_us", "", *cpu_us);
  auto memory = stat_sum(folder / "memory.stat", {"anon", "shmem"});
  if (!memory) memory = stat_sum(folder / "memory.stat", {"total_rss", "total_shmem"});
  if (!memory || !sample.round.gauges.empty()) return;
  sample.round.add_gauge("job_memory", "", static_cast<double>(*memory));
  if (const auto limit = cgroup_memory_limit(folder))
    sample.round.add_gauge("job_memory_limit", "", *limit);
}

}  // namespace

std::vector<CgroupSample> sample_job_cgroups(const Sysroot& sysroot, const std::string& node) {
  std::map<std::string, CgroupSample> by_job;
  for (const std::string controller : {"", "/cpuset", "/cpuacct", "/memory"}) {
    for (const auto& [id, folder] : job_folders(sysroot, "sys/fs/cgroup" + controller, node))
      read_cgroup(folder, by_job.try_emplace(id, CgroupSample{id}).first->second);
  }
  std::vector<CgroupSample> samples;
  samples.reserve(by_job.size());
  for (auto& [id, sample] : by_job) samples.push_back(std::move(sample));
  return samples;
}

}  // namespace jobwarden
