#include "policy/stopper.hpp"

#include <csignal>

#include "os/signals.hpp"

namespace jobwarden::policy {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCheckPatience = 2s;  // The job is running hot meanwhile.
constexpr Duration kJudgePatience = 20s;
constexpr int kMostTurnsToWait = 10;

}  // namespace

// Beginning and ending a stop.

void Stopper::stop(Way way) {
  way_ = way;
  if (!job_.is_live() || step_ == Step::judging) return;
  const bool gentle = way < Way::restart;
  if (request_.is(Request::queued)) {
    wait_in_queue();
  } else if (step_ == Step::saving) {
    return;
  } else if (work_is_saved_ && way > Way::kill_on_proof) {
    kill();
  } else if (way == Way::freeze || (gentle && holds_job())) {
    hold("");
  } else if (!gentle || helper_present_ || request_.is(Request::sent)) {
    save();
  } else if (step_ != Step::checking) {
    request_.withdraw();
    inspect(Step::checking);
  }
}

void Stopper::cancel(Cancel cancel) {
  const bool may_wait = cancel.signal == SIGTERM || cancel.signal == SIGHUP;
  const bool repeated = std::exchange(way_, Way::signal) == Way::signal;
  if (repeated && may_wait && step_ == Step::saving) return;
  cancel_ = cancel;
  const bool known_to_save = helper_present_ || request_.signal_works();
  const bool maybe_saving = request_.is(Request::sent) && !exit_code_;
  if (repeated || !may_wait || !job_.is_live() || !(known_to_save || maybe_saving)) {
    pass_signal_on(options_.checkpoint_grace);
    return;
  }
  orders_.say("{}: the job saves first", signal_name(cancel.signal));
  save();
  // It may need its time for the signal instead.
  if (!known_to_save) enter(Step::saving, options_.checkpoint_grace / 2);
}

void Stopper::let_go() {
  way_.reset();
  work_is_saved_ = false;
  enter(Step::idle);
  request_.note_thaw();
  job_.thaw();
}

void Stopper::hold(const std::string& why) {
  if (!way_) {
    let_go();
    return;
  }
  if (!why.empty()) orders_.say("{}; freezing the job instead", why);
  enter(Step::idle);
  job_.freeze();
  request_.shelve();
}

void Stopper::kill() {
  enter(Step::idle);
  job_.kill();
}

void Stopper::pass_signal_on(Duration patience) {
  enter(Step::idle);
  // A job that outlives a hang-up still has to end.
  const bool may_ignore_it = cancel_.signal == SIGHUP && request_.signal_works();
  job_.terminate(cancel_.job_has_it ? 0 : cancel_.signal, patience);
  if (may_ignore_it) job_.terminate(SIGTERM, patience);
  request_.forget();
}

void Stopper::enter(Step step, std::optional<Duration> limit) {
  step_ = step;
  deadline_ = limit ? Deadline(orders_.now() + *limit) : std::nullopt;
}

void Stopper::check_deadlines() {
  request_.check_deadline();
  if (!orders_.has_passed(deadline_)) return;
  if (step_ != Step::saving) {
    on(Verdict{inspections_, "the file system does not answer", true});
  } else if (request_.is(Request::queued)) {
    orders_.give(keeper::SkipQueue{});
    on(keeper::TurnCame{});
  } else {
    without_save(
        fmt::format("no checkpoint within {}", format_duration(options_.checkpoint_grace)));
  }
}

// The save.

void Stopper::save() {
  if (request_.is(Request::queued)) {
    wait_in_queue();
    return;
  }
  work_is_saved_ = false;
  asked_at_ = orders_.now();
  job_.thaw();
  request_.open({.insist = way_ >= Way::restart, .signal_follows = way_ == Way::signal});
  enter(Step::saving, options_.checkpoint_grace);
}

void Stopper::wait_in_queue() {
  std::optional<Duration> limit;
  if (way_ == Way::kill) limit = kMostTurnsToWait * options_.checkpoint_grace;
  // A scheduler's SIGKILL does not wait.
  if (way_ == Way::signal) limit = options_.checkpoint_grace / 2;
  job_.freeze();
  enter(Step::saving, limit);
}

void Stopper::on(keeper::Queued /*event*/) {
  if (step_ != Step::saving) return;
  orders_.say("another job is saving into {}; this one waits its turn, frozen",
              options_.checkpoint_dir);
  request_.note_queued(true);
  wait_in_queue();
}

void Stopper::on(keeper::TurnCame /*event*/) {
  if (step_ != Step::saving || !request_.is(Request::queued)) return;
  request_.note_queued(false);
  save();
}

void Stopper::on(keeper::Asked asked) {
  if (request_.is(Request::none)) return;
  request_.note_sent(asked.through_helper);
  // The wait for a handler is no time to save in.
  if (step_ == Step::saving) enter(Step::saving, options_.checkpoint_grace);
}

void Stopper::on(keeper::NoHandler /*event*/) {
  if (step_ != Step::saving) return;
  const std::string signal = signal_name(options_.checkpoint_signal);
  if (way_ == Way::restart) {
    orders_.say("waiting for the job to catch {}", signal);
  } else if (way_ == Way::signal) {
    pass_signal_on(options_.checkpoint_grace);
  } else {
    without_save(fmt::format("nothing in the job catches {}", signal));
  }
}

void Stopper::on(const keeper::CannotAsk& event) {
  if (step_ != Step::saving) return;
  request_.withdraw();
  if (way_ >= Way::restart) {
    save();
  } else {
    hold(fmt::format("the job has nowhere to save ({})", event.reason));
  }
}

void Stopper::on(const keeper::SaveFailed& failed) {
  if (step_ == Step::saving) without_save(fmt::format("the save failed ({})", failed.reason));
}

void Stopper::without_save(const std::string& why) {
  if (way_ < Way::restart) {
    hold(why);
  } else if (way_ == Way::signal) {
    orders_.warn("{}, so the job ends with its latest work unsaved", why);
    pass_signal_on(orders_.has_passed(deadline_) ? 2s : options_.checkpoint_grace);
  } else {
    warn_of_unsaved_work();
    kill();
  }
}

void Stopper::warn_of_unsaved_work() {
  ++unacknowledged_kills_;
  if (step_ == Step::saving && orders_.has_passed(deadline_)) {
    orders_.warn(
        "the job was killed with no checkpoint acknowledged, so its latest work may be lost; if "
        "saving takes longer than {}, raise --checkpoint-grace-seconds",
        format_duration(options_.checkpoint_grace));
  } else {
    orders_.warn(
        "the job ended with no checkpoint acknowledged, before --checkpoint-grace-seconds ran out; "
        "its latest work may be lost");
  }
}

void Stopper::on(keeper::Saved /*event*/) {
  if (!request_.is(Request::sent) || !job_.is_live()) return;
  request_.note_saved();
  if (step_ == Step::saving) {
    orders_.say("checkpoint acknowledged after {}", format_duration(orders_.now() - asked_at_));
  } else {
    orders_.say("checkpoint acknowledged late; --checkpoint-grace-seconds gives it more time");
  }
  after_save();
}

void Stopper::after_save() {
  work_is_saved_ = true;
  const bool would_ask_again =
      cancel_.signal == options_.checkpoint_signal && !request_.on_helper();
  if (way_ == Way::signal && !would_ask_again) {
    pass_signal_on(options_.checkpoint_grace);
  } else if (way_ > Way::kill_on_proof) {
    kill();
  } else {
    inspect(Step::judging);
  }
}

// What a relaunch would lose.

void Stopper::inspect(Step step) {
  if (step == Step::judging) {
    job_.freeze();
    request_.keep_open();
  }
  orders_.give(Inspect{++inspections_, step == Step::judging});
  enter(step, step == Step::judging ? kJudgePatience : kCheckPatience);
}

void Stopper::on(const Verdict& verdict) {
  if (verdict.number != inspections_) return;
  if (step_ == Step::checking) {
    may_ask(way_.value_or(Way::freeze), verdict) ? save() : hold(verdict.obstacle);
  } else if (step_ == Step::judging) {
    exit_code_ ? judge_exit(*exit_code_, verdict) : judge_save(verdict);
  }
}

void Stopper::judge_save(const Verdict& verdict) {
  // Even a job that is cool again by now: it may be about to exit, which must not pass for its end.
  verdict.obstacle.empty() || way_ > Way::kill_on_proof ? kill() : hold(verdict.obstacle);
}

// The job's exit.

void Stopper::on(keeper::TrainersExited exited) {
  if (!request_.has_reached_job() || !job_.is_live()) return;
  if (way_ == Way::signal) {
    pass_signal_on(options_.checkpoint_grace);
    return;
  }
  exit_code_ = exited.code;
  inspect(Step::judging);
}

void Stopper::on(keeper::Exited exited) {
  job_exited_ = true;
  if (exited.killed || way_ == Way::signal) return;
  const bool finished = request_.on_helper() && exited.code == 0;
  if (request_.has_reached_job() && !finished) {
    exit_code_ = exited.code;
    if (job_.is_live()) inspect(Step::judging);
    return;
  }
  enter(Step::idle);
  request_.withdraw();
  own_exit_ = exited.code;
}

void Stopper::judge_exit(int code, const Verdict& verdict) {
  const bool acknowledged = request_.is(Request::saved);
  const Way way = way_.value_or(Way::kill_on_proof);
  if (is_pause({code, request_.on_helper(), acknowledged}, way, verdict,
               options_.checkpoint_signal)) {
    if (!acknowledged) warn_of_unsaved_work();
    if (!verdict.obstacle.empty() && !always_kills(way))
      orders_.warn("the job exited after its save, and is relaunched although {}",
                   verdict.obstacle);
    kill();
    return;
  }
  if (!request_.on_helper()) {
    orders_.warn(
        "the job exited while a checkpoint request was open; if it stopped because of that, it has "
        "not finished");
  }
  request_.withdraw();
  exit_code_.reset();
  work_is_saved_ = false;
  if (job_exited_) {
    enter(Step::idle);
    own_exit_ = code;
  } else {
    // The shell above the trainer has more to do.
    way == Way::kill ? kill() : hold("");
  }
}

void Stopper::on(keeper::Gone /*event*/) {
  enter(Step::idle);
  request_.forget();
  exit_code_.reset();
  job_exited_ = helper_present_ = work_is_saved_ = false;
}

}  // namespace jobwarden::policy
