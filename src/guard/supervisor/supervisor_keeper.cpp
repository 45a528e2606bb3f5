// What the supervisor makes of the keeper's events.
#include <algorithm>

#include "base/os/signals.hpp"
#include "guard/relaunch/other_ranks.hpp"
#include "guard/supervisor/supervisor_loop.hpp"

namespace jobwarden {

void Supervisor::on(keeper::Launched launched) { foreground_.note_launched(launched.pid); }

void Supervisor::on(keeper::Typed typed) { decide(policy::Cancel{typed.signal, true}); }

void Supervisor::on(const keeper::Problem& problem) { log_.say({problem.text, true}); }

void Supervisor::on(keeper::Stopping stopping) { stopped_.push_back(stopping.process); }

void Supervisor::on(keeper::HandlerSeen seen) {
  launcher_.note(seen);
  decide(policy::SignOfLife{});
}

void Supervisor::on(keeper::Asked asked) {
  launcher_.note(asked);
  decide(asked);
}

void Supervisor::on(keeper::Saved saved) {
  launcher_.note(saved);
  decide(saved);
  // A helper has named its checkpoint already.
  if (!launcher_.is_on_helper()) note_checkpoint(date_now(), std::nullopt);
}

void Supervisor::on(const HelperNews& news) {
  launcher_.note(news);
  causes_.note(news);
  has_peers_ = peers_.join(news);
  launcher_.note_peers(has_peers_);
  if (has_peers_) decide(policy::PeersKnown{});
  if (const auto checkpoint = log_.note(news)) note_checkpoint(date_now(), checkpoint);
  if (news.working && !std::exchange(is_at_work_, true)) decide(policy::SignOfLife{});
  decide(policy::HelperPresent{news.registered});
}

void Supervisor::on(const keeper::Surveyed& surveyed) {
  inspector_.on(surveyed);
  if (has_peers_ || launcher_.is_one_of_several_ranks() || has_other_ranks(surveyed.trainers))
    decide(policy::PeersWait{patience_of_ranks(supervision_.environment)});
}

void Supervisor::on(keeper::TrainersExited exited) {
  launcher_.note_exit(exited.code);
  decide(exited);
}

void Supervisor::on(keeper::Exited exited) {
  launcher_.note_exit(exited.code);
  if (!exited.killed) causes_.note_exit(exited.code);
  if (!exited.killed && exited.code != 0 && options_.retries > 0) look_for_last_faults();
  if (launcher_.is_refusal(exited.code)) decide(policy::ArgumentsRefused{});
  // The terminal signals the foreground job alone, so this is how we learn of it.
  if (const int signal = exited.code - 128;
      foreground_.is_the_jobs() && is_cancellation(signal) && signal != SIGTERM) {
    decide(policy::Cancel{signal, true});
  }
  decide(exited);
}

void Supervisor::on(keeper::Gone event) {
  foreground_.note_gone();
  progress_.note_gone();
  std::optional<FolderEntry> found;
  clock_.sleep(Duration::zero(), [&] { found = launcher_.find_new_checkpoint(); });
  if (found) note_checkpoint(std::clamp(found->written, begin("").wall, date_now()), found->path);
  decide(event);
}

void Supervisor::on(keeper::Stopped stopped) {
  if (!foreground_.has_terminal()) return;
  // It wants the terminal, which `fg` has given to us in the meantime.
  if (stopped.signal != SIGTSTP && foreground_.lend()) {
    keeper_.send(keeper::Continue{});
  } else {
    suspend(true);
  }
}

}  // namespace jobwarden
