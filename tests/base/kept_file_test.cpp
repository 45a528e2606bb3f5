#include "base/os/kept_file.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "base/os/sysroot.hpp"
#include "node/sources/job_processes.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using KeptFiles = SysrootTest;

TEST_F(KeptFiles, APlainFileMayAppearGrowAndBeReplaced) {
  KeptFile file(root / "a");
  EXPECT_FALSE(file.read());
  write("a", "one");
  EXPECT_EQ(file.read().value_or(""), "one\n");
  write("b", std::string(9000, 'x'));
  std::filesystem::rename(root / "b", root / "a");
  EXPECT_EQ(file.read().value_or("").size(), 9001);
}

TEST_F(KeptFiles, AFileOfProcIsFreshEachTime) {
  KeptFile file("/proc/thread-self/io");
  const std::string first(file.read().value_or(""));
  EXPECT_THAT(first, testing::StartsWith("rchar"));
  EXPECT_THAT(file.read().value_or(""),
              testing::AllOf(testing::StartsWith("rchar"), testing::Ne(first)));
}

TEST(KnownProcesses, BirthsAndDeathsShowAfterAQuietTime) {
  JobProcesses job({::getpid()});
  const auto steady_count = [&] {
    const std::size_t count = job.take_snapshot().value().processes.size();
    for (int again = 0; again < 4; ++again)
      EXPECT_EQ(job.take_snapshot().value().processes.size(), count);
    return count;
  };
  const std::size_t before = steady_count();
  const pid_t child = ::fork();
  if (child == 0) {
    while (true) ::pause();
  }
  ASSERT_GT(child, 0);
  EXPECT_EQ(steady_count(), before + 1);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  EXPECT_EQ(steady_count(), before);
}

}  // namespace
}  // namespace jobwarden
