#include "app/steer/watcher.hpp"

#include <thread>

#include "base/os/background.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

Watcher::Watcher(Options options) : options_(std::make_shared<const Options>(std::move(options))) {
  auto jobs = running_jobs(options_->spool_folder, options_->job);
  for (const RunningJob& job : jobs) runs_.insert(job.job().run.value_or(""));
  follow(std::move(jobs));
  const Duration deadline = monotonic_now() + 3s;
  while (!all_have_answered() && monotonic_now() < deadline) std::this_thread::sleep_for(50ms);
}

Watcher::~Watcher() { withdraw_all(); }

void Watcher::follow(std::vector<RunningJob> jobs) {
  withdraw_all();
  std::list<Followed> before = std::exchange(jobs_, {});
  for (RunningJob& job : jobs) {
    const auto known = std::ranges::find(before, job.job().run,
                                         [](const Followed& old) { return old.running.job().run; });
    Followed& followed = jobs_.emplace_back(known == before.end() ? Followed() : std::move(*known));
    if (known != before.end()) before.erase(known);
    followed.all_tasks = job.tasks.size();
    job.tasks.erase(job.tasks.begin() + static_cast<std::ptrdiff_t>(
                                            std::min(job.tasks.size(), options_->most_tasks)),
                    job.tasks.end());
    const bool is_same = followed.running.tasks.size() == job.tasks.size();
    if (is_same) continue;
    followed.running = std::move(job);
    followed.heard_at.clear();
    // As long ago as its status says, until it answers.
    for (const RunningTask& task : followed.running.tasks)
      followed.heard_at.push_back(monotonic_now() -
                                  std::max(Duration{}, wall_now() - task.status.job.span.end));
    followed.judge =
        std::make_shared<LiveFindings>(followed.running.tasks.front().folder.spool(), 0s);
  }
  ask_all();
}

void Watcher::ask_all() {
  errand_ = new_errand_name();
  for (const Followed& job : jobs_) {
    for (const RunningTask& task : job.running.tasks)
      std::ignore = task.folder.leave({errand_, ErrandKind::show});
  }
  list_due_ = monotonic_now() + (jobs_.empty() ? 1s : 5s);
}

void Watcher::withdraw_all() const {
  for (const Followed& job : jobs_) {
    for (const RunningTask& task : job.running.tasks) task.folder.withdraw(errand_);
  }
}

bool Watcher::all_have_answered() {
  bool all = true;
  for (Followed& job : jobs_) {
    read_statuses(job);
    for (const RunningTask& task : job.running.tasks)
      all = all && (std::ranges::count(task.status.answers, errand_, &ErrandAnswer::name) > 0 ||
                    !task.folder.exists());
  }
  return all;
}

void Watcher::read_statuses(Followed& job) {
  for (std::size_t at = 0; at < job.running.tasks.size(); ++at) {
    RunningTask& task = job.running.tasks[at];
    auto status = task.folder.status();
    if (!status || status->job.span.end == task.status.job.span.end) continue;
    task.status = *std::move(status);
    job.heard_at[at] = monotonic_now();
  }
}

void Watcher::update_findings(Followed& job, bool awaits) const {
  if (!job.judging.valid() && monotonic_now() >= job.judge->due()) {
    job.judging = in_background([judge = job.judge, options = options_] {
      return judge->look({options->catalogue, options->rules, nullptr});
    });
  }
  if (!job.judging.valid() || !ready_within(job.judging, awaits ? 1min : 20ms)) return;
  if (auto report = job.judging.get()) job.findings = std::move(report->findings);
}

std::vector<WatchedJob> Watcher::look(bool awaits_findings) {
  const auto has_ended = [](const Followed& job) {
    return !job.running.tasks.front().folder.exists();
  };
  if (monotonic_now() >= list_due_ || std::ranges::any_of(jobs_, has_ended)) {
    auto jobs = running_jobs(options_->spool_folder, std::nullopt);
    std::erase_if(jobs, [&](const RunningJob& job) {
      return options_->job && !runs_.contains(job.job().run.value_or(""));
    });
    follow(std::move(jobs));
  }
  std::vector<WatchedJob> watched;
  for (Followed& job : jobs_) {
    update_findings(job, awaits_findings);
    read_statuses(job);
    WatchedJob& shown = watched.emplace_back(WatchedJob{{}, job.all_tasks, job.findings});
    for (const RunningTask& task : job.running.tasks) shown.tasks.push_back(task.status);
    if (const Duration silence = monotonic_now() - std::ranges::min(job.heard_at); silence > 5s)
      shown.silent_for = silence;
  }
  return watched;
}

}  // namespace jobwarden
