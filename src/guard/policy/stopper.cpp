#include "guard/policy/stopper.hpp"

#include <csignal>

#include "base/os/signals.hpp"

namespace jobwarden::policy {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCheckPatience = 2s;  // The job is running hot meanwhile.
constexpr Duration kJudgePatience = 20s;

}  // namespace

// Beginning and ending a stop.

void Stopper::stop(Way way) {
  way_ = way;
  if (!job_.is_live() || step_ == Step::judging) return;
  const bool gentle = way < Way::restart;
  if (work_is_saved_ && way > Way::kill_on_proof) {
    kill();
  } else if (way == Way::freeze || (!saver_.is_waiting() && gentle && holds_job())) {
    hold("");
  } else if (saver_.is_waiting() || !gentle || helper_present_ || request_.is(Request::sent)) {
    save(way);
  } else if (step_ != Step::checking) {
    request_.withdraw();
    inspect(Step::checking);
  }
}

void Stopper::cancel(Cancel cancel) {
  const bool may_wait = cancel.signal == SIGTERM || cancel.signal == SIGHUP;
  const bool repeated = std::exchange(way_, Way::signal) == Way::signal;
  if (repeated && may_wait && saver_.is_waiting()) return;
  cancel_ = cancel;
  const bool known_to_save = is_known_to_save();
  const bool maybe_saving = request_.is(Request::sent) && !exit_code_;
  if (cancel.asks_anyway && !repeated && job_.is_live() && !known_to_save && !maybe_saving &&
      !exit_code_) {
    request_.withdraw();
    inspect(Step::checking);
    return;
  }
  if (repeated || !may_wait || !job_.is_live() || !(known_to_save || maybe_saving)) {
    pass_signal_on(options_.checkpoint_grace);
    return;
  }
  orders_.say("{}: the job saves first", signal_name(cancel.signal));
  save(Way::signal);
  // It may need its time for the signal instead.
  if (!known_to_save) saver_.shorten_to(options_.checkpoint_grace / 2);
}

void Stopper::terminate() {
  way_ = Way::signal;
  cancel_ = {SIGTERM};
  saver_.is_waiting() && request_.is(Request::sent) ? save(Way::signal)
                                                    : pass_signal_on(options_.checkpoint_grace);
}

void Stopper::save_and_go_on() {
  // The last one went unanswered for a whole period.
  if (request_.is_casual()) request_.withdraw();
  save(Way::go_on);
}

void Stopper::save_if_safe() {
  if (helper_present_ || request_.job_goes_on() || options_.expects_checkpoints()) {
    save_and_go_on();
  } else if (request_.is(Request::sent)) {
    save(Way::go_on);
  } else {
    // A request that it has answered stays open, as the job may yet exit because of that.
    if (!request_.has_reached_job()) request_.withdraw();
    inspect(Step::checking);
  }
}

void Stopper::stop_anew(Way way) {
  if (way == Way::kill_on_proof && work_is_saved_ && holds_job()) {
    way_ = way;
    inspect(Step::judging);
  } else {
    stop(way);
  }
}

void Stopper::judge_for_peer() {
  if (!job_.is_live() || step_ == Step::judging || way_ > Way::kill_on_proof ||
      options_.on_hot == OnHot::freeze)
    return;
  if (way_) way_ = Way::kill_on_proof;
  work_is_saved_ = true;
  inspect(Step::judging);
}

void Stopper::let_go() {
  way_.reset();
  work_is_saved_ = false;
  rest();
  request_.note_thaw();
  job_.thaw();
}

void Stopper::hold(const std::string& why) {
  if (!way_) {
    let_go();
    return;
  }
  if (!why.empty()) orders_.say("{}; freezing the job instead", obstacle_ = why);
  rest();
  job_.freeze();
  request_.shelve();
}

void Stopper::kill() {
  rest();
  job_.kill();
}

void Stopper::pass_signal_on(Duration patience) {
  rest();
  job_.terminate(cancel_.job_has_it ? 0 : cancel_.signal, patience);
  request_.forget();
}

void Stopper::rest() {
  step_ = Step::idle;
  verdict_due_.reset();
  saver_.end();
}

void Stopper::check_deadlines() {
  request_.check_deadline();
  if (const auto miss = saver_.check_deadline()) without_save(*miss);
  if (orders_.has_passed(verdict_due_))
    on(Verdict{inspections_, "the file system does not answer", true});
}

// The save.

void Stopper::save(Way way) {
  step_ = Step::idle;
  verdict_due_.reset();
  work_is_saved_ = false;
  obstacle_.clear();
  // One that was open for a stop may still end in the job's exit.
  request_.set_casual(way == Way::go_on && !request_.is(Request::sent));
  saver_.begin(way);
}

void Stopper::without_save(const Saver::Miss& miss) {
  obstacle_ = miss.why;
  if (request_.is_casual() || !way_) {
    // It may still be starting.
    const bool is_news = miss.was_asked || job_.age() > 1min;
    if (is_news && std::exchange(last_miss_, miss.why) != miss.why)
      orders_.give(Say{"the job is due to save: " + miss.why, miss.was_asked});
    hold("");
  } else if (way_ < Way::restart) {
    hold(miss.why);
  } else if (way_ == Way::signal) {
    if (miss.was_asked) orders_.warn("{}, so the job ends with its latest work unsaved", miss.why);
    pass_signal_on(miss.timed_out ? 2s : options_.checkpoint_grace);
  } else {
    warn_of_unsaved_work(miss.timed_out);
    kill();
  }
}

void Stopper::warn_of_unsaved_work(bool timed_out) {
  ++unacknowledged_kills_;
  if (timed_out) {
    orders_.warn(
        "the job was killed with no checkpoint acknowledged, so its latest work may be lost; if "
        "saving takes longer than {}, raise --checkpoint-grace-seconds",
        format_duration(options_.checkpoint_grace));
  } else {
    orders_.warn("the job ended with no checkpoint acknowledged, so its latest work may be lost");
  }
}

void Stopper::on(keeper::Saved /*event*/) {
  if (!request_.is(Request::sent) || !job_.is_live()) return;
  request_.note_saved();
  work_is_saved_ = true;
  if (request_.is_casual() && step_ != Step::judging) {
    hold("");
    return;
  }
  if (saver_.is_waiting()) {
    orders_.say("checkpoint acknowledged after {}", format_duration(saver_.waited()));
  } else {
    orders_.say("checkpoint acknowledged late; --checkpoint-grace-seconds gives it more time");
  }
  const bool would_ask_again =
      cancel_.signal == options_.checkpoint_signal && !request_.on_helper();
  if (way_ == Way::signal && !would_ask_again) {
    pass_signal_on(options_.checkpoint_grace);
  } else if (way_ > Way::kill_on_proof) {
    kill();
  } else if (way_ == Way::save_and_freeze || way_ == Way::freeze) {
    hold("");
  } else {
    inspect(Step::judging);
  }
}

// What a relaunch would lose.

void Stopper::inspect(Step step) {
  rest();
  if (step == Step::judging) {
    job_.freeze();
    request_.keep_open();
  }
  orders_.give(
      Inspect{++inspections_, step == Step::judging, step == Step::judging && !exit_code_});
  step_ = step;
  verdict_due_ = orders_.now() + (step == Step::judging ? kJudgePatience : kCheckPatience);
}

void Stopper::on(const Verdict& verdict) {
  if (verdict.number != inspections_) return;
  if (step_ == Step::checking) {
    ask_if_allowed(verdict);
  } else if (step_ == Step::judging) {
    exit_code_ ? judge_exit(*exit_code_, verdict) : judge_save(verdict);
  }
}

void Stopper::ask_if_allowed(const Verdict& verdict) {
  const Way way = way_.value_or(Way::go_on);
  if (may_ask(way, verdict)) {
    save(way);
    return;
  }
  obstacle_ = verdict.obstacle;
  way == Way::signal ? pass_signal_on(options_.checkpoint_grace) : hold(verdict.obstacle);
}

void Stopper::judge_save(const Verdict& verdict) {
  // Even a job that is cool again by now: it may be about to exit, which must not pass for its end.
  verdict.obstacle.empty() || way_ > Way::kill_on_proof ? kill() : hold(verdict.obstacle);
}

// The job's exit.

/// A job that is asked every few minutes also finishes or crashes while a request is open.
bool Stopper::is_unrelated_exit(int code) const {
  return request_.is_casual() &&
         (request_.job_goes_on() || !is_orderly(code, options_.checkpoint_signal));
}

void Stopper::on(keeper::TrainersExited exited) {
  if (!request_.has_reached_job() || !job_.is_live()) return;
  if (way_ == Way::signal) {
    pass_signal_on(options_.checkpoint_grace);
    return;
  }
  if (is_unrelated_exit(exited.code)) {
    request_.withdraw();
    hold("");
    return;
  }
  exit_code_ = exited.code;
  inspect(Step::judging);
}

void Stopper::on(keeper::Exited exited) {
  job_exited_ = true;
  if (exited.killed || way_ == Way::signal) return;
  if (is_unrelated_exit(exited.code)) request_.withdraw();
  const bool finished = request_.on_helper() && exited.code == 0;
  if (request_.has_reached_job() && !finished) {
    exit_code_ = exited.code;
    if (job_.is_live()) inspect(Step::judging);
    return;
  }
  rest();
  note_open_request();
  request_.withdraw();
  own_exit_ = exited.code;
}

void Stopper::judge_exit(int code, const Verdict& verdict) {
  const bool acknowledged = request_.is(Request::saved);
  const Way way = way_.value_or(Way::kill_on_proof);
  if (is_pause({code, request_.on_helper(), acknowledged}, way, verdict,
               options_.checkpoint_signal)) {
    exited_after_save_ = request_.is_casual();
    if (exited_after_save_) {
      orders_.say(
          "the job exited after it was asked to save, so it may not have finished, and is launched "
          "again");
    } else if (!acknowledged) {
      warn_of_unsaved_work(false);
    }
    if (!verdict.obstacle.empty() && !always_kills(way))
      orders_.warn("the job exited after its save, and is relaunched although {}",
                   verdict.obstacle);
    kill();
    return;
  }
  note_open_request();
  request_.withdraw();
  exit_code_.reset();
  work_is_saved_ = false;
  if (job_exited_) {
    rest();
    own_exit_ = code;
  } else {
    // The shell above the trainer has more to do.
    way == Way::kill ? kill() : hold("");
  }
}

void Stopper::note_open_request() {
  if (request_.has_reached_job() && !request_.on_helper()) {
    orders_.warn(
        "the job exited while a checkpoint request was open; if it stopped because of that, it has "
        "not finished");
  } else if (request_.is(Request::sent)) {
    orders_.warn("the job exited while a checkpoint request was open");
  }
}

void Stopper::on(keeper::Gone /*event*/) {
  rest();
  request_.note_gone();
  exit_code_.reset();
  job_exited_ = helper_present_ = work_is_saved_ = false;
}

}  // namespace jobwarden::policy
