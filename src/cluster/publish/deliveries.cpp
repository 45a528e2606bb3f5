#include "cluster/publish/deliveries.hpp"

#include <ranges>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "cluster/publish/accounting.hpp"
#include "cluster/publish/admin_comment.hpp"
#include "cluster/publish/user_folder.hpp"

namespace jobwarden {
namespace {

// About a day of tries, for what may never work: an account that is gone, a job that Slurm purged.
constexpr std::int64_t kMostHopefulAttempts = 42;

/// `name` is that of the job's JSON, whether or not there is one.
std::string name_in_format(const std::string& name, std::string_view format) {
  return Path(name).replace_extension(format);
}

}  // namespace

JobReport published_part(JobReport report, const std::set<std::string>& metrics) {
  std::erase_if(report.metrics, [&](const auto& metric) { return !metrics.contains(metric.name); });
  std::erase_if(report.unavailable,
                [&](const auto& entry) { return !metrics.contains(entry.first); });
  const auto is_kept_back = [&](const auto& plot) { return !metrics.contains(plot.metric); };
  std::erase_if(report.plots.timelines, is_kept_back);
  std::erase_if(report.plots.heat_maps, is_kept_back);
  report.devices.clear();
  return report;
}

std::vector<Task> Deliveries::possible() const {
  std::vector<Task> tasks;
  if (monotonic_now() >= accounting_rests_until_) tasks.push_back(Task::accounting);
  if (options_.folder) tasks.push_back(Task::file);
  if (options_.admin_comment) tasks.push_back(Task::comment);
  return tasks;
}

std::optional<std::string> Deliveries::deliver(PostgresConnection& store, const Work& work,
                                               const ScheduledJob& job) {
  auto report = load_scheduled_report(store, job.key);
  // Its end was withdrawn; the real one will bring it here again.
  if (report && report->job.state == JobState::running) return std::nullopt;
  if (report) report = published_part(*std::move(report), options_.metrics);
  Result<void> done;
  if (work.task == Task::accounting) to_accounting(store, job, report);
  if (work.task == Task::file && options_.folder)
    done = to_file(store, *options_.folder, job, report);
  if (work.task == Task::comment && report)
    done = write_admin_comment(*report, job.scheduler_id, log_);
  if (done) return std::nullopt;
  if (work.attempts < kMostHopefulAttempts) return done.error().message;
  log_(fmt::format("job {}: given up: {}", excerpt(job.id), done.error().message));
  return std::nullopt;
}

void Deliveries::to_accounting(PostgresConnection& store, const ScheduledJob& job,
                               const std::optional<JobReport>& report) {
  if (!options_.accounting) {
    write_accounting(store, true, job.accounting_key, report);
    return;
  }
  // Or each waiting job would cost its own time-out.
  accounting_rest_ =
      std::clamp<Duration>(2 * accounting_rest_, std::chrono::seconds(1), std::chrono::minutes(1));
  std::unique_ptr<SqlConnection> database;
  try {
    database = connect_to_accounting(*options_.accounting);
  } catch (const Failure&) {
    accounting_rests_until_ = monotonic_now() + accounting_rest_;
    throw;
  }
  accounting_rest_ = {};
  SqlTransaction transaction(*database, Access::write);
  const bool is_postgres = options_.accounting->is_postgres();
  if (is_postgres) database->execute_script("SET LOCAL lock_timeout = '10s'");
  write_accounting(*database, is_postgres, job.accounting_key, report);
  transaction.commit();
}

Result<void> Deliveries::to_file(PostgresConnection& store, const Path& folder,
                                 const ScheduledJob& job,
                                 const std::optional<JobReport>& report) const {
  std::string user = report ? report->job.user.value_or("") : "";
  const std::string name = report ? file_stem(report->job) + ".json" : "";
  if (!user.empty() && !is_plain_name(user)) {
    log_(fmt::format("job {}: not published: its user, {}, cannot name a folder", excerpt(job.id),
                     excerpt(user)));
    user.clear();
  }
  std::string old_user;
  std::string old_name;
  if (store
          .query("DELETE FROM published_file WHERE scheduled_key = $1 RETURNING user_name, name",
                 job.key)
          .next(old_user, old_name) &&
      (old_user != user || old_name != name)) {
    for (const FolderOf content : {FolderOf::reports, FolderOf::records}) {
      const UserFolder old(folder, old_user, content);
      for (const auto format : file_format_name.names) old.remove(name_in_format(old_name, format));
    }
  }
  if (!report || user.empty()) return {};
  const UserFolder own(folder, user, FolderOf::reports);
  const UserFolder records(folder, user, FolderOf::records);
  // The JSON is last, as scripts wait for it. What is no longer written would keep the old figures.
  for (const auto ending : std::views::reverse(file_format_name.names)) {
    const FileFormat format = file_format_name.parse(ending).value_or(FileFormat::json);
    if (options_.formats.contains(format)) {
      (format == FileFormat::record ? records : own)
          .write(name_in_format(name, ending),
                 published_text(*report, format, *options_.catalogue, options_.zone));
    } else {
      own.remove(name_in_format(name, ending));
    }
  }
  store.query("INSERT INTO published_file VALUES ($1, $2, $3)", job.key, user, name);
  if (!own.owner())
    return because("its file is written but not handed over: {}", own.owner().error().message);
  return {};
}

}  // namespace jobwarden
