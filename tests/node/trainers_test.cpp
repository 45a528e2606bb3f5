#include "node/process/trainers.hpp"

#include <gmock/gmock.h>

#include <csignal>

namespace jobwarden {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kHandler = signal_bit(SIGUSR1);
constexpr std::uint64_t kExitTrap = kHandler | signal_bit(SIGVTALRM) | signal_bit(SIGSYS);

JobProcess process(pid_t pid, pid_t parent, const std::vector<std::string>& argv,
                   std::uint64_t caught, bool forked = false) {
  return {
      {.id = {pid}, .parent = parent, .forked_without_exec = forked}, argv.front(), argv, caught};
}

std::vector<pid_t> chosen(const std::vector<JobProcess>& job) {
  std::vector<pid_t> pids;
  std::ranges::transform(choose_trainers(job, SIGUSR1), std::back_inserter(pids), &ProcessId::pid);
  return pids;
}

TEST(Trainers, WorkersThatInheritedTheHandlerAreNone) {
  EXPECT_THAT(
      chosen({process(1, 0, {"python"}, kHandler), process(2, 1, {"python"}, kHandler, true),
              process(3, 1, {"python", "-c", "forkserver"}, 0),
              process(4, 3, {"python"}, kHandler, true)}),
      ElementsAre(1));
}

TEST(Trainers, ForkedRanksOfAParentWithoutAHandlerAre) {
  EXPECT_THAT(chosen({process(1, 0, {"python"}, 0), process(2, 1, {"python"}, kHandler, true),
                      process(3, 1, {"python"}, kHandler, true)}),
              ElementsAre(2, 3));
}

TEST(Trainers, LaunchersAreNone) {
  EXPECT_THAT(chosen({process(1, 0, {"mpirun"}, kHandler), process(2, 1, {"a.out"}, kHandler)}),
              ElementsAre(2));
  EXPECT_THAT(chosen({process(1, 0, {"python", "/env/bin/torchrun", "t.py"}, kHandler)}),
              ElementsAre());
  EXPECT_THAT(chosen({process(1, 0, {"python", "t.py", "srun"}, kHandler)}), ElementsAre(1));
}

TEST(Trainers, AShellIsOneOnlyWithItsOwnTrapAndNoTrainerBelow) {
  EXPECT_THAT(chosen({process(1, 0, {"bash"}, kExitTrap)}), ElementsAre());
  EXPECT_THAT(chosen({process(1, 0, {"bash"}, kHandler), process(2, 1, {"sleep"}, 0)}),
              ElementsAre(1));
  EXPECT_THAT(chosen({process(1, 0, {"bash"}, kHandler), process(2, 1, {"python"}, kHandler)}),
              ElementsAre(2));
}

TEST(Trainers, UtilitiesAndProgramsThatCatchEverythingAreNone) {
  EXPECT_THAT(chosen({process(1, 0, {"python"}, 0), process(2, 1, {"dd"}, kHandler),
                      process(3, 1, {"uploader"}, kExitTrap)}),
              ElementsAre());
  EXPECT_THAT(chosen({process(1, 0, {"trainer-in-go"}, kExitTrap)}), ElementsAre(1));
}

TEST(ProcessStat, ANameCannotShiftTheFields) {
  const ProcessInfo info =
      parse_process_stat(
          "42 (a) Z 1 (b) S 7 42 42 0 -1 4194368 0 0 0 0 10 5 100 50 20 0 1 0 999 4096 12 0")
          .value_or(ProcessInfo{});
  EXPECT_EQ(info.id, (ProcessId{42, 999}));
  EXPECT_EQ(info.parent, 7);
  EXPECT_FALSE(info.ended);
  EXPECT_TRUE(info.forked_without_exec);
  EXPECT_EQ(info.own_cpu_ticks, 15);
  EXPECT_EQ(info.reaped_cpu_ticks, 150);
  EXPECT_EQ(info.resident_pages, 12);
}

}  // namespace
}  // namespace jobwarden
