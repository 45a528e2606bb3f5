#include "cluster/worker/job_mail.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "analysis/report/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"
#include "cluster/publish/deliveries.hpp"
#include "cluster/scheduler/scheduled_job.hpp"
#include "cluster/scheduler/sightings.hpp"
#include "model/spool/spool_expiry.hpp"
#include "storage/shipping/shipper.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

std::optional<std::string> body_without_report(const HeldMail& held, Duration longest_wait) {
  if (held.scheduler_id.empty()) return "";
  if (wall_now() < held.arrived + longest_wait) return std::nullopt;
  return "The job's report was not ready in time for this mail.\n";
}

/// That of the last attempt before the mail, if it ended then and no worker is about to redo it.
std::optional<JobReport> finished_report(PostgresConnection& store, const HeldMail& held) {
  SqlTransaction transaction(store, Access::write);  // Loading takes a lock.
  const auto key = store.integer(
      "SELECT scheduled_key FROM (SELECT * FROM scheduled_job WHERE cluster = $1"
      " AND scheduler_id = $2 AND record IS NOT NULL AND start_ns <= $3"
      " ORDER BY start_ns DESC LIMIT 1) AS last WHERE end_ns >= $4 AND NOT EXISTS"
      " (SELECT FROM work_queue WHERE scheduled_key = last.scheduled_key AND task = 'aggregate')",
      held.cluster, held.scheduler_id, held.arrived + kHookDelay, held.arrived - kHookDelay);
  auto report = key == 0 ? std::nullopt : load_scheduled_report(store, key);
  if (!report || report->job.user != held.user || report->job.state == JobState::running)
    return std::nullopt;
  return report;
}

class ReportPostman {
 public:
  ReportPostman(const JobMailOptions& options, const MailedReports& reports)
      : options_(options), reports_(reports) {}

  void go_round() {
    const Path folder = options_.spool.notices();
    // The lock tells MailProg that somebody will come for what it leaves.
    if (!folder_) folder_ = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    hold_spool(folder_.get());

    std::erase_if(resting_, [](const auto& entry) { return entry.second < monotonic_now(); });
    const auto files = files_ending(folder, kMailExtension);
    if (files.empty()) store_.reset();
    const MailBody body = [this](const HeldMail& held) { return body_of(held); };
    for (const Path& file : files) {
      if (!resting_.contains(file) && !release_mail(file, body, options_.mailer, options_.log))
        resting_[file] = monotonic_now() + 5min;
    }
    // Thousands of waiting mails must not keep the server busy.
    std::this_thread::sleep_for(std::min<Duration>(500ms + 20ms * files.size(), 30s));
  }

 private:
  std::optional<std::string> body_of(const HeldMail& held) {
    auto report = held.scheduler_id.empty() ? std::nullopt : report_for(held);
    if (!report) return body_without_report(held, options_.longest_wait);
    // Mail travels, and is kept, where others can read it.
    report->job.command.reset();
    report->job.fate = report->job.fate.without_secrets();
    return to_text(published_part(*std::move(report), reports_.metrics), {reports_.zone});
  }

  std::optional<JobReport> report_for(const HeldMail& held) {
    if (monotonic_now() < store_rests_until_) return std::nullopt;
    try {
      if (!store_) store_ = connect_to_cluster_store(reports_.store);
      return finished_report(*store_, held);
    } catch (const Failure& failure) {
      if (store_ && !store_->is_lost()) {
        options_.log(fmt::format("no report for a mail: {}", failure.what()));
        return std::nullopt;
      }
      // The worker's own thread says that the store is away.
      store_.reset();
      store_rests_until_ = monotonic_now() + 15s;
      return std::nullopt;
    }
  }

  const JobMailOptions& options_;
  const MailedReports& reports_;
  Descriptor folder_;
  std::unique_ptr<PostgresConnection> store_;
  Duration store_rests_until_{};
  std::map<Path, Duration> resting_;  // Until when, after sendmail has failed.
};

}  // namespace

void take_job_mail(const JobMailOptions& options, HeldMail held) {
  const Path folder = options.spool.notices();
  const bool has_worker = is_held(folder);
  if (!has_worker) held.scheduler_id.clear();
  const Path file = folder / (new_spool_file_name() + kMailExtension);
  if (make_folder(options.spool.folder())) ::mkdir(folder.c_str(), 0700);
  if (const auto kept = hold_mail(file, held); !kept) {
    options.log("the mail cannot wait for a report: " + kept.error().message);
    or_throw(options.mailer.send(held.mail));
    return;
  }
  const MailBody body = [&](const HeldMail& any) {
    return body_without_report(any, options.longest_wait);
  };
  if (!release_mail(file, body, options.mailer, options.log) || has_worker) return;

  // What a worker has left behind, as far as a short time allows.
  const Duration deadline = monotonic_now() + 5s;
  for (const Path& left : files_ending(folder, kMailExtension)) {
    if (monotonic_now() < deadline) release_mail(left, body, options.mailer, options.log);
  }
}

void send_job_mails(const JobMailOptions& options, const MailedReports& reports) {
  ReportPostman postman(options, reports);
  while (true) {
    try {
      postman.go_round();
    } catch (const std::exception& error) {
      options.log(fmt::format("mails are left for later: {}", error.what()));
      std::this_thread::sleep_for(1min);
    }
  }
}

}  // namespace jobwarden
