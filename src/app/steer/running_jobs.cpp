#include "app/steer/running_jobs.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>
#include <set>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

void add_if_running(const Path& path, RunningJob& job) {
  if (path.extension() != kLiveExtension) return;
  const LiveFolder folder(path);
  if (auto status = is_running(folder) ? folder.status() : std::nullopt)
    job.tasks.push_back({folder, *std::move(status)});
}

std::vector<RunningJob> all_running(const Path& spool_folder) {
  if (::access(spool_folder.c_str(), R_OK) != 0 && errno == EACCES)
    throw Failure(ErrorKind::refused, "only their owner and root may see the jobs in {}",
                  spool_folder.string());
  std::vector<RunningJob> jobs;
  for (const Path& path : entries_of(spool_folder)) {
    RunningJob job;
    add_if_running(path, job);
    if (path.extension() == kStepExtension) {
      for (const Path& task : entries_of(path)) add_if_running(task, job);
    }
    std::ranges::sort(job.tasks, {}, [](const RunningTask& task) {
      const std::string name = task.folder.path().filename();
      return parse_number<int>(name.substr(0, name.find('@')));
    });
    if (!job.tasks.empty()) jobs.push_back(std::move(job));
  }
  std::ranges::sort(jobs, std::greater{},
                    [](const RunningJob& one) { return one.job().span.start; });
  return jobs;
}

}  // namespace

std::vector<RunningJob> running_jobs(const Path& spool_folder,
                                     const std::optional<std::string>& name) {
  std::vector<RunningJob> jobs = all_running(spool_folder);
  if (!name) return jobs;
  const auto has_id = [&](const RunningJob& one) {
    return one.job().id == name || one.job().run == name;
  };
  if (std::ranges::any_of(jobs, has_id)) {
    std::erase_if(jobs, std::not_fn(has_id));
  } else if (name == "last") {
    jobs.resize(std::min<std::size_t>(jobs.size(), 1));
  } else {
    std::erase_if(jobs, [&](const RunningJob& one) { return one.job().name != name; });
  }
  if (jobs.empty()) {
    throw Failure(ErrorKind::not_found,
                  "no job {} is running under jobwarden; `jobwarden watch` shows those that are",
                  excerpt(*name));
  }
  std::set<std::string> ids;
  for (const RunningJob& one : jobs) ids.insert(one.job().id);
  if (ids.size() > 1) {
    throw Failure(ErrorKind::refused, "several running jobs are called {}; give one's id: {}",
                  excerpt(*name), name_some({ids.begin(), ids.end()}));
  }
  return jobs;
}

bool is_running(const LiveFolder& folder) {
  const auto run = unfinished_run(folder.spool());
  return run && run->alive && folder.exists();
}

/// They sort by time, so that two errands which are found together are done in their order.
std::string new_errand_name() {
  return fmt::format("{:020}-{:08x}", wall_now().time_since_epoch().count(),
                     std::random_device()());
}

}  // namespace jobwarden
