// The rows of the state machine are tested on the real program, in tests/e2e. These are the
// cases that would take it minutes, or that depend on the order of two events.

#include "guard/policy.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

class PolicyTest : public testing::Test {
 protected:
  void start(const GuardOptions& options) {
    machine = Policy(options, false);
    read(Heat::cool);
  }
  void send(const policy::Event& event) { actions = machine.on(event, now); }
  void read(Heat heat) { send(policy::Heats{{{.heat = heat}}}); }
  void wait(Duration time) {
    now += time;
    send(policy::Tick{});
  }
  template <class Action>
  bool did() const {
    return std::ranges::any_of(
        actions, [](const auto& action) { return std::holds_alternative<Action>(action); });
  }
  JobState state() const { return machine.outcome().value_or(Outcome{JobState::running}).state; }

  Policy machine{{}, false};
  Duration now{};
  std::vector<policy::Action> actions;
};

TEST_F(PolicyTest, AJobThatCannotSaveStaysFrozenTenMinutesForItsSensor) {
  start({});
  wait(30s);
  send(keeper::NoHandler{});
  EXPECT_TRUE(did<keeper::Freeze>());
  wait(10min - 1s);
  EXPECT_TRUE(actions.empty());
  wait(1s);
  send(keeper::NoHandler{});
  EXPECT_TRUE(did<keeper::Kill>());
  send(keeper::Exited{137, true});
  send(keeper::Gone{});
  EXPECT_EQ(state(), JobState::telemetry_lost);
}

TEST_F(PolicyTest, AJobThatHasToGoIsAskedEvenWithNoRoomToSave) {
  start({});
  read(Heat::hot);
  read(Heat::critical);
  send(keeper::NoRoom{});
  ASSERT_TRUE(did<keeper::RequestCheckpoint>());
  EXPECT_FALSE(std::get<keeper::RequestCheckpoint>(actions.back()).only_with_room);
}

TEST_F(PolicyTest, AJobThatWasNeverAskedToSaveIsFrozenAndNotKilled) {
  for (const bool asked : {false, true}) {
    GuardOptions options;
    options.checkpoint_option_named = true;
    start(options);
    read(Heat::hot);
    if (asked) send(keeper::Asked{});
    for (Duration waited{}; waited < options.checkpoint_grace; waited += 1s) {
      now += 1s;
      read(Heat::hot);
    }
    EXPECT_EQ(did<keeper::Freeze>(), !asked);
    EXPECT_EQ(did<keeper::Kill>(), asked);
  }
}

TEST_F(PolicyTest, AnExitBeforeTheRequestArrivedIsTheJobsOwn) {
  start({});
  read(Heat::hot);
  send(keeper::Exited{0, false});
  send(keeper::Gone{});
  EXPECT_EQ(state(), JobState::completed);
}

TEST_F(PolicyTest, AnExitJustAsTheGraceTimeEndsIsAPause) {
  start({});
  read(Heat::hot);
  now += 29s;
  read(Heat::hot);
  wait(1s);
  ASSERT_TRUE(did<keeper::Freeze>());
  send(keeper::Exited{0, true});
  send(keeper::Gone{});
  read(Heat::cool);
  EXPECT_TRUE(did<policy::Launch>());
}

TEST_F(PolicyTest, PausedTimeIsTheCoolingAlone) {
  start({});
  read(Heat::hot);
  wait(5s);
  send(keeper::CheckpointEnded{true});
  send(keeper::Exited{137, true});
  send(keeper::Gone{});
  now += 20s;
  read(Heat::warm);
  EXPECT_FALSE(did<policy::Say>());
  now += 20s;
  read(Heat::warm);
  EXPECT_TRUE(did<policy::Say>()) << "says now and then that it is still cooling";
  now += 1500ms;
  read(Heat::cool);
  EXPECT_EQ(machine.paused(), 41'500ms);
}

TEST_F(PolicyTest, AnUnkillableProcessBlocksARelaunchButNotOurExit) {
  start({.telemetry_timeout = 1h});
  read(Heat::hot);
  send(keeper::CheckpointEnded{true});
  wait(5min);
  read(Heat::cool);
  EXPECT_FALSE(did<policy::Launch>());
  send(policy::Cancel{SIGTERM});
  wait(30s);
  EXPECT_EQ(state(), JobState::cancelled);
}

TEST_F(PolicyTest, OneLostCardIsNotHiddenByAnother) {
  start({});
  for (int second = 0; second < 30; ++second) {
    ASSERT_FALSE(did<keeper::RequestCheckpoint>());
    now += 1s;
    send(policy::Heats{{{.gpu = 0}, {.gpu = 1, .heat = Heat::cool}}});
  }
  EXPECT_TRUE(did<keeper::RequestCheckpoint>());
}

TEST(Limits, FollowTheCardUnlessTheUserSetsThem) {
  const Gpu a100{.slowdown_c = 89};
  EXPECT_EQ(limits_for({}).pause_c, 90);
  EXPECT_EQ(limits_for({}).resume_c, 80);
  EXPECT_EQ(limits_for({}, a100).pause_c, 87);
  EXPECT_EQ(limits_for({}, a100).resume_c, 77);
  EXPECT_EQ(limits_for({}, {.slowdown_c = 98}).pause_c, 90);
  EXPECT_EQ(limits_for({.pause_c = 95}, a100).pause_c, 95);
  EXPECT_EQ(limits_for({.pause_c = 95}).resume_c, 80);
  EXPECT_EQ(limits_for({.pause_c = 70}).resume_c, 60);
  EXPECT_EQ(limits_for({.resume_c = 88}, a100).resume_c, 77);
}

}  // namespace
}  // namespace jobwarden
