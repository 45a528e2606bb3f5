#include "node/sources/job_processes.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>

#include "base/core/on_exit.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

void spend_cpu(Duration time) {
  timespec spent{};
  while (std::chrono::nanoseconds(spent.tv_nsec) < time)
    ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &spent);
}

/// Its children sleep until `held` is closed, after less than a tick of work each. It says so on
/// `ready`, and then starts one short process after another.
[[noreturn]] void be_a_crowded_job(int sleepers, int held, int ready) {
  char byte = 0;
  for (int started = 0; started < sleepers; ++started) {
    if (::fork() != 0) continue;
    spend_cpu(4ms);
    ::_exit(::write(ready, &byte, 1) == 1 && ::read(held, &byte, 1) == 0 ? 0 : 1);
  }
  while (true) {
    const pid_t child = ::fork();
    if (child == 0) ::_exit(0);
    ::waitpid(child, nullptr, 0);
  }
}

TEST(JobProcesses, CountsFractionsOfATickAndIsNotOutrunByShortProcesses) {
  constexpr int kSleepers = 100;
  std::array<int, 2> held{};
  std::array<int, 2> ready{};
  ASSERT_EQ(::pipe(held.data()) + ::pipe(ready.data()), 0);
  const pid_t job = ::fork();
  ASSERT_GE(job, 0);
  if (job == 0) {
    ::close(held[1]);
    be_a_crowded_job(kSleepers, held[0], ready[1]);
  }
  const OnExit end([&] {
    ::kill(job, SIGKILL);
    ::waitpid(job, nullptr, 0);
    for (const int descriptor : {held[0], held[1], ready[0], ready[1]}) ::close(descriptor);
  });
  char byte = 0;
  for (int heard = 0; heard < kSleepers; ++heard) ASSERT_EQ(::read(ready[0], &byte, 1), 1);

  JobProcesses processes({::getpid()});
  for (int round = 0; round < 20; ++round) {
    const auto snapshot = processes.take_snapshot();
    ASSERT_TRUE(snapshot) << snapshot.error().message;
    int with_their_work = 0;
    for (const auto& [info, cpu_time] : snapshot->processes)
      with_their_work += info.parent == job && cpu_time >= 4ms ? 1 : 0;
    // The first walk can miss a few, as the list of children changes under it.
    if (round > 1) {
      EXPECT_GE(with_their_work, kSleepers);
    }
  }
}

}  // namespace
}  // namespace jobwarden
