#include "cluster/agent/job_cgroups.hpp"

#include <map>

#include "base/core/text.hpp"
#include "node/sources/memory_limit.hpp"

namespace jobwarden {
namespace {

/// As in "sEKNKTV3WPV500".
bool is_sluid(std::string_view name) {
  return name.size() == 14 && name.starts_with('s') &&
         name.find_first_not_of("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 1) == std::string_view::npos;
}

/// From the title of a step's slurmstepd, such as "slurmstepd: [123.batch]".
std::optional<std::string> id_in_title(const Sysroot& sysroot, const std::string& job_folder) {
  constexpr std::string_view kTitle = "slurmstepd: [";
  for (const std::string& step : sysroot.list(job_folder)) {
    if (!step.starts_with("step_")) continue;
    const std::string pids =
        sysroot.read_value(fmt::format("{}/{}/slurm/cgroup.procs", job_folder, step));
    for (const auto pid : words(pids)) {
      const std::string title = sysroot.read_value(fmt::format("proc/{}/cmdline", pid));
      if (!title.starts_with(kTitle)) continue;
      std::string id = title.substr(kTitle.size(), title.find('.') - kTitle.size());
      if (parse_number<std::uint32_t>(id)) return id;
    }
  }
  return std::nullopt;
}

/// The cgroups of the jobs in one hierarchy.
class JobFolders {
 public:
  JobFolders(const Sysroot& sysroot, const std::string& hierarchy, const std::string& node)
      : sysroot_(sysroot) {
    for (const std::string& name : sysroot.list(hierarchy)) {
      const std::string top = fmt::format("{}/{}", hierarchy, name);
      if (name.ends_with(".slice")) add_slice(top, node);
      if (name == "slurm" || name == "slurm_" + node) add_users(top);
      if (name != "pbs_jobs.service") continue;
      add_jobs(top + "/jobid", "");
      add_jobs(top + "/jobs", "");
    }
  }

  /// By the scheduler's id, or else by one of the job's other cgroup_names().
  const std::map<std::string, Path>& by_job() const { return folders_; }

 private:
  /// Slurm's under cgroup v2. A slurmd that shares its host with others adds its node's name.
  void add_slice(const std::string& slice, const std::string& node) {
    // Users' own services are in there, and may bear any name.
    if (slice.ends_with("/user.slice")) return;
    for (const std::string& name : sysroot_.list(slice)) {
      const std::string folder = fmt::format("{}/{}", slice, name);
      if (name.ends_with(".slice")) add_slice(folder, node);
      if (name == "slurmstepd.scope" || name == node + "_slurmstepd.scope")
        add_jobs(folder, "job_");
    }
  }

  /// Slurm's under cgroup v1.
  void add_users(const std::string& top) {
    for (const std::string& user : sysroot_.list(top)) {
      if (user.starts_with("uid_")) add_jobs(fmt::format("{}/{}", top, user), "job_");
    }
  }

  void add_jobs(const std::string& parent, std::string_view prefix) {
    for (const std::string& name : sysroot_.list(parent)) {
      const std::string folder = fmt::format("{}/{}", parent, name);
      // The last slash asks for a folder.
      if (!(is_sluid(name) || name.starts_with(prefix)) || !sysroot_.has(folder + "/")) continue;
      const std::string id = is_sluid(name) ? id_in_title(sysroot_, folder).value_or(name)
                                            : name.substr(prefix.size());
      folders_[id] = sysroot_.path() / folder;
    }
  }

  const Sysroot& sysroot_;
  std::map<std::string, Path> folders_;
};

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
    const JobFolders folders(sysroot, "sys/fs/cgroup" + controller, node);
    for (const auto& [id, folder] : folders.by_job())
      read_cgroup(folder, by_job.try_emplace(id, CgroupSample{id}).first->second);
  }
  std::vector<CgroupSample> samples;
  samples.reserve(by_job.size());
  for (auto& [id, sample] : by_job) samples.push_back(std::move(sample));
  return samples;
}

}  // namespace jobwarden
