#include "guard/policy/saver.hpp"

#include "base/os/signals.hpp"

namespace jobwarden::policy {
namespace {

constexpr int kMostTurnsToWait = 10;

}  // namespace

void Saver::begin(Way way) {
  const bool was_waiting = std::exchange(way_, way).has_value();
  if (request_.is(SaveRequest::State::queued)) {
    wait_in_queue();
  } else if (!was_waiting) {
    ask();
  }
}

void Saver::end() {
  way_.reset();
  deadline_.reset();
}

void Saver::ask() {
  began_at_ = orders_.now();
  deadline_ = began_at_ + options_.checkpoint_grace;
  job_.thaw();
  request_.open({.insist = way_ >= Way::restart, .signal_follows = way_ == Way::signal});
}

void Saver::wait_in_queue() {
  deadline_.reset();
  if (way_ == Way::kill) shorten_to(kMostTurnsToWait * options_.checkpoint_grace);
  // A scheduler's SIGKILL does not wait.
  if (way_ == Way::signal) shorten_to(options_.checkpoint_grace / 2);
  if (way_ != Way::go_on) job_.freeze();
}

std::optional<Saver::Miss> Saver::check_deadline() {
  if (!orders_.has_passed(deadline_)) return std::nullopt;
  if (request_.is(SaveRequest::State::queued)) {
    orders_.give(keeper::SkipQueue{});
    return on(keeper::TurnCame{});
  }
  return Miss{fmt::format("no checkpoint within {}", format_duration(options_.checkpoint_grace)),
              true, true};
}

std::optional<Saver::Miss> Saver::on(keeper::NoHandler /*event*/) {
  if (!way_) return std::nullopt;
  const std::string signal = signal_name(options_.checkpoint_signal);
  if (way_ != Way::restart) return Miss{fmt::format("nothing in the job catches {}", signal)};
  orders_.say("waiting for the job to catch {}", signal);
  return std::nullopt;
}

std::optional<Saver::Miss> Saver::on(const keeper::CannotAsk& event) {
  if (!way_) return std::nullopt;
  request_.withdraw();
  if (way_ < Way::restart)
    return Miss{fmt::format("the job has nowhere to save ({})", event.reason)};
  ask();
  return std::nullopt;
}

std::optional<Saver::Miss> Saver::on(keeper::Queued /*event*/) {
  if (!way_) return std::nullopt;
  if (way_ != Way::go_on) {
    orders_.say("another job is saving into {}; this one waits its turn, frozen",
                options_.checkpoint_dir);
  }
  request_.note_queued(true);
  wait_in_queue();
  return std::nullopt;
}

std::optional<Saver::Miss> Saver::on(keeper::TurnCame /*event*/) {
  if (!way_ || !request_.is(SaveRequest::State::queued)) return std::nullopt;
  request_.note_queued(false);
  ask();
  return std::nullopt;
}

std::optional<Saver::Miss> Saver::on(keeper::Asked asked) {
  if (!way_) return std::nullopt;
  request_.note_sent(asked.through_helper);
  // The wait for a handler is no time to save in, and a helper needs no turn.
  job_.thaw();
  deadline_ = orders_.now() + options_.checkpoint_grace;
  return std::nullopt;
}

std::optional<Saver::Miss> Saver::on(const keeper::SaveFailed& failed) {
  if (!way_) return std::nullopt;
  return Miss{fmt::format("the save failed ({})", failed.reason), false, true};
}

}  // namespace jobwarden::policy
