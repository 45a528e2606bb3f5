#include "app/run/notifier.hpp"

#include <fcntl.h>

#include <mutex>
#include <set>

#include "analysis/report/json.hpp"
#include "analysis/report/phrases.hpp"
#include "app/run/live_findings.hpp"
#include "app/run/notify_command.hpp"
#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/clock.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

/// What the notifier's threads share. They may outlast the run, so it owns all that they use.
class Notifier::Desk : public std::enable_shared_from_this<Desk> {
 public:
  Desk(const RunRequest& request, const RunAudience& audience)
      : command_(request.notify.command.value_or("")),
        long_pause_(request.notify.long_pause),
        catalogue_(*request.aggregate.catalogue),
        rules_(*request.findings.rules),
        audience_(&audience) {}

  void begin(const Path& spool, bool looks_for_findings) {
    if (spool.parent_path().extension() == kStepExtension) step_ = spool.parent_path();
    start_detached([desk = shared_from_this()] { desk->follow_statuses(); });
    if (looks_for_findings)
      start_detached([desk = shared_from_this(), spool] { desk->follow_findings(spool); });
  }

  void note(const RunStatus& status) { statuses_.post(status); }
  void stop_looking() { end_.post(true); }

  /// `key` names the occasion, for all tasks alike. It is empty for one that only this task sees.
  void tell(std::string_view event, const std::string& key, const JobReport& report,
            const std::string& what, const Finding* finding = nullptr) {
    const Job& job = report.job;
    const std::string text = printable(
        fmt::format("Job {}{} {}", job.id, job.name ? fmt::format(" ({})", *job.name) : "", what));
    const Notification notification{std::string(event), text,
                                    notification_json(event, text, report, finding)};
    const std::scoped_lock lock(mutex_);
    sending_.push_back(in_background([desk = shared_from_this(), key, notification] {
      if (!desk->is_first_with(key)) return;
      if (const auto sent = run_notify_command(desk->command_, notification); !sent)
        desk->say("warning: the --notify command failed: " + sent.error().message);
    }));
  }

  /// False if a command is still running. Nothing more is said after this.
  bool close(Duration patience) {
    const Duration deadline = monotonic_now() + patience;
    std::unique_lock lock(mutex_);
    const auto sending = std::exchange(sending_, {});
    lock.unlock();
    const bool all_sent = std::ranges::all_of(
        sending, [&](const auto& one) { return ready_within(one, deadline - monotonic_now()); });
    lock.lock();
    audience_ = nullptr;
    return all_sent;
  }

 private:
  void say(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (audience_ != nullptr) audience_->say(text);
  }

  bool is_first_with(const std::string& key) const {
    if (!step_ || key.empty()) return true;
    const Path mark = *step_ / ("notified-" + key);
    return Descriptor(::open(mark.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) ||
           errno != EEXIST;
  }

  void follow_statuses() {
    while (!wait_readable({end_.descriptor()}, 0s)) {
      for (RunStatus& status : statuses_.take_all()) take(std::move(status));
      if (held_since_ && monotonic_now() >= *held_since_ + long_pause_) tell_of_pause();
      const auto due =
          held_since_ ? std::optional(*held_since_ + long_pause_ - monotonic_now()) : std::nullopt;
      wait_readable({statuses_.descriptor(), end_.descriptor()}, due);
    }
  }

  void take(RunStatus status) {
    constexpr Duration kBetweenRetries = 15min;
    const Doing doing = status.standing.doing;
    const bool is_held =
        doing == Doing::cooling || doing == Doing::paused || doing == Doing::waiting;
    if (is_held && !was_held_) held_since_ = monotonic_now();
    if (!is_held) held_since_.reset();
    was_held_ = is_held;
    const bool is_retried = status.job.fate.retries > latest_.job.fate.retries;
    latest_ = std::move(status);
    latest_at_ = monotonic_now();
    if (!is_retried || is_repeat(told_of_retry_at_, kBetweenRetries)) return;
    const Fate& fate = latest_.job.fate;
    tell("retry", fmt::format("retry-{}", fate.retries), {.job = latest_.job},
         fmt::format("failed{}, and gets retry {}",
                     fate.cause ? ", because " + fate.cause->text : "", fate.retries));
  }

  void tell_of_pause() {
    held_since_.reset();
    if (is_repeat(told_of_pause_at_, 1h)) return;
    Job job = latest_.job;
    job.span.end += monotonic_now() - latest_at_;
    const Standing& standing = latest_.standing;
    tell("long_pause", fmt::format("pause-{}", wall_now().time_since_epoch() / 1h), {.job = job},
         fmt::format("has been {} for {}: {}", doing_name(standing.doing),
                     format_duration(long_pause_), standing.why));
  }

  static bool is_repeat(std::optional<Duration>& told_at, Duration gap) {
    if (told_at && monotonic_now() < *told_at + gap) return true;
    told_at = monotonic_now();
    return false;
  }

  void follow_findings(const Path& spool) {
    LiveFindings live(spool, 1s);
    std::set<std::string> told;
    while (!wait_readable({end_.descriptor()}, live.due() - monotonic_now())) {
      const auto report = live.look({catalogue_, rules_, nullptr});
      if (!report || report->job.state != JobState::running) continue;
      for (const Finding& finding : report->findings) {
        if (finding.severity > Severity::info && told.insert(finding.rule).second)
          tell("finding", "", *report,
               fmt::format("has the finding {}: {}", finding.rule, finding.message), &finding);
      }
    }
  }

  std::string command_;
  Duration long_pause_;
  Catalogue catalogue_;
  Rules rules_;
  std::optional<Path> step_;
  Mailbox<RunStatus> statuses_{64};
  Mailbox<bool> end_{1};  // Never emptied, so that every thread sees it.

  std::mutex mutex_;
  const RunAudience* audience_;
  std::vector<std::future<void>> sending_;

  // These belong to the thread that follows the statuses.
  RunStatus latest_;
  Duration latest_at_{};
  bool was_held_ = false;
  std::optional<Duration> held_since_;  // Until it has been told of.
  std::optional<Duration> told_of_retry_at_;
  std::optional<Duration> told_of_pause_at_;
};

Notifier::Notifier(const RunRequest& request, const RunAudience& audience) : audience_(audience) {
  if (request.notify.command) desk_ = std::make_shared<Desk>(request, audience);
}

Notifier::~Notifier() {
  if (!desk_) return;
  desk_->stop_looking();
  if (!desk_->close(10s)) audience_.say("the --notify command is still running, and is left to it");
}

void Notifier::begin(const Path& spool, bool looks_for_findings) {
  if (desk_) desk_->begin(spool, looks_for_findings && !spool.empty());
}

void Notifier::note(const RunStatus& status) {
  if (desk_) desk_->note(status);
}

void Notifier::note_end(const JobReport& report) {
  if (!desk_) return;
  desk_->stop_looking();
  const Job& job = report.job;
  std::string what = job.state == JobState::unknown
                         ? "was attached for " + format_duration(job.span.length())
                         : outcome_in_words(job);
  if (job.fate.cause) what += ": " + job.fate.cause->text;
  if (!report.findings.empty()) what += "; " + counted(report.findings.size(), "finding");
  const bool has_failed = job.state == JobState::failed || job.state == JobState::interrupted ||
                          is_ended_by_guard(job.state);
  desk_->tell(has_failed ? "failure" : "end", "", report, what);
}

}  // namespace jobwarden
