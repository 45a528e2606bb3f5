#include "app/run/requeue.hpp"

#include <unistd.h>

#include "base/os/background.hpp"
#include "base/os/signals.hpp"
#include "cluster/scheduler/running_job.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

/// True if SIGTERM or the like has come.
bool ends_within(const SignalInbox& signals, Duration limit) {
  const Duration deadline = monotonic_now() + limit;
  while (monotonic_now() < deadline) {
    wait_readable({signals.descriptor()}, deadline - monotonic_now());
    while (const auto signal = signals.next()) {
      if (is_cancellation(*signal)) return true;
    }
  }
  return false;
}

SlurmsWord word_of_the_clock(Time ended, std::optional<Time> limit) {
  if (!limit) limit = ask_for_end().value_or(std::nullopt);
  if (!limit || ended < *limit - 2s) return {};
  return {plain_cause(CauseKind::time_limit)};
}

}  // namespace

bool settle_with_scheduler(SupervisedRun& run, const GuardOptions& options,
                           std::optional<Time> known_end, const RunAudience& audience) {
  Outcome& outcome = run.outcome;
  const bool was_terminated =
      outcome.state == JobState::cancelled && outcome.exit_code == 128 + SIGTERM;
  if (!is_in_scheduled_job() || (!was_terminated && outcome.state != JobState::timeout))
    return false;
  const auto said = is_in_slurm_job() ? ask_slurm_why() : because("PBS does not say");
  const SlurmsWord word = said ? *said : word_of_the_clock(run.span.end, known_end);
  if (word.cause) {
    run.fate.cause = word.cause;
    outcome.state =
        word.cause->kind == CauseKind::time_limit ? JobState::timeout : JobState::interrupted;
  } else if (word.is_cancelled && !was_terminated) {
    // Slurm moves a cancelled job's end to the present, which we took for its limit.
    run.fate.cause = JobCause{CauseKind::signal, "the job was cancelled"};
    outcome = {JobState::cancelled, 128 + SIGTERM};
  }
  if (!options.requeue || outcome.state == JobState::cancelled || word.is_requeued) return false;
  if (!run.made_progress) {
    run.warnings.emplace_back(
        "this attempt has saved no new work, so it does not ask for the job to be requeued");
    audience.say("warning: " + run.warnings.back());
  }
  return run.made_progress;
}

void share_progress(SupervisedRun& run, const Job& job, const Path& spool_folder) {
  // A folder like a step's, so that it expires like one.
  const Path mark =
      spool_folder / fmt::format("{}-{}-progress{}", file_stem({.id = job.id + "." + job.cluster}),
                                 job.fate.requeues.value_or(0), kStepExtension);
  auto sharing = in_background(
      [mark, leaves_it = run.made_progress && run.outcome.state == JobState::completed] {
        std::error_code ignored;
        return leaves_it ? make_private_folder(mark).has_value()
                         : std::filesystem::exists(mark, ignored);
      });
  if (result_within(sharing, kFilePatience).value_or(false)) run.made_progress = true;
}

Requeue::Requeue(bool wanted, const std::optional<Path>& step) : wanted_(wanted) {
  if (!step) return;
  note_ = *step / "requeue";
  if (wanted)
    ready_within(in_background([note = *note_] {
                   std::ignore = write_file_atomically(note, "", Readers::owner);
                 }),
                 kFilePatience);
}

bool Requeue::is_noted() const {
  if (!note_) return false;
  auto looking = in_background(
      [note = *note_] { return std::ranges::count(entries_of(note.parent_path()), note) > 0; });
  return result_within(looking, kFilePatience).value_or(false);
}

void Requeue::carry_out(bool is_last, const SignalInbox& signals,
                        const RunAudience& audience) const {
  if (!is_last) {
    // Where one task's failure ends the step, our exit would cost the last one its turn.
    const Duration deadline = monotonic_now() + 2min;
    while (wanted_ && monotonic_now() < deadline && is_noted() && !ends_within(signals, 1s)) {
    }
    return;
  }
  if (!wanted_ && !is_noted()) return;
  // Another task may have asked for it long ago.
  const SlurmsWord word = ask_slurm_why().value_or(SlurmsWord{});
  if (word.is_cancelled) {
    audience.say("the job has been cancelled, so it is not requeued");
  } else if (const auto done = word.is_requeued ? Result<void>() : requeue_job(); done) {
    audience.say("the job is requeued, and its next attempt resumes");
    ends_within(signals, 5s);
  } else {
    audience.say("warning: the job was not requeued: " + done.error().message);
  }
  if (note_) ready_within(in_background([note = *note_] { ::unlink(note.c_str()); }), 1s);
}

}  // namespace jobwarden
