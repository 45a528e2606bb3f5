// The rows of the state machine are tested on the real program, in test_state_machine.py. These are
// the cases that would take it minutes, or that depend on the order of two events.

#include "guard/policy/policy.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

class PolicyTest : public testing::Test {
 protected:
  void start(const GuardOptions& options) {
    machine = std::make_unique<Policy>(options);
    read(Heat::cool);
  }
  void send(const policy::Event& event) {
    actions = machine->on(event, now);
    for (const auto& action : actions) {
      if (const auto* asked = std::get_if<policy::Inspect>(&action)) inspection = asked->number;
    }
  }
  void read(Heat heat) { send(policy::Heats{{{.heat = heat}}}); }
  void wait(Duration time) {
    now += time;
    send(policy::Tick{});
  }
  void find(policy::Verdict verdict) {
    verdict.number = inspection;
    send(verdict);
  }
  /// Up to where the signal has reached a trainer that could be relaunched.
  void ask_a_hot_job() {
    read(Heat::hot);
    find({.resume_reaches = true});
    send(keeper::Asked{});
  }
  template <class Action>
  bool did() const {
    return std::ranges::any_of(
        actions, [](const auto& action) { return std::holds_alternative<Action>(action); });
  }
  JobState state() const { return machine->outcome().value_or(Outcome{JobState::running}).state; }

  std::unique_ptr<Policy> machine;
  Duration now{};
  int inspection = 0;
  std::vector<policy::Action> actions;
};

class RelaunchCostTest : public PolicyTest {
 protected:
  /// Whether the pause after one with these times kills the job.
  bool restarts_again(Duration cooling, Duration relaunch) {
    start({.telemetry_timeout = 1h});
    ask_a_hot_job();
    send(keeper::Saved{});
    find({.resume_reaches = true});
    send(keeper::Gone{});
    now += cooling;
    read(Heat::cool);
    now += relaunch;
    send(policy::SignOfLife{});
    ask_a_hot_job();
    send(keeper::Saved{});
    EXPECT_TRUE(did<keeper::Freeze>());
    find({.resume_reaches = true});
    return did<keeper::Kill>();
  }
};

TEST_F(RelaunchCostTest, OnlyALongRelaunchAfterAShortCoolingTurnsToFreezing) {
  EXPECT_FALSE(restarts_again(5s, 20s));
  EXPECT_TRUE(restarts_again(5s, 9s));
  EXPECT_TRUE(restarts_again(30s, 20s));
}

TEST_F(PolicyTest, ARankThatDiesOfItsPeersRestartHasNotFailed) {
  for (const bool dies_first : {true, false}) {
    start({.telemetry_timeout = 1h});
    send(policy::PeersKnown{});
    if (dies_first) send(keeper::Exited{1});
    send(policy::PeersRestart{});
    if (!dies_first) send(keeper::Exited{1});
    send(keeper::Gone{});
    wait(5s);
    send(policy::PeersReady{});
    EXPECT_TRUE(did<policy::Launch>()) << dies_first;
  }
}

TEST_F(PolicyTest, AnOwnersPauseThatAPeerHearsOfFirstUsesUpNoRestart) {
  for (const bool for_owner : {true, false}) {
    start({.telemetry_timeout = 1h, .max_restarts = 0});
    send(policy::PeersKnown{});
    send(policy::PeersRestart{.for_owner = for_owner});
    send(keeper::Gone{});
    EXPECT_EQ(state(), for_owner ? JobState::running : JobState::thermal_abort);
  }
}

TEST_F(PolicyTest, ASlowSaveBringsTheLastOneForward) {
  start({.telemetry_timeout = 1h, .requeue = true, .checkpoint_every = 10min});
  send(policy::EndsAt{1000s});
  wait(10min);
  send(keeper::Asked{});
  now += 50s;
  send(keeper::Saved{});
  wait(249s);
  EXPECT_FALSE(did<keeper::RequestCheckpoint>());
  wait(1s);
  EXPECT_TRUE(did<keeper::RequestCheckpoint>());
}

TEST_F(PolicyTest, ARestartLastsUntilTheLastSignOfLifeAndIsUnknownWithoutOne) {
  start({.on_hot = OnHot::restart, .checkpoint_grace = 60s});
  send(policy::SignOfLife{});
  ask_a_hot_job();
  now += 20s;
  send(keeper::Saved{});
  find({.resume_reaches = true});
  send(keeper::Gone{});
  now += 8s;
  read(Heat::cool);
  ASSERT_TRUE(did<policy::Launch>());
  EXPECT_EQ(machine->restarting(), std::nullopt);
  for (const Duration wait : {2s, 3s}) {
    now += wait;
    send(policy::SignOfLife{});
  }
  EXPECT_EQ(machine->saving(), 20s);
  EXPECT_EQ(machine->paused(), 8s);
  EXPECT_EQ(machine->restarting(), 5s);
}

TEST_F(PolicyTest, AJobThatCannotSaveStaysFrozenForItsSensorAndSaysSo) {
  for (const OnHot mode : {OnHot::automatic, OnHot::freeze}) {
    now = {};
    start({.on_hot = mode});
    wait(30s);
    if (mode == OnHot::automatic) find({.obstacle = "no handler", .must_not_ask = true});
    EXPECT_TRUE(did<keeper::Freeze>());
    for (int hour = 0; hour < 24; ++hour) {
      wait(1h);
      ASSERT_THAT(actions, testing::ElementsAre(testing::VariantWith<policy::Say>(testing::_)));
    }
    read(Heat::cool);
    EXPECT_TRUE(did<keeper::Thaw>());
  }
}

TEST_F(PolicyTest, LostSensorsEndAJobThatHasSavedEvenIfItCouldNotBeRelaunched) {
  start({});
  wait(30s);
  find({.obstacle = "a wrapper"});
  send(keeper::Asked{});
  send(keeper::Saved{});
  EXPECT_TRUE(did<keeper::Kill>());
  send(keeper::Gone{});
  EXPECT_EQ(state(), JobState::telemetry_lost);
}

TEST_F(PolicyTest, AJobThatHasToGoIsAskedEvenWithNoRoomToSave) {
  start({});
  read(Heat::hot);
  find({});
  read(Heat::critical);
  send(keeper::CannotAsk{});
  ASSERT_TRUE(did<keeper::RequestCheckpoint>());
  EXPECT_TRUE(std::get<keeper::RequestCheckpoint>(actions.back()).insist);
}

TEST_F(PolicyTest, AHungFileSystemIsNoProof) {
  start({.telemetry_timeout = 1h});
  read(Heat::hot);
  wait(2s);
  EXPECT_TRUE(did<keeper::Freeze>());
  read(Heat::cool);
  ask_a_hot_job();
  send(keeper::Saved{});
  wait(1min);
  EXPECT_FALSE(did<keeper::Kill>());
  read(Heat::cool);
  EXPECT_TRUE(did<keeper::Thaw>());
}

TEST_F(PolicyTest, AnExitBeforeTheRequestArrivedIsTheJobsOwn) {
  start({});
  read(Heat::hot);
  find({});
  send(keeper::Exited{0});
  send(keeper::Gone{});
  EXPECT_EQ(state(), JobState::completed);
}

TEST_F(PolicyTest, AnExitWithACheckpointIsAPauseForFiveMinutesAfterTheThaw) {
  for (const Duration later : {Duration(5min - 1s), Duration(5min)}) {
    now = {};
    start({.telemetry_timeout = 1h});
    ask_a_hot_job();
    wait(30s);
    read(Heat::cool);
    wait(later);
    send(keeper::Exited{0});
    send(keeper::Gone{});
    find({.resume_reaches = true, .wrote_checkpoint = true});
    EXPECT_EQ(did<policy::Launch>(), later < 5min);
    EXPECT_EQ(state(), later < 5min ? JobState::running : JobState::completed);
  }
}

TEST_F(PolicyTest, TheWaitForATurnIsNoTimeToSaveIn) {
  start({.telemetry_timeout = 1h});
  read(Heat::hot);
  find({});
  send(keeper::Queued{});
  EXPECT_TRUE(did<keeper::Freeze>());
  wait(20min);
  send(keeper::TurnCame{});
  EXPECT_TRUE(did<keeper::Thaw>());
  send(keeper::Asked{});
  wait(29s);
  EXPECT_TRUE(actions.empty());
}

TEST_F(PolicyTest, AJobThatIsToldToEndDoesNotWaitLongForItsTurn) {
  start({});
  send(policy::HelperPresent{true});
  send(policy::Cancel{SIGTERM});
  send(keeper::Queued{});
  wait(15s);
  EXPECT_TRUE(did<keeper::SkipQueue>());
  EXPECT_TRUE(did<keeper::Thaw>());
}

TEST_F(PolicyTest, PausedTimeIsTheCoolingAlone) {
  start({});
  ask_a_hot_job();
  wait(5s);
  send(keeper::Saved{});
  find({});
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
  EXPECT_EQ(machine->paused(), 41'500ms);
}

TEST_F(PolicyTest, AnUnkillableProcessBlocksARelaunchButNotOurExit) {
  start({.telemetry_timeout = 1h});
  ask_a_hot_job();
  send(keeper::Saved{});
  find({});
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
    ASSERT_FALSE(did<policy::Record>());
    now += 1s;
    send(policy::Heats{{{.gpu = 0}, {.gpu = 1, .heat = Heat::cool}}});
  }
  EXPECT_TRUE(did<policy::Record>());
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

TEST(Heat, NamesTheSensorThatDecidedAndItsThreshold) {
  const auto verdict = [](double core_c, double memory_c) {
    const GpuHeat heat =
        judge({{.index = 3, .memory_limit_c = 95}, core_c, memory_c}, {.critical_c = 99});
    return fmt::format("{} {} {} {}", heat.gpu, sensor_name(heat.sensor), heat.temp_c.value_or(0),
                       heat.threshold_c);
  };
  EXPECT_EQ(verdict(70, 98), "3 memory 98 95");
  EXPECT_EQ(verdict(91, 70), "3 core 91 90");
  EXPECT_EQ(verdict(100, 98), "3 core 100 99");
  EXPECT_EQ(verdict(70, 88), "3 memory 88 85");
  EXPECT_EQ(verdict(70, 75), "3 core 70 80");
  EXPECT_EQ(verdict(50, 84), "3 memory 84 85");
}

}  // namespace
}  // namespace jobwarden
