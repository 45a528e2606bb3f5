#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <deque>

#include "core/overloaded.hpp"
#include "guard/policy.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

int pick(int below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, below)); }
bool one_in(int count) { return pick(count) == count - 1; }

GuardOptions any_options() {
  GuardOptions options{.on_hot = static_cast<OnHot>(pick(3)),
                       .switch_on_thermal = one_in(2),
                       .checkpoint_grace = 5s,
                       .checkpoint_option_named = one_in(2)};
  if (one_in(4)) options.max_restarts = pick(3);
  if (one_in(4)) options.max_cooling = 20s;
  return options;
}

/// Two GPUs, a job and its keeper, all behaving at random. The keeper's events reach the policy
/// in order but late, so that they cross its commands.
class World {
 public:
  void step() {
    switch (pick(10)) {
      case 0:
      case 1:
      case 2:
        poll();
        break;
      case 3:
        pass(one_in(10) ? 35s : 2s);
        break;
      case 4:
      case 5:
        job_acts();
        break;
      case 6:
        if (one_in(30)) tell(policy::Cancel{SIGTERM});
        break;
      default:
        deliver();
    }
    check_outcome();
  }

  bool is_over() const { return policy_.outcome().has_value(); }

  /// Whatever the state, a cancelled run ends, and leaves no process.
  void cancel_and_settle() {
    tell(policy::Cancel{SIGINT});
    for (int round = 0; round < 10 && !is_over(); ++round) {
      if (killed_ && alive_) end_all();
      while (!in_flight_.empty()) deliver();
      pass(5s);
    }
    RC_ASSERT(is_over());
    check_outcome();
  }

 private:
  void poll() {
    const auto any_heat = [] {
      if (one_in(40)) return Heat::critical;
      return one_in(4) ? static_cast<Heat>(pick(4)) : Heat::cool;
    };
    heats_ = {any_heat(), any_heat()};
    tell(policy::Heats{{{.gpu = 0, .heat = heats_[0]}, {.gpu = 1, .heat = heats_[1]}}});
    heats_ = {Heat::unknown, Heat::unknown};  // A reading is good for its own moment only.
  }

  void pass(Duration time) {
    now_ += time;
    if (killed_ && alive_ && time > 5s) end_all();  // No process of this world is unkillable.
    while (killed_ && !in_flight_.empty()) deliver();
    tell(policy::Tick{});
  }

  void job_acts() {
    if (!alive_) return;
    if (killed_ || (!root_alive_ && one_in(2))) {
      end_all();
    } else if (frozen_ || !root_alive_) {
      return;
    } else if (requested_ && !asked_) {
      asked_ = one_in(2);
      in_flight_.push_back(asked_ ? policy::Event(keeper::Asked{}) : keeper::NoHandler{});
    } else if (asked_ && one_in(2)) {
      in_flight_.emplace_back(keeper::CheckpointEnded{true});
    } else if (asked_ || one_in(6)) {
      // After a thaw, an exit says nothing of the request that went before the freeze.
      finished_by_itself_ = !asked_ || thawed_since_request_;
      root_alive_ = false;
      in_flight_.emplace_back(keeper::Exited{0, !finished_by_itself_});
    }
  }

  void end_all() {
    if (root_alive_) in_flight_.emplace_back(keeper::Exited{137, true});
    in_flight_.emplace_back(keeper::Gone{});
    alive_ = root_alive_ = false;
  }

  void deliver() {
    if (in_flight_.empty()) return;
    const policy::Event event = in_flight_.front();
    in_flight_.pop_front();
    tell(event);
  }

  void tell(const policy::Event& event) {
    for (const auto& action : policy_.on(event, now_)) {
      std::visit(Overloaded{[&](policy::Launch launch) { this->launch(launch); },
                            [&](keeper::RequestCheckpoint) {
                              RC_ASSERT(!frozen_);
                              requested_ = true;
                              asked_ = thawed_since_request_ = false;
                            },
                            [&](keeper::Freeze) {
                              frozen_ = true;
                              requested_ = false;
                            },
                            [&](keeper::Thaw) {
                              frozen_ = false;
                              thawed_since_request_ = true;
                            },
                            [&](keeper::SignalAll) { frozen_ = false; },
                            [&](keeper::Kill) { killed_ = true; }, [](const auto&) {}},
                 action);
    }
    RC_ASSERT(policy_.deadline().value_or(Duration::max()) > now_);
  }

  void launch(policy::Launch launch) {
    RC_ASSERT(!alive_);
    RC_ASSERT(!on_cpu_);
    RC_ASSERT(launch.resume == (launches_ > 0));
    if (launch.on_cpu) {
      RC_ASSERT(options_.switch_on_thermal);
    } else {
      const Heat highest = launches_ == 0 && policy_.pause_events() == 0 ? Heat::warm : Heat::cool;
      RC_ASSERT(std::ranges::all_of(
          heats_, [&](Heat heat) { return heat != Heat::unknown && heat <= highest; }));
      RC_ASSERT(launches_ <= options_.max_restarts.value_or(launches_));
    }
    ++launches_;
    on_cpu_ = launch.on_cpu;
    alive_ = root_alive_ = true;
    frozen_ = killed_ = requested_ = asked_ = finished_by_itself_ = false;
  }

  void check_outcome() const {
    const auto outcome = policy_.outcome();
    if (!outcome) return;
    RC_ASSERT(!alive_);
    RC_ASSERT((outcome->exit_code == 0) == (outcome->state == JobState::completed));
    if (outcome->exit_code == 0) RC_ASSERT(finished_by_itself_);
    RC_ASSERT(outcome->state != JobState::unknown);
    RC_ASSERT(policy_.paused() <= now_);
  }

  GuardOptions options_ = any_options();
  Policy policy_{options_, one_in(8)};
  Duration now_{};
  std::array<Heat, 2> heats_{};
  std::deque<policy::Event> in_flight_;
  int launches_ = 0;
  bool alive_ = false;
  bool root_alive_ = false;
  bool on_cpu_ = false;
  bool frozen_ = false;
  bool killed_ = false;
  bool requested_ = false;
  bool asked_ = false;
  bool thawed_since_request_ = false;
  bool finished_by_itself_ = false;
};

// Never launches on a hot or unread GPU, nor while an old process lives; never reports success for
// a job that it stopped; never ends with a process alive; can always be cancelled.
RC_GTEST_PROP(PolicyProperty, HoldsInAnyOrderOfEvents, ()) {
  World world;
  for (int steps = pick(400); steps > 0 && !world.is_over(); --steps) world.step();
  if (!world.is_over()) world.cancel_and_settle();
}

}  // namespace
}  // namespace jobwarden
