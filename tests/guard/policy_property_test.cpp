#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <deque>

#include "guard/policy/policy.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

int pick(int below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, below)); }
bool one_in(int count) { return pick(count) == count - 1; }

GuardOptions any_options() {
  GuardOptions options{.on_hot = static_cast<OnHot>(pick(3)),
                       .switch_on_thermal = one_in(2),
                       .checkpoint_grace = 5s};
  if (one_in(4)) options.max_restarts = pick(3);
  if (one_in(4)) options.max_cooling = 20s;
  if (one_in(3)) options.checkpoint_every = 3s;
  if (one_in(3)) options.retries = 2;
  if (one_in(5)) options.hang_timeout = 30s;
  if (one_in(5)) options.time_limit = 100s;
  return options;
}

/// One launch of the job, as its keeper sees it.
struct SimulatedJob {
  enum class Request : std::uint8_t { none, ordered, queued, has_turn, sent, answered };

  bool alive = false;
  bool on_helper = false;
  bool root_alive = false;
  bool frozen = false;
  bool killed = false;
  bool signalled = false;
  Request request = Request::none;
  bool insisted = false;
  bool saved_since_thaw = false;
  bool proven = false;  // A verdict since that save has found no obstacle.
  bool has_saved = false;
  bool has_hung = false;
  bool must_not_be_relaunched = false;
  std::optional<int> exit_code;
};

/// Two GPUs, a job and its keeper, all behaving at random. The keeper's events reach the policy
/// in order but late, so that they cross its commands.
class World {
 public:
  void step() {
    const int choice = pick(20);
    if (choice < 5) {
      poll();
    } else if (choice < 6) {
      pass(one_in(5) ? 35s : 2s);
    } else if (choice < 11) {
      job_acts();
    } else if (choice > 11) {
      deliver();
    } else if (one_in(20)) {
      cancel(one_in(2) ? SIGTERM : SIGINT);
    } else if (has_owner_ && one_in(2)) {
      steer();
    }
    check_outcome();
  }

  bool is_over() const { return policy_.outcome().has_value(); }

  /// Whatever the state, a cancelled run ends, and leaves no process.
  void cancel_and_settle() {
    cancel(SIGTERM);
    for (int round = 0; round < 10 && !is_over(); ++round) {
      if (job_.killed) end_all();
      while (!in_flight_.empty()) deliver();
      pass(5s);
    }
    RC_ASSERT(is_over());
    check_outcome();
  }

 private:
  using Request = SimulatedJob::Request;

  void cancel(int signal) {
    must_end_ = true;
    tell(policy::Cancel{signal});
  }

  void steer() {
    constexpr std::array kKinds{ErrandKind::pause, ErrandKind::resume, ErrandKind::resume,
                                ErrandKind::save};
    const ErrandKind kind = one_in(20) ? ErrandKind::stop : kKinds.at(pick(kKinds.size()));
    must_end_ = must_end_ || kind == ErrandKind::stop;
    ++open_errands_;
    tell(Errand{"", kind, one_in(2) ? std::optional<Duration>(3s) : std::nullopt});
  }

  void poll() {
    const auto any_heat = [] {
      if (one_in(100)) return Heat::critical;
      return one_in(4) ? static_cast<Heat>(pick(4)) : Heat::cool;
    };
    heats_ = {any_heat(), any_heat()};
    tell(policy::Heats{{{.gpu = 0, .heat = heats_[0]}, {.gpu = 1, .heat = heats_[1]}}});
    heats_ = {Heat::unknown, Heat::unknown};  // A reading is good for its own moment only.
  }

  /// Messages are late by moments, not by seconds, and no process of this world is unkillable.
  void pass(Duration time) {
    while (!in_flight_.empty() || (job_.killed && job_.alive)) {
      if (job_.killed) end_all();
      deliver();
    }
    now_ += time;
    tell(policy::Tick{});
  }

  void job_acts() {
    if (!job_.alive) return;
    if (job_.killed || (!job_.root_alive && one_in(2))) {
      end_all();
    } else if (job_.request == Request::queued) {
      job_.request = Request::has_turn;
      in_flight_.emplace_back(keeper::TurnCame{});
    } else if (job_.frozen || !job_.root_alive) {
      return;
    } else if (job_.request == Request::ordered || job_.request == Request::has_turn) {
      ask();
    } else if (job_.request == Request::sent && !one_in(4)) {
      answer();
    } else if (job_.request >= Request::sent || job_.signalled || one_in(10)) {
      job_.root_alive = false;
      job_.exit_code = one_in(3) ? 1 : 0;
      in_flight_.emplace_back(keeper::Exited{*job_.exit_code});
    }
  }

  void ask() {
    const int luck = job_.on_helper || job_.request == Request::has_turn ? 0 : pick(6);
    if (luck == 3) {
      in_flight_.emplace_back(keeper::NoHandler{});
    } else if (luck == 4) {
      job_.request = Request::queued;
      in_flight_.emplace_back(keeper::Queued{});
    } else if (luck == 5 && !job_.insisted) {
      job_.request = Request::none;
      in_flight_.emplace_back(keeper::CannotAsk{});
    } else {
      job_.request = Request::sent;
      in_flight_.emplace_back(keeper::Asked{job_.on_helper});
    }
  }

  void answer() {
    job_.request = Request::answered;
    const bool fails = job_.on_helper && one_in(4);
    job_.has_saved = job_.has_saved || !fails;
    in_flight_.push_back(fails ? policy::Event(keeper::SaveFailed{}) : keeper::Saved{});
  }

  void end_all() {
    if (!job_.alive) return;
    if (job_.root_alive) in_flight_.emplace_back(keeper::Exited{137, true});
    in_flight_.emplace_back(keeper::Gone{});
    job_.alive = job_.root_alive = false;
  }

  void deliver() {
    if (in_flight_.empty()) return;
    const policy::Event event = in_flight_.front();
    in_flight_.pop_front();
    if (std::holds_alternative<keeper::Saved>(event)) job_.saved_since_thaw = true;
    if (const auto* verdict = std::get_if<policy::Verdict>(&event))
      job_.proven = job_.saved_since_thaw && verdict->obstacle.empty();
    tell(event);
  }

  void tell(const policy::Event& event) {
    for (const auto& action : policy_.on(event, now_))
      std::visit([this](const auto& kind) { obey(kind); }, action);
    if (std::exchange(resumed_unread_, false)) RC_ASSERT(blind_);
    RC_ASSERT(policy_.deadline().value_or(Duration::max()) > now_);
  }

  void obey(const auto& /*other*/) {}
  void obey(const ErrandAnswer& /*answer*/) { RC_ASSERT(--open_errands_ >= 0); }
  void obey(policy::StopPolling /*order*/) { left_gpus_ = true; }
  void obey(keeper::Freeze /*order*/) { job_.frozen = true; }
  void obey(keeper::Withdraw /*order*/) { job_.request = Request::none; }
  void obey(keeper::Thaw /*order*/) { job_.frozen = job_.saved_since_thaw = job_.proven = false; }

  void obey(keeper::SkipQueue /*order*/) {
    if (job_.request == Request::queued) job_.request = Request::has_turn;
  }

  void obey(keeper::SignalAll /*order*/) {
    job_.frozen = false;
    job_.signalled = true;
  }

  void obey(keeper::Release /*order*/) {
    RC_ASSERT(job_.exit_code.value_or(1) == 0);
    end_all();
  }

  void obey(const policy::Record& record) {
    if (record.kind == GuardEventKind::critical) must_end_ = true;
    if (record.kind == GuardEventKind::telemetry_lost) blind_ = true;
    if (record.kind == GuardEventKind::user_pause) ++owners_pauses_;
    if (record.kind == GuardEventKind::user_resume) {
      resumed_unread_ = paused_ = !left_gpus_ && std::ranges::any_of(heats_, [](Heat heat) {
        return heat == Heat::unknown || heat == Heat::critical;
      });
      blind_ = false;
      return;
    }
    if (record.kind != GuardEventKind::resume) paused_ = true;
    if (record.kind != GuardEventKind::resume) return;
    RC_ASSERT(heats_ == (std::array{Heat::cool, Heat::cool}));
    paused_ = blind_ = false;
  }

  void obey(const policy::Say& remark) {
    must_end_ = must_end_ || remark.text.ends_with("giving up") ||
                remark.text.starts_with("the time limit");
    if (remark.text.starts_with("the job has hung")) job_.has_hung = true;
    if (remark.text.starts_with("the job exited after it was asked")) ++unwanted_exits_;
    if (remark.text.starts_with("the job failed (")) {
      RC_ASSERT(++retries_ <= options_.retries);
      RC_ASSERT(job_.has_hung || job_.exit_code.value_or(0) != 0);
    }
  }

  void obey(policy::Inspect inspection) {
    if (one_in(10)) return;  // The file system hangs.
    const bool wrote = job_.has_saved || one_in(2);
    job_.must_not_be_relaunched = job_.exit_code == 0 && !wrote;
    in_flight_.emplace_back(
        policy::Verdict{inspection.number, one_in(3) ? "an obstacle" : "", false, true, wrote});
  }

  void obey(keeper::RequestCheckpoint request) {
    RC_ASSERT(!job_.frozen);
    job_.request = Request::ordered;
    job_.insisted = request.insist;
  }

  void obey(keeper::Kill /*order*/) {
    const bool is_a_pause = job_.root_alive && !must_end_ && !job_.has_hung;
    if (is_a_pause && options_.on_hot != OnHot::restart) {
      RC_ASSERT(options_.on_hot == OnHot::automatic);
      RC_ASSERT(job_.proven || (blind_ && job_.saved_since_thaw));
    }
    job_.killed = true;
  }

  void obey(policy::Launch launch) {
    RC_ASSERT(!job_.alive);
    RC_ASSERT(!job_.must_not_be_relaunched);
    RC_ASSERT(!on_cpu_ ||
              (launch.on_cpu && (launch.after_failure || options_.checkpoint_every || has_owner_)));
    RC_ASSERT(launch.resume == (launches_ > 0));
    if (launch.on_cpu) {
      RC_ASSERT(options_.switch_on_thermal);
    } else {
      RC_ASSERT(!paused_);
      RC_ASSERT(launches_ > 0 || std::ranges::all_of(heats_, [](Heat heat) {
                  return heat == Heat::cool || heat == Heat::warm;
                }));
      RC_ASSERT(launches_ - retries_ - unwanted_exits_ - owners_pauses_ <=
                options_.max_restarts.value_or(launches_));
    }
    ++launches_;
    on_cpu_ = launch.on_cpu;
    job_ = {.alive = true, .on_helper = one_in(2), .root_alive = true};
    if (job_.on_helper) in_flight_.emplace_back(policy::HelperPresent{true});
  }

  void check_outcome() const {
    const auto outcome = policy_.outcome();
    if (!outcome) return;
    RC_ASSERT(!job_.alive);
    RC_ASSERT((outcome->exit_code == 0) == (outcome->state == JobState::completed));
    if (outcome->exit_code == 0) RC_ASSERT(job_.exit_code.value_or(1) == 0);
    RC_ASSERT(outcome->state != JobState::unknown);
    RC_ASSERT(policy_.paused() <= now_);
    RC_ASSERT(open_errands_ == 0);
  }

  GuardOptions options_ = any_options();
  Policy policy_{options_};
  Duration now_{};
  std::array<Heat, 2> heats_{};
  std::deque<policy::Event> in_flight_;
  SimulatedJob job_;
  bool resumed_unread_ = false;
  int launches_ = 0;
  int retries_ = 0;
  int unwanted_exits_ = 0;
  bool has_owner_ = one_in(2);
  int open_errands_ = 0;
  int owners_pauses_ = 0;
  bool left_gpus_ = false;
  bool on_cpu_ = false;
  bool paused_ = false;
  bool blind_ = false;
  bool must_end_ = false;
};

// Never kills for a pause without proof, unless told to restart; never launches or thaws for good
// on a hot or unread GPU, nor launches while an old process lives; never runs a finished job
// again; never reports success for a job that it stopped; never ends with a process of its own
// alive, or an errand unanswered; can always be cancelled.
RC_GTEST_PROP(PolicyProperty, HoldsInAnyOrderOfEvents, ()) {
  World world;
  for (int steps = pick(400); steps > 0 && !world.is_over(); --steps) world.step();
  if (!world.is_over()) world.cancel_and_settle();
}

}  // namespace
}  // namespace jobwarden
